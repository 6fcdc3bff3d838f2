# Takes a snapshot of a search cluster. On any failure, a finally step notifies the team.
#   kubectl create secret generic chat --from-literal url=WEBHOOK_URL
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: backup
spec:
  concurrency: {mode: Serial}
  inputs:
    - {name: server, required: true, description: The address of the search cluster}
  steps:
    - name: snapshot
      timeout: 30m
      http:
        method: PUT
        url: ${{ inputs.server }}/_snapshot/backups/${{ execution.name }}
        query: {wait_for_completion: "true"}
    - name: check
      if: steps.snapshot.output.body.snapshot.state != "SUCCESS"
      stop:
        result: Failed
        message: the snapshot is ${{ steps.snapshot.output.body.snapshot.state }}
  finally:
    - name: report
      if: execution.result != "Succeeded"
      rollback: false
      retry: {attempts: 3}
      http:
        urlFrom: {secretKeyRef: {name: chat, key: url}}
        json:
          text: "Backup ${{ execution.name }}: ${{ execution.result }}. ${{ execution.message }}"
