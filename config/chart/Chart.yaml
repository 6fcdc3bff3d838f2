apiVersion: v2
name: sluice
description: Runs workflows under quotas
type: application
# make chart sets the version.
version: 0.0.0
kubeVersion: ">=1.34.0-0"
