# expect: spec.steps[0].timeout
# expect: must be whole numbers with the units d, h, m and s, largest first
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: duration-fraction
spec:
  steps:
    - name: approve
      timeout: 1.5d
      ask: {question: Ship it}
