# expect: are for container, bash, python and http steps
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: env-on-print
spec:
  steps:
    - name: greet
      env: [{name: WHO, value: world}]
      print: hello
