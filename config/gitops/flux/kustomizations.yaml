# The application is rolled out only once the migration of its release has succeeded.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-migration
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./migration
  targetNamespace: shop
  interval: 10m
  prune: true
  # Flux reads an Execution's conditions, and waits for its terminal phase.
  wait: true
  timeout: 35m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  dependsOn:
    - name: shop-migration
  sourceRef: {kind: GitRepository, name: shop}
  path: ./app
  targetNamespace: shop
  interval: 10m
  prune: true
