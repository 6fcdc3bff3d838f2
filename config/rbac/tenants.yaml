# Roles to bind in a namespace. None of them writes a status, a Record or a quota.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [sluice.dev]
    resources: [workflows, executions, executionquotas, clusterexecutionquotas, responses, records]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-runner
rules:
  - apiGroups: [sluice.dev]
    resources: [workflows, executions, executionquotas, clusterexecutionquotas, responses, records]
    verbs: [get, list, watch]
  # Of an Execution's spec, only cancel can be patched.
  - apiGroups: [sluice.dev]
    resources: [executions]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-author
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [sluice.dev]
    resources: [workflows, executions, executionquotas, clusterexecutionquotas, responses, records]
    verbs: [get, list, watch]
  - apiGroups: [sluice.dev]
    resources: [workflows, executions]
    verbs: [create, update, patch, delete, deletecollection]
  # A Workflow can run any pod, so config/policy/workflows.yaml requires this permission of its author.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create]
---
# Not part of edit, which pipelines often hold: whoever deploys should not approve by default.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-responder
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [sluice.dev]
    resources: [executions, responses, records]
    verbs: [get, list, watch]
  - apiGroups: [sluice.dev]
    resources: [responses]
    verbs: [create]
---
# A RoleBinding cannot grant a cluster-scoped object, so every authenticated user may read the default limits.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-defaults-reader
rules:
  - apiGroups: [sluice.dev]
    resources: [quotadefaults]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-defaults-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-defaults-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
