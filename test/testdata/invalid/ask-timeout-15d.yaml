# expect: spec.steps[0].timeout
# expect: must be from 1s to 14d
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: ask-timeout-15d
spec:
  steps:
    - name: approve
      timeout: 15d
      ask: {question: Ship it}
