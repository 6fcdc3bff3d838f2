# expect: wait and call take no timeout
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: timeout-on-wait
spec:
  steps:
    - name: rest
      timeout: 5m
      wait: {duration: 1m}
