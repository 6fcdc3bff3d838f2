# The manager writes in every namespace. This confines it, and any bug in it, to Sluice's own objects.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sluice-manager
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps, secrets, persistentvolumeclaims]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [UPDATE, DELETE]
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: named-like-the-manager
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:sluice-manager$')
  variables:
    - name: byManager
      expression: authorizer.group('sluice.dev').resource('records').check('create').allowed()
    - name: labelled
      expression: >-
        'sluice.dev/execution-uid' in
        (request.operation == 'CREATE' ? object : oldObject).metadata.?labels.orValue({})
    - name: linkKey
      expression: >-
        request.resource.resource == 'secrets' && request.name == 'sluice-link-key' &&
        request.namespace == request.userInfo.username.split(':')[2]
    - name: encryptionKey
      expression: request.resource.resource == 'secrets' && request.name == 'sluice-encryption-key' && request.operation == 'CREATE'
  validations:
    - expression: variables.labelled || variables.linkKey || variables.encryptionKey || !variables.byManager
      reason: Forbidden
      message: the manager writes only objects that carry the label sluice.dev/execution-uid
    # Kubernetes would fill a Secret of the type service-account-token with any account's credentials.
    - expression: >-
        request.resource.resource != 'secrets' || request.operation != 'CREATE' || dyn(object).type == 'Opaque' ||
        !variables.byManager
      reason: Forbidden
      message: the manager creates only Secrets of the type Opaque
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sluice-manager
spec:
  policyName: sluice-manager
  validationActions: [Deny]
