# expect: step build needs one action: set exactly one of container, bash
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-of-two-kinds
spec:
  steps:
    - name: build
      bash: make
      print: done
