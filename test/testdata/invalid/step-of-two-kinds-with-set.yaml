# expect: step count needs one action
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-of-two-kinds-with-set
spec:
  steps:
    - name: count
      set: 3
      print: done
