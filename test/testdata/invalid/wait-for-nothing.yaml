# expect: spec.steps[0].wait
# expect: set exactly one of duration and until
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: wait-for-nothing
spec:
  steps:
    - name: rest
      wait: {}
