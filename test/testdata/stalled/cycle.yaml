# expect: in a cycle
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: cycle
spec:
  steps:
    - {name: build, needs: [test], print: built}
    - {name: test, needs: [build], print: tested}
