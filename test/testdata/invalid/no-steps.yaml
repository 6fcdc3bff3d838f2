# expect: spec.steps
# expect: should have at least 1 items
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: no-steps
spec:
  steps: []
