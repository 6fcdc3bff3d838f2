# Looks up who owns the service that an alert is about, and notifies them. The token appears in no status or log.
#   kubectl create secret generic inventory --from-literal url=INVENTORY_URL --from-literal token=TOKEN
#   kubectl create secret generic chat --from-literal url=WEBHOOK_URL
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: enrich-alert
spec:
  inputs:
    - {name: service, required: true}
    - {name: summary, required: true}
    - {name: severity, enum: [warning, critical], default: warning}
  steps:
    - name: lookup
      retry: {attempts: 3, backoff: 1s}
      http:
        urlFrom: {secretKeyRef: {name: inventory, key: url}}
        query: {service: "${{ inputs.service }}"}
        headers:
          - {name: Authorization, prefix: "Bearer ", valueFrom: {secretKeyRef: {name: inventory, key: token}}}
        expectStatus: [404]
    - name: owner
      set: '${{ steps.lookup.output.status == 404 ? "operations" : steps.lookup.output.body.owner }}'
    - name: tell
      http:
        urlFrom: {secretKeyRef: {name: chat, key: url}}
        json:
          text: "@${{ steps.owner.output }} [${{ inputs.severity }}] ${{ inputs.service }}: ${{ inputs.summary }}"
  output:
    owner: ${{ steps.owner.output }}
