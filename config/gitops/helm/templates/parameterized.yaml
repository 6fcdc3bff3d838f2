{{- /* This Workflow takes a value from Helm. Each of Sluice's expressions is a raw string, which Helm prints unchanged. */}}
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: parameterized
spec:
  inputs:
    - {name: region, default: {{ .Values.region | quote }}}
  steps:
    - name: greet
      env:
        - name: REGION
          value: {{`${{ inputs.region }}`}}
      bash: echo "Hello, ${REGION}" > "$OUTPUT"
  output: {{`${{ steps.greet.output }}`}}
