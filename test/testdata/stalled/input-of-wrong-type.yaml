# expect: must be a String
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: input-of-wrong-type
spec:
  inputs: [{name: version}]
  steps: [{name: greet, print: hello}]
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: input-of-wrong-type
spec:
  workflowRef: {name: input-of-wrong-type}
  inputs: {version: 1.10}
