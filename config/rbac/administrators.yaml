# Roles for cluster administrators. None is part of view, edit or admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-quota-admin
rules:
  - apiGroups: [sluice.dev]
    resources: [executionquotas, clusterexecutionquotas]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Bind this in addition to a backup tool's other roles. It applies only in a namespace labelled sluice.dev/restoring=true.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-restorer
rules:
  - apiGroups: [sluice.dev]
    resources: [executions, responses]
    verbs: [restore]
