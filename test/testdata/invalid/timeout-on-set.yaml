# expect: print, set and stop take no timeout or retry
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-on-set
spec:
  steps:
    - name: count
      timeout: 5m
      set: 3
