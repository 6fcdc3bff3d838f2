# expect: a retry takes the inputs of the run that it retries
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: retry-with-inputs
spec:
  workflowRef: {name: release}
  retryOf: release-1
  inputs: {version: "2"}
