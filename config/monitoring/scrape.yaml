# The scraper's token may only read metrics, since it is sent to pods whose certificates cannot be verified.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-scraper
---
apiVersion: v1
kind: Secret
metadata:
  name: sluice-scraper
  annotations:
    kubernetes.io/service-account.name: sluice-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sluice-metrics-reader
subjects:
  - kind: ServiceAccount
    name: sluice-scraper
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: sluice
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
  podMetricsEndpoints:
    - port: metrics
      scheme: https
      # The label namespace is the tenant's, not the pod's.
      honorLabels: true
      authorization:
        credentials: {name: sluice-scraper, key: token}
      tlsConfig:
        insecureSkipVerify: true
