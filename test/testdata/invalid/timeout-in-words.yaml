# expect: spec.timeout
# expect: must be whole numbers with the units d, h, m and s, largest first
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-in-words
spec:
  timeout: 2 hours
  steps:
    - name: build
      timeout: 5m
      bash: make
