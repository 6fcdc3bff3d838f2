# expect: spec.maxTimeout
# expect: must be at least 1s
apiVersion: sluice.dev/v1alpha1
kind: ClusterExecutionQuota
metadata:
  name: quota-timeout-zero
spec:
  maxTimeout: 0s
