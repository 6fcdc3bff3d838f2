# expect: spec.steps[0].name
# expect: must be ASCII letters, digits, - and _
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-name-with-space
spec:
  steps:
    - name: say hello
      print: hello
