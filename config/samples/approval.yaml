# Posts a link to a chat channel, and deploys only if someone approves there, or with kubectl, within three days.
#   kubectl create secret generic chat --from-literal url=WEBHOOK_URL
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: approval
spec:
  inputs:
    - {name: version, required: true}
  steps:
    - name: approve
      timeout: 3d
      ask:
        question: Deploy ${{ inputs.version }} to production?
        answers: [approve, reject]
        continueOn: [approve]
      responders: {groups: [release-managers], link: true}
      notify:
        retry: {attempts: 3}
        http:
          urlFrom: {secretKeyRef: {name: chat, key: url}}
          json:
            text: "Version ${{ inputs.version }} awaits approval: ${{ link }}"
    - name: deploy
      env:
        - {name: VERSION, value: "${{ inputs.version }}"}
        - {name: APPROVER, value: "${{ steps.approve.output.by }}"}
      bash: echo "Deploying $VERSION, approved by $APPROVER"
