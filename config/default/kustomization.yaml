apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../rbac
  - ../policy
  - ../manager
  - ../gateway
# The Makefile reads the version from here.
images:
  - name: sluice
    newTag: 0.1.0
