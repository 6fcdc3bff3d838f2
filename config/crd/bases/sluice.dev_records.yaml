---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: records.sluice.dev
spec:
  group: sluice.dev
  names:
    kind: Record
    listKind: RecordList
    plural: records
    singular: record
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Record is immutable, compressed storage that only Sluice writes: pinned Workflow specs, large values and finished
          iterations. To read one: kubectl get record NAME -o jsonpath={.spec.data} | base64 -d | gunzip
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
          metadata:
            type: object
          spec:
            description: Spec is the content.
            properties:
              data:
                description: Data is the compressed document, or its first part.
                pattern: ^[A-Za-z0-9+/]*={0,2}$
                type: string
                x-kubernetes-validations:
                - message: must be base64
                  rule: size(self) % 4 == 0
              format:
                description: Format is the version of the stored format.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              moreParts:
                description: MoreParts counts the Records NAME-1, NAME-2 and so on
                  whose data follows this one's.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              size:
                description: Size of the document in bytes, before compression.
                format: int64
                type: integer
            required:
            - data
            - format
            - size
            type: object
            x-kubernetes-validations:
            - message: a Record is immutable
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
