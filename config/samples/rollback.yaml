# Deploys with a token that it fetches, and rolls back if the check fails. A retry deploys again.
# Neither the client's credentials nor the token appear in status.
#   kubectl create secret generic deployer --from-literal client="$(printf ID:SECRET | base64)"
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: rollback
spec:
  inputs:
    # Whoever starts a run chooses where the credentials go, so give this an enum.
    - {name: server, required: true}
    - {name: version, required: true}
  steps:
    - name: login
      http:
        url: ${{ inputs.server }}/token
        headers:
          - {name: Authorization, prefix: "Basic ", valueFrom: {secretKeyRef: {name: deployer, key: client}}}
          - {name: Content-Type, value: application/x-www-form-urlencoded}
        body: grant_type=client_credentials
    - name: deploy
      http:
        method: PUT
        url: ${{ inputs.server }}/releases/${{ urlEncode(inputs.version) }}
        headers: [{name: Authorization, value: "Bearer ${{ steps.login.output.body.access_token }}"}]
    - name: verify
      http: {url: "${{ inputs.server }}/health"}
  finally:
    - name: undo
      if: steps.deploy.phase == "Succeeded" && execution.result != "Succeeded"
      rollback: true
      http:
        method: DELETE
        url: ${{ inputs.server }}/releases/${{ urlEncode(inputs.version) }}
        headers: [{name: Authorization, value: "Bearer ${{ steps.login.output.body.access_token }}"}]
