# Remediates each firing alert of a group, once however often Alertmanager repeats the notification.
#   kubectl create secret generic alertmanager --from-literal token=TOKEN
# The receiver in Alertmanager's configuration:
#   webhook_configs:
#     - url: https://GATEWAY/hooks/default/remediate/alerts
#       http_config: {authorization: {credentials_file: /etc/alertmanager/sluice-token}}
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: remediate
spec:
  inputs:
    - {name: instances, type: Array, required: true}
  triggers:
    - name: alerts
      webhook:
        provider: Alertmanager
        secretRef: {name: alertmanager, key: token}
        # While spec.suspend is true, notifications are acknowledged and discarded.
        whileSuspended: Drop
      inputs:
        instances: ${{ event.body.alerts.map(alert, alert.labels.instance) }}
  steps:
    - name: restart
      print: Restarting ${{ inputs.instances.join(", ") }}
