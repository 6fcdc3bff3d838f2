# expect: spec.timeout
# expect: must be from 1s to 12h
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-zero
spec:
  timeout: 0s
  steps:
    - name: greet
      print: hello
