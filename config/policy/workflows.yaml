# The manager creates Jobs on a Workflow's behalf, so writing one must not escalate the author's privileges.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sluice-workflows
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sluice.dev]
        apiVersions: ["*"]
        resources: [workflows]
        operations: [CREATE, UPDATE]
  validations:
    - expression: >-
        request.operation == 'UPDATE' && object.spec == oldObject.spec ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'a Workflow runs Jobs, and %s may not create Jobs in the namespace %s: request the role sluice-author there'
        .format([request.userInfo.username, request.namespace])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sluice-workflows
spec:
  policyName: sluice-workflows
  validationActions: [Deny]
