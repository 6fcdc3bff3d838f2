---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: responses.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Response
    listKind: ResponseList
    plural: responses
    singular: response
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.execution
      name: Execution
      type: string
    - jsonPath: .spec.answer
      name: Answer
      type: string
    - jsonPath: .spec.by
      name: By
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Response is a user's answer to a paused step. The first valid
          one wins.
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
            description: Spec is the answer. It is immutable.
            properties:
              answer:
                description: Answer is for an ask.
                maxLength: 4096
                type: string
              by:
                description: By is your user name, as kubectl auth whoami shows it.
                maxLength: 512
                minLength: 1
                type: string
              execution:
                description: Execution names the paused run.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              groups:
                description: Groups lists your groups, if the step's responders require
                  one.
                items:
                  maxLength: 512
                  type: string
                maxItems: 500
                type: array
              link:
                description: |-
                  Link is true for an answer given at the pause's link. Set by the gateway, which also sets by to "link", or to
                  "link:" and the name that the user typed.
                type: boolean
              pauseID:
                description: PauseID is copied from the paused step's status.
                maxLength: 64
                minLength: 1
                type: string
              values:
                description: Values are for a form, by field name.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - by
            - execution
            - pauseID
            type: object
            x-kubernetes-validations:
            - message: 'a Response is immutable: create another Response'
              rule: self == oldSelf
            - message: set answer for an ask or values for a form, not both
              rule: '!(has(self.answer) && has(self.values))'
          status:
            description: Status says whether the answer was accepted.
            properties:
              message:
                description: Message is the human-readable explanation.
                type: string
              phase:
                description: Phase is Accepted or Refused.
                type: string
              reason:
                description: Reason is the machine-readable cause of a refusal.
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.execution
    served: true
    storage: true
    subresources:
      status: {}
