# expect: unknown field "spec.steps[0].continueOnErorr"
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: misspelt-field
spec:
  steps:
    - name: build
      continueOnErorr: true
      bash: make
