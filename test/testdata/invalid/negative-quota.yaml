# expect: spec.maxConcurrent
# expect: should be greater than or equal to 0
apiVersion: sluice.dev/v1alpha1
kind: ExecutionQuota
metadata:
  name: negative-quota
spec:
  maxConcurrent: -1
