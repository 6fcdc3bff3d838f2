# expect: spec.timeout
# expect: must be from 1s to 12h
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-13h
spec:
  timeout: 13h
  steps:
    - name: greet
      print: hello
