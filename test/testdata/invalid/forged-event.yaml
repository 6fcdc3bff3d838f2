# expect: inputsRecord, scheduledTime, event and caller may be set only by Sluice
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: forged-event
spec:
  workflowRef: {name: release}
  event: {json: '{"body": "hello"}'}
