---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: executionquotas.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: ExecutionQuota
    listKind: ExecutionQuotaList
    plural: executionquotas
    shortNames:
    - equota
    singular: executionquota
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.maxConcurrent
      name: Limit
      type: integer
    - jsonPath: .status.running
      name: Running
      type: integer
    - jsonPath: .status.onDemand
      name: On-demand
      type: integer
    - jsonPath: .status.queued
      name: Queued
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ExecutionQuota limits the Executions of its namespace. If there
          are several, all apply.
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
            description: Spec holds the limits.
            properties:
              maxConcurrent:
                description: |-
                  MaxConcurrent is the number of slots: how many Executions run at once. 0 suspends admission.
                  The default is 40 for a namespace, and 50 for all the namespaces that no cluster quota limits.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxOnDemand:
                description: MaxOnDemand is how many on-demand Executions run at once,
                  in addition to maxConcurrent. The defaults are the same.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxParallelSteps:
                description: MaxParallelSteps bounds one Execution's Jobs at a time.
                  The default is 100.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              maxQueued:
                description: MaxQueued bounds the Executions without a slot; a new
                  one beyond the limit is Rejected. The default is 10000 for a namespace.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxTimeout:
                description: MaxTimeout caps the timeouts of workflows and steps,
                  for runs that start from now on.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be at least 1s
                  rule: '!self.matches(''^(0+[dhms])+$'')'
                - message: must be whole numbers with the units d, h, m and s, largest
                    first, such as 90s, 1h30m or 14d
                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
            type: object
          status:
            description: Status counts the namespace's Executions.
            properties:
              conditions:
                description: Conditions holds Ready, and Stalled while the selector
                  is invalid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      default: ""
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              onDemand:
                description: OnDemand counts the runs that hold an on-demand slot.
                format: int32
                type: integer
              queued:
                description: Queued counts the runs that wait for a slot, their series
                  or their Workflow.
                format: int32
                type: integer
              running:
                description: Running counts the runs that hold a slot.
                format: int32
                type: integer
              waiting:
                description: Waiting counts the paused runs.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
