# expect: spec.steps[0].wait.duration
# expect: must be at most 14d
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: wait-15d
spec:
  steps:
    - name: rest
      wait: {duration: 15d}
