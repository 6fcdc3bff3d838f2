# Deploys each push to main, one at a time, however often it is delivered. A script can ask for a commit too.
#   kubectl create secret generic deploy-hooks --from-literal github=SECRET --from-literal token=TOKEN
#   curl $SLUICE_GATEWAY/hooks/default/deploy/script -H 'Authorization: Bearer TOKEN' -H 'Idempotency-Key: 1' -d commit=4b38531
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: deploy
spec:
  concurrency: {mode: Serial}
  inputs:
    - {name: commit, required: true, pattern: "[0-9a-f]{7,64}"}
  triggers:
    - name: push
      webhook: {provider: GitHub, secretRef: {name: deploy-hooks, key: github}}
      if: event.headers["X-GitHub-Event"] == "push" && event.body.ref == "refs/heads/main" && !event.body.deleted
      inputs: {commit: "${{ event.body.after }}"}
    - name: script
      webhook: {provider: Token, secretRef: {name: deploy-hooks, key: token}, rateLimit: 10}
      inputs: {commit: "${{ event.body.commit }}"}
  steps:
    - name: deploy
      print: Deploying ${{ inputs.commit }}
