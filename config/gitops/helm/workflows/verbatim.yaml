apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: verbatim
spec:
  inputs:
    - {name: name, default: world}
  steps:
    - name: greet
      env:
        - {name: NAME, value: "${{ inputs.name }}"}
      bash: echo "Hello, ${NAME}" > "$OUTPUT"
  output: ${{ steps.greet.output }}
