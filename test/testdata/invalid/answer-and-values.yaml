# expect: set answer for an ask or values for a form, not both
apiVersion: sluice.dev/v1alpha1
kind: Response
metadata:
  name: answer-and-values
spec:
  execution: release-1
  pauseID: abc
  by: alice
  answer: approve
  values: {replicas: 3}
