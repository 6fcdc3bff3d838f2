# expect: spec.allowSideEffects
# expect: requires trigger Preview
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: side-effects-without-preview
spec:
  workflowRef: {name: release}
  allowSideEffects: true
