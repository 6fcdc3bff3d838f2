# expect: spec.timeout
# expect: must be of type string
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-without-unit
spec:
  timeout: 90
  steps:
    - name: greet
      print: hello
