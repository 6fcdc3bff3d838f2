# The manager authorizes a Response from its by, groups and link, so they must be authentic.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sluice-responses
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sluice.dev]
        apiVersions: ["*"]
        resources: [responses]
        operations: [CREATE]
  variables:
    - name: link
      expression: object.spec.?link.orValue(false)
    - name: byGateway
      expression: >-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:sluice-gateway$') &&
        authorizer.group('sluice.dev').resource('records').check('create').allowed()
    - name: falseGroups
      expression: object.spec.?groups.orValue([]).filter(group, !(group in request.userInfo.groups))
    # The label is required so that cluster-admin's wildcard alone does not grant this.
    - name: restoring
      expression: >-
        namespaceObject.metadata.?labels['sluice.dev/restoring'].orValue('') == 'true' &&
        authorizer.group('sluice.dev').resource('responses').check('restore').allowed()
  validations:
    - expression: "!variables.link || variables.byGateway || variables.restoring"
      reason: Forbidden
      message: "only the gateway sets spec.link: remove it, and set spec.by to your user name"
    - expression: "!variables.link || object.spec.by == 'link' || object.spec.by.startsWith('link:')"
      reason: Forbidden
      message: "an answer at a link proves no identity: set spec.by to link or link:NAME"
    - expression: variables.link || object.spec.by == request.userInfo.username || variables.restoring
      reason: Forbidden
      messageExpression: "'you can answer only as yourself: set spec.by to %s'.format([request.userInfo.username])"
    - expression: size(variables.falseGroups) == 0 || variables.restoring
      reason: Forbidden
      messageExpression: >-
        'you are not in the group %s: remove it from spec.groups; kubectl auth whoami lists your groups'
        .format([variables.falseGroups[0]])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sluice-responses
spec:
  policyName: sluice-responses
  validationActions: [Deny]
