# expect: step build has a longer timeout than the workflow, which has 2h
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-timeout-above-default
spec:
  steps:
    - name: build
      timeout: 1d
      bash: make
