# expect: two steps are named build: step names must be unique
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: duplicate-step-name
spec:
  steps:
    - name: greet
      print: hello
    - name: build
      bash: make
    - name: build
      bash: make test
