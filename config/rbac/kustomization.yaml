apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: sluice
resources:
  - namespace.yaml
  - manager.yaml
  - gateway.yaml
  - metrics.yaml
  - tenants.yaml
  - administrators.yaml
