# Cron, Webhook and Call runs are trusted to declare their origin and queue position.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sluice-executions
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sluice.dev]
        apiVersions: ["*"]
        resources: [executions]
        operations: [CREATE]
  # This condition excludes ordinary runs and those that Sluice creates, which costs the API server less than a validation that passes.
  matchConditions:
    - name: trusted-kind-from-someone-else
      expression: >-
        object.spec.trigger in ['Cron', 'Webhook', 'Call'] &&
        !(request.userInfo.username.startsWith('system:serviceaccount:') &&
        (request.userInfo.username.endsWith(':sluice-gateway') || request.userInfo.username.endsWith(':sluice-manager')) &&
        authorizer.group('sluice.dev').resource('records').check('create').allowed())
  validations:
    # The label is required so that cluster-admin's wildcard alone does not grant this.
    - expression: >-
        namespaceObject.metadata.?labels['sluice.dev/restoring'].orValue('') == 'true' &&
        authorizer.group('sluice.dev').resource('executions').check('restore').allowed()
      reason: Forbidden
      messageExpression: >-
        'only Sluice starts %s runs: set spec.trigger to API, Manual or Preview. To restore a backup, bind the role
        sluice-restorer and label the namespace sluice.dev/restoring=true'.format([object.spec.trigger])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sluice-executions
spec:
  policyName: sluice-executions
  validationActions: [Deny]
