# kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
data:
  resource.customizations.health.sluice.dev_Execution: |
    local status = obj.status or {}
    local health = {
      Succeeded = "Healthy",
      Failed = "Degraded",
      Cancelled = "Degraded",
      Rejected = "Degraded",
    }
    -- A pause is Progressing too: to Argo CD, what is not yet Healthy holds back the next sync wave.
    return { status = health[status.phase or ""] or "Progressing", message = status.message or "Waiting for Sluice" }
  resource.customizations.health.sluice.dev_Workflow: &ready |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          return { status = condition.status == "True" and "Healthy" or "Degraded", message = condition.message }
        end
      end
    end
    return { status = "Progressing", message = "Waiting for Sluice" }
  resource.customizations.health.sluice.dev_ExecutionQuota: *ready
  resource.customizations.health.sluice.dev_ClusterExecutionQuota: *ready
