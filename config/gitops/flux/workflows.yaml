# For a Kustomization with postBuild.substitute or substituteFrom, which reads every ${ as the start of a variable.
# This Workflow disables substitution, so it needs no escaping.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: verbatim
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  inputs:
    - {name: name, default: world}
  steps:
    - name: greet
      env:
        - {name: NAME, value: "${{ inputs.name }}"}
      bash: echo "Hello, ${NAME}" > "$OUTPUT"
  output: ${{ steps.greet.output }}
---
# This one takes ${region} from Flux. Each $ that Sluice or bash must get before a { is doubled.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: parameterized
spec:
  inputs:
    - {name: region, default: "${region}"}
  steps:
    - name: greet
      env:
        - {name: REGION, value: "$${{ inputs.region }}"}
      bash: echo "Hello, $${REGION}" > "$OUTPUT"
  output: $${{ steps.greet.output }}
