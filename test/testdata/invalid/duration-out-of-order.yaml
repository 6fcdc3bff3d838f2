# expect: spec.steps[0].wait.duration
# expect: must be whole numbers with the units d, h, m and s, largest first
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: duration-out-of-order
spec:
  steps:
    - name: rest
      wait: {duration: 1h2d}
