# expect: verison
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: unknown-input
spec:
  inputs: [{name: version}]
  steps:
    - name: greet
      print: ${{ inputs.verison }}
