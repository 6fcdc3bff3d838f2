# expect: step build has a longer timeout than the workflow, which has 10m: lower it, or raise spec.timeout
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-timeout-above-workflow
spec:
  timeout: 10m
  steps:
    - name: greet
      print: hello
    - name: build
      timeout: 11m
      bash: make
