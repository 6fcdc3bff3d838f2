---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: quotadefaults.sluice.dev
spec:
  group: sluice.dev
  names:
    kind: QuotaDefaults
    listKind: QuotaDefaultsList
    plural: quotadefaults
    singular: quotadefault
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          QuotaDefaults publishes the limits that apply where no quota sets one. The manager writes it from its flags and
          reverts any other change. Every authenticated user can read it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          limits:
            description: Limits are the values of the manager's flags of the same
              names.
            properties:
              clusterMaxConcurrent:
                description: ClusterMaxConcurrent is the maxConcurrent shared by the
                  namespaces for which no cluster quota sets one.
                format: int32
                type: integer
              clusterMaxOnDemand:
                description: ClusterMaxOnDemand is the maxOnDemand shared by the namespaces
                  for which no cluster quota sets one.
                format: int32
                type: integer
              maxParallelSteps:
                description: MaxParallelSteps is the maxParallelSteps where no quota
                  sets one.
                format: int32
                type: integer
              maxQueued:
                description: MaxQueued is the maxQueued of a namespace whose quotas
                  set none.
                format: int32
                type: integer
              namespaceMaxConcurrent:
                description: NamespaceMaxConcurrent is the maxConcurrent of a namespace
                  whose quotas set none.
                format: int32
                type: integer
              namespaceMaxOnDemand:
                description: NamespaceMaxOnDemand is the maxOnDemand of a namespace
                  whose quotas set none.
                format: int32
                type: integer
            required:
            - clusterMaxConcurrent
            - clusterMaxOnDemand
            - maxParallelSteps
            - maxQueued
            - namespaceMaxConcurrent
            - namespaceMaxOnDemand
            type: object
          metadata:
            type: object
        required:
        - limits
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
