# These policies name no namespace, so they apply wherever Sluice is installed. They identify the manager and the gateway by
# the name of the service account together with a permission that no tenant has: to create Records in every namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: sluice
resources:
  - workflows.yaml
  - executions.yaml
  - responses.yaml
  - manager.yaml
