# For the Prometheus Operator, and a Grafana that loads dashboards from labelled ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sluice-system
resources:
  - scrape.yaml
  - alerts.yaml
configMapGenerator:
  - name: sluice-dashboard
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      # Flux's post-build substitution would remove the dashboard's variables.
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
      labels:
        grafana_dashboard: "1"
