# expect: an ask with continueOn is an approval and never continues on error
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: approval-continuing-on-error
spec:
  steps:
    - name: approve
      continueOnError: true
      ask: {question: Ship it, answers: [approve, reject], continueOn: [approve]}
