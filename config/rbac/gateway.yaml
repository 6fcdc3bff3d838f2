apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-gateway
  namespace: sluice-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-gateway
rules:
  - apiGroups: [sluice.dev]
    resources: [workflows, executionquotas, clusterexecutionquotas, quotadefaults]
    verbs: [get, list, watch]
  - apiGroups: [sluice.dev]
    resources: [executions, responses]
    verbs: [get, list, watch, create]
  - apiGroups: [sluice.dev]
    resources: [records]
    verbs: [get, list, watch, create]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # Webhook secrets and the key that signs links.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-gateway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-gateway
subjects:
  - kind: ServiceAccount
    name: sluice-gateway
    namespace: sluice-system
