# expect: spec.steps[0].timeout
# expect: must be from 1s to 14d
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: ask-timeout-just-over-14d
spec:
  steps:
    - name: approve
      timeout: 13d24h1s
      ask: {question: Ship it}
