apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/sluice.dev_clusterexecutionquotas.yaml
  - bases/sluice.dev_executionquotas.yaml
  - bases/sluice.dev_executions.yaml
  - bases/sluice.dev_quotadefaults.yaml
  - bases/sluice.dev_records.yaml
  - bases/sluice.dev_responses.yaml
  - bases/sluice.dev_workflows.yaml
