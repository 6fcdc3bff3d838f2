# expect: spec.priority
# expect: should be less than or equal to
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: priority-past-int32
spec:
  workflowRef: {name: release}
  priority: 99999999999
