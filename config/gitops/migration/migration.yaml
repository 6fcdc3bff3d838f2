# One migration for each release. To release, replace 1.4.2 everywhere in this file.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: migrate
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  version: "1.4.2"
  timeout: 30m
  concurrency: {mode: Serial}
  steps:
    - name: migrate
      timeout: 20m
      env:
        - {name: RELEASE, value: "1.4.2"}
      bash: echo "The schema is at $RELEASE" | tee "$OUTPUT"
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  # A new name is a new run. With no ttl it is never pruned, so applying it again never runs it again.
  name: migrate-1.4.2
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  # It waits for this version, so it cannot run the steps of the previous release.
  workflowRef: {name: migrate, version: "1.4.2"}
