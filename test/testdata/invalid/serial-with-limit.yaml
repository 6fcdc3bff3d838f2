# expect: limit requires mode Parallel
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: serial-with-limit
spec:
  concurrency: {mode: Serial, limit: 2}
  steps:
    - name: greet
      print: hello
