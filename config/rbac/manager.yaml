apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-manager
  namespace: sluice-system
---
# RBAC cannot select by label, so config/policy/manager.yaml confines the writes outside sluice.dev to Sluice's objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-manager
rules:
  - apiGroups: [sluice.dev]
    resources: [workflows, executions, executionquotas, clusterexecutionquotas, responses, records]
    verbs: [get, list, watch]
  - apiGroups: [sluice.dev]
    resources: [workflows/status, executions/status, executionquotas/status, clusterexecutionquotas/status, responses/status]
    verbs: [update]
  # It publishes its default limits.
  - apiGroups: [sluice.dev]
    resources: [quotadefaults]
    verbs: [get, list, watch, create, update]
  # It starts Cron and Call runs, cancels called runs and prunes history.
  - apiGroups: [sluice.dev]
    resources: [executions]
    verbs: [create, patch, delete]
  # Some clusters require this before an Execution may be the controlling owner of anything.
  - apiGroups: [sluice.dev]
    resources: [executions/finalizers]
    verbs: [update]
  - apiGroups: [sluice.dev]
    resources: [records]
    verbs: [create, delete, deletecollection]
  # It makes the Execution a Response's owner.
  - apiGroups: [sluice.dev]
    resources: [responses]
    verbs: [patch, delete]
  # It extends the deadline of a Job whose pod waited for the operator.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete, deletecollection]
  # It removes a pod's scheduling gate, lowers its deadline, and deletes a pod that outlives its step.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # These carry a step's files and sensitive values and a pause's link. One Secret holds a namespace's encryption key.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [create]
  # It reads the Secrets that a step names, to mask their values. Without this rule, such a step records no log.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # It removes the Secrets of a Job, by name. The policy denies this for any Secret that is not a step's.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [delete]
  # It makes the Job the owner of a step's files, and deletes the files of a rejected Job.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  # The default resources of a step depend on these.
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [list, watch]
  # A ClusterExecutionQuota selects namespaces by label, and OpenShift annotates them with a range of user IDs.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # A rejected pod is reported only by an Event.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-manager
subjects:
  - kind: ServiceAccount
    name: sluice-manager
    namespace: sluice-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sluice-manager
  namespace: sluice-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sluice]
    verbs: [get, update]
  # It needs this Secret even if its permission to read other Secrets is removed.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [sluice-link-key]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sluice-manager
  namespace: sluice-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sluice-manager
subjects:
  - kind: ServiceAccount
    name: sluice-manager
    namespace: sluice-system
