# expect: spec.trigger
# expect: supported values: "API", "Manual", "Preview"
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: unknown-trigger
spec:
  workflowRef: {name: release}
  trigger: manual
