# Starts an export, and polls its status every 5 seconds. In between, the run holds no slot and no pod.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: poll
spec:
  inputs:
    - {name: server, required: true}
  steps:
    - name: start
      http: {method: POST, url: "${{ inputs.server }}/exports"}
    - name: poll
      loop:
        until: steps.check.output.body.state == "done"
        max: 120
        pause: 5s
        steps:
          - name: check
            http: {url: "${{ inputs.server }}/exports/${{ steps.start.output.body.id }}"}
  output:
    file: ${{ steps.poll.output.last().value().body.file }}
