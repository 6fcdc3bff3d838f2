---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: executions.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Execution
    listKind: ExecutionList
    plural: executions
    shortNames:
    - exe
    singular: execution
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workflowRef.name
      name: Workflow
      type: string
    - jsonPath: .spec.trigger
      name: Trigger
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.duration
      name: Duration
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
        description: Execution is one run of a Workflow, and its recorded state.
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
            description: Spec specifies what to run. It is immutable, except for cancel.
            properties:
              allowSideEffects:
                description: AllowSideEffects lets a Preview execute side-effecting
                  steps that have no mock. Mocks of ask and form are then ignored.
                type: boolean
              caller:
                description: Caller is the Execution whose call step started this
                  one. Set by Sluice.
                properties:
                  depth:
                    description: 'Depth is the call depth: 1 for a child of a top-level
                      run.'
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  encryptedInputs:
                    description: EncryptedInputs holds the unmasked inputs if inputs
                      or inputsRecord is masked.
                    properties:
                      data:
                        description: Data is the ciphertext in base64, if it is small.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the ciphertext
                          otherwise.
                        maxLength: 253
                        type: string
                    type: object
                  name:
                    description: Name of the calling Execution.
                    maxLength: 253
                    type: string
                  place:
                    description: Place is the caller's queue position.
                    properties:
                      second:
                        description: Second is a Unix time.
                        format: int64
                        type: integer
                      sequence:
                        description: Sequence orders positions within that second.
                        format: int64
                        type: integer
                    required:
                    - second
                    - sequence
                    type: object
                  preview:
                    description: Preview is true within a Preview.
                    type: boolean
                  sensitiveStrings:
                    description: SensitiveStrings holds the caller's sensitive strings,
                      which this run also masks.
                    properties:
                      data:
                        description: Data is the ciphertext in base64, if it is small.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the ciphertext
                          otherwise.
                        maxLength: 253
                        type: string
                    type: object
                  uid:
                    description: UID of the calling Execution.
                    maxLength: 64
                    type: string
                  usage:
                    description: Usage is how much of the shared limits the callers
                      had used.
                    properties:
                      outputBytes:
                        description: OutputBytes is the total size of their outputs.
                        format: int64
                        type: integer
                      stepRuns:
                        description: StepRuns counts the steps that have started,
                          in every iteration.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    type: object
                required:
                - depth
                - name
                - place
                - uid
                type: object
              cancel:
                description: Cancel stops the run. Its finally steps still run.
                type: boolean
              event:
                description: 'Event is the delivery that started a Webhook run: body,
                  headers and query. Set by Sluice.'
                properties:
                  encrypted:
                    description: Encrypted holds the unmasked value if json or record
                      is masked.
                    properties:
                      data:
                        description: Data is the ciphertext in base64, if it is small.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the ciphertext
                          otherwise.
                        maxLength: 253
                        type: string
                    type: object
                  json:
                    description: JSON is the value itself, as text, which the API
                      server need not parse on each write.
                    maxLength: 4096
                    type: string
                  record:
                    description: Record names the Record that holds the value.
                    maxLength: 253
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              inputs:
                description: Inputs sets values for the inputs that the Workflow declares.
                  They are data, and are never evaluated.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              inputsRecord:
                description: InputsRecord names the Record that holds the inputs when
                  they are large. Set by Sluice.
                maxLength: 253
                type: string
              priority:
                description: Priority orders the queue within a namespace, highest
                  first. It never reorders a series.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              retryOf:
                description: |-
                  RetryOf names a finished Execution of the same Workflow. This run takes its inputs, reuses the results of the
                  steps and iterations that succeeded, and runs the rest. Approvals are asked again.
                maxLength: 253
                type: string
              retryPolicy:
                description: |-
                  RetryPolicy is Resume, which reuses the steps that succeeded, or Restart, which runs every step again. It is
                  required if a finally step with side effects ran and does not set rollback.
                enum:
                - Resume
                - Restart
                type: string
              scheduledTime:
                description: ScheduledTime is the scheduled time of a Cron run. Set
                  by Sluice.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$
                type: string
              trigger:
                default: API
                description: |-
                  Trigger is API, Manual or Preview; Cron, Webhook and Call are reserved for Sluice. A Manual or Preview run is Rejected
                  while another of its kind is active. A Preview skips side effects and uses mocks.
                enum:
                - API
                - Manual
                - Preview
                - Cron
                - Webhook
                - Call
                type: string
              ttl:
                description: TTL deletes the Execution this long after it finished.
                  Without it, an Execution that you named is never pruned.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be whole numbers with the units d, h, m and s, largest
                    first, such as 90s, 1h30m or 14d
                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
              workflowRef:
                description: WorkflowRef names the Workflow to run. The Execution
                  stays Pending until it exists.
                properties:
                  name:
                    description: Name of the Workflow.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  version:
                    description: Version makes the run wait until the Workflow's spec.version
                      is this one.
                    maxLength: 128
                    type: string
                required:
                - name
                type: object
            required:
            - workflowRef
            type: object
            x-kubernetes-validations:
            - fieldPath: .retryPolicy
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?retryPolicy] == [oldSelf.?retryPolicy]'
            - fieldPath: .retryPolicy
              message: 'requires retryOf: set retryOf, or remove retryPolicy'
              rule: '!has(self.retryPolicy) || has(self.retryOf)'
            - fieldPath: .workflowRef
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?workflowRef] == [oldSelf.?workflowRef]'
            - fieldPath: .trigger
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?trigger] == [oldSelf.?trigger]'
            - fieldPath: .inputs
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?inputs] == [oldSelf.?inputs]'
            - fieldPath: .inputsRecord
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?inputsRecord] == [oldSelf.?inputsRecord]'
            - fieldPath: .priority
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: self.?priority.orValue(0) == oldSelf.?priority.orValue(0)
            - fieldPath: .allowSideEffects
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: self.?allowSideEffects.orValue(false) == oldSelf.?allowSideEffects.orValue(false)
            - fieldPath: .retryOf
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?retryOf] == [oldSelf.?retryOf]'
            - fieldPath: .ttl
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?ttl] == [oldSelf.?ttl]'
            - fieldPath: .scheduledTime
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?scheduledTime] == [oldSelf.?scheduledTime]'
            - fieldPath: .event
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?event] == [oldSelf.?event]'
            - fieldPath: .caller
              message: 'is immutable: create another Execution; only cancel may be
                set after creation'
              rule: '[self.?caller] == [oldSelf.?caller]'
            - fieldPath: .cancel
              message: 'cancel cannot be unset: create another Execution'
              rule: '!oldSelf.?cancel.orValue(false) || self.?cancel.orValue(false)'
            - fieldPath: .allowSideEffects
              message: requires trigger Preview; other runs always execute side effects
              rule: '!self.?allowSideEffects.orValue(false) || self.trigger in [''Preview'',
                ''Call'']'
            - fieldPath: .retryOf
              message: 'a retry takes the inputs of the run that it retries: remove
                inputs'
              rule: '!(has(self.retryOf) && has(self.inputs))'
            - message: inputsRecord, scheduledTime, event and caller may be set only
                by Sluice
              rule: self.trigger in ['Cron', 'Webhook', 'Call'] || !(has(self.inputsRecord)
                || has(self.scheduledTime) || has(self.event) || has(self.caller))
          status:
            default: {}
            description: Status is the observed state of the run.
            properties:
              admission:
                description: Admission is the run's slot and queue position.
                properties:
                  grantSequence:
                    description: |-
                      GrantSequence numbers the latest grant of a slot to this run, among all grants in the cluster. The namespace
                      whose highest number is the lowest gets the next slot.
                    format: int64
                    type: integer
                  limit:
                    description: Limit is the Workflow's concurrency limit.
                    format: int32
                    type: integer
                  onDemand:
                    description: OnDemand is true if its slot counts toward maxOnDemand
                      and not maxConcurrent.
                    type: boolean
                  place:
                    description: Place is the run's queue position, if it differs
                      from its creation order.
                    properties:
                      second:
                        description: Second is a Unix time.
                        format: int64
                        type: integer
                      sequence:
                        description: Sequence orders positions within that second.
                        format: int64
                        type: integer
                    required:
                    - second
                    - sequence
                    type: object
                  sequence:
                    description: Sequence orders runs that were created within one
                      second.
                    format: int64
                    type: integer
                  series:
                    description: Series is the key of its series, if the Workflow
                      is serial.
                    type: string
                  sideEffects:
                    description: SideEffects is true if the Workflow has a side-effecting
                      step.
                    type: boolean
                  state:
                    description: State is Queued, Holding (a slot) or Idle (paused
                      or finished).
                    type: string
                required:
                - sequence
                - state
                type: object
              completionTime:
                description: CompletionTime is when the run finished.
                format: date-time
                type: string
              conditions:
                description: |-
                  Conditions holds Succeeded (Unknown until the phase is terminal), Finished (True once no step is still running),
                  and Reconciling and Stalled for GitOps tools.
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
              duration:
                description: Duration is the time from start to completion, pauses
                  included.
                type: string
              encryptedOutput:
                description: EncryptedOutput holds the unmasked output if output or
                  outputRecord is masked.
                properties:
                  data:
                    description: Data is the ciphertext in base64, if it is small.
                    maxLength: 4096
                    type: string
                  record:
                    description: Record names the Record that holds the ciphertext
                      otherwise.
                    maxLength: 253
                    type: string
                type: object
              inherited:
                description: Inherited is the state that a retry copied from the original
                  run.
                properties:
                  event:
                    description: Event that started the original run.
                    properties:
                      encrypted:
                        description: Encrypted holds the unmasked value if json or
                          record is masked.
                        properties:
                          data:
                            description: Data is the ciphertext in base64, if it is
                              small.
                            maxLength: 4096
                            type: string
                          record:
                            description: Record names the Record that holds the ciphertext
                              otherwise.
                            maxLength: 253
                            type: string
                        type: object
                      json:
                        description: JSON is the value itself, as text, which the
                          API server need not parse on each write.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the value.
                        maxLength: 253
                        type: string
                    type: object
                  inputs:
                    description: Inputs of the original run.
                    properties:
                      encrypted:
                        description: Encrypted holds the unmasked value if json or
                          record is masked.
                        properties:
                          data:
                            description: Data is the ciphertext in base64, if it is
                              small.
                            maxLength: 4096
                            type: string
                          record:
                            description: Record names the Record that holds the ciphertext
                              otherwise.
                            maxLength: 253
                            type: string
                        type: object
                      json:
                        description: JSON is the value itself, as text, which the
                          API server need not parse on each write.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the value.
                        maxLength: 253
                        type: string
                    type: object
                  results:
                    description: Results holds the outputs to reuse, by step.
                    properties:
                      encrypted:
                        description: Encrypted holds the unmasked value if json or
                          record is masked.
                        properties:
                          data:
                            description: Data is the ciphertext in base64, if it is
                              small.
                            maxLength: 4096
                            type: string
                          record:
                            description: Record names the Record that holds the ciphertext
                              otherwise.
                            maxLength: 253
                            type: string
                        type: object
                      json:
                        description: JSON is the value itself, as text, which the
                          API server need not parse on each write.
                        maxLength: 4096
                        type: string
                      record:
                        description: Record names the Record that holds the value.
                        maxLength: 253
                        type: string
                    type: object
                  scheduledTime:
                    description: ScheduledTime of the original run.
                    format: date-time
                    type: string
                type: object
              message:
                description: Message is the human-readable explanation.
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              output:
                description: Output is the value of the Workflow's output.
                x-kubernetes-preserve-unknown-fields: true
              outputRecord:
                description: OutputRecord names the Record that holds the output when
                  it is large.
                type: string
              phase:
                description: |-
                  Phase is Pending, Running or Waiting, and then a terminal phase, which never changes: Succeeded, Failed, Cancelled
                  or Rejected.
                type: string
              progress:
                description: Progress counts the finished steps, as in 2/5.
                type: string
              reason:
                description: Reason is the machine-readable cause of the phase.
                type: string
              result:
                description: Result is the result of the steps. It becomes the terminal
                  phase, unless it is Succeeded and a finally step fails.
                properties:
                  message:
                    description: Message is the human-readable explanation.
                    type: string
                  phase:
                    description: Phase is Succeeded, Failed, Cancelled or Rejected.
                    type: string
                  reason:
                    description: Reason is the machine-readable cause of the phase.
                    type: string
                required:
                - phase
                type: object
              runningSince:
                description: RunningSince is set while time counts toward the timeout.
                format: date-time
                type: string
              runningTime:
                description: RunningTime is how much of the timeout was used before
                  runningSince.
                type: string
              sensitiveStrings:
                description: SensitiveStrings holds the strings that are masked in
                  this run's logs, messages and outputs.
                properties:
                  data:
                    description: Data is the ciphertext in base64, if it is small.
                    maxLength: 4096
                    type: string
                  record:
                    description: Record names the Record that holds the ciphertext
                      otherwise.
                    maxLength: 253
                    type: string
                type: object
              startTime:
                description: StartTime is when the run left the queue for the first
                  time.
                format: date-time
                type: string
              steps:
                description: Steps lists every declared step in order, then the finally
                  steps.
                items:
                  description: StepStatus is the observed state of one step.
                  properties:
                    attempt:
                      description: Attempt is set while an attempt is in progress.
                      properties:
                        containerStartTime:
                          description: ContainerStartTime is when its container started.
                            The timeout counts from here.
                          format: date-time
                          type: string
                        created:
                          description: |-
                            Created is true once its pod or Execution is known to exist. It is never created again. A pod is not scheduled
                            before this is stored.
                          type: boolean
                        expiredJobs:
                          description: ExpiredJobs counts its Jobs that reached their
                            deadline while the operator was down, before their pod
                            could start.
                          format: int32
                          type: integer
                        startTime:
                          description: StartTime is when the operator decided to start
                            the attempt. The startTimeout counts from here.
                          format: date-time
                          type: string
                        stopping:
                          description: Stopping is set while it is being stopped,
                            and is the outcome that it will have.
                          properties:
                            message:
                              description: Message is the human-readable explanation.
                              type: string
                            phase:
                              description: |-
                                Phase is NotStarted, Pending (paused, or its container has not started), Running, Succeeded, Failed, TimedOut,
                                Skipped or Cancelled.
                              type: string
                            reason:
                              description: Reason is the machine-readable cause of
                                the phase.
                              type: string
                          required:
                          - phase
                          type: object
                      required:
                      - startTime
                      type: object
                    attempts:
                      description: Attempts counts the attempts that have begun.
                      format: int32
                      type: integer
                    completionTime:
                      description: CompletionTime is the end time.
                      format: date-time
                      type: string
                    duration:
                      description: Duration is the time from start to completion.
                      type: string
                    encryptedOutput:
                      description: EncryptedOutput holds the unmasked output if output
                        or outputRecord is masked.
                      properties:
                        data:
                          description: Data is the ciphertext in base64, if it is
                            small.
                          maxLength: 4096
                          type: string
                        record:
                          description: Record names the Record that holds the ciphertext
                            otherwise.
                          maxLength: 253
                          type: string
                      type: object
                    execution:
                      description: Execution names the run that the latest attempt
                        of a call started.
                      type: string
                    exitCode:
                      description: ExitCode of its container.
                      format: int32
                      type: integer
                    failures:
                      description: Failures lists the last five attempts that failed
                        and were retried.
                      items:
                        description: Failure is an attempt that failed and was retried.
                        properties:
                          attempt:
                            description: Attempt is its number, from 1.
                            format: int32
                            type: integer
                          job:
                            description: Job names its Job.
                            type: string
                          message:
                            description: Message is the human-readable explanation.
                            type: string
                          phase:
                            description: |-
                              Phase is NotStarted, Pending (paused, or its container has not started), Running, Succeeded, Failed, TimedOut,
                              Skipped or Cancelled.
                            type: string
                          reason:
                            description: Reason is the machine-readable cause of the
                              phase.
                            type: string
                          time:
                            description: Time is the end time.
                            format: date-time
                            type: string
                        required:
                        - attempt
                        - phase
                        - time
                        type: object
                      type: array
                    finally:
                      description: Finally is true for a finally step.
                      type: boolean
                    job:
                      description: Job names the Job of the latest attempt.
                      type: string
                    log:
                      description: Log is the last 2 KiB of its log.
                      type: string
                    loop:
                      description: Loop describes a loop.
                      properties:
                        active:
                          description: Active lists the iterations that are in progress.
                          items:
                            description: Iteration is one execution of a loop's body.
                            properties:
                              index:
                                description: Index counts from 0.
                                format: int32
                                type: integer
                              phase:
                                description: Phase is Running, Succeeded, Failed or
                                  Cancelled.
                                type: string
                              steps:
                                description: Steps has the same fields as the run's
                                  steps.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - index
                            - phase
                            type: object
                          type: array
                        failed:
                          description: Failed counts the iterations that failed.
                          format: int32
                          type: integer
                        finished:
                          description: Finished lists the iterations that ended most
                            recently.
                          items:
                            description: Iteration is one execution of a loop's body.
                            properties:
                              index:
                                description: Index counts from 0.
                                format: int32
                                type: integer
                              phase:
                                description: Phase is Running, Succeeded, Failed or
                                  Cancelled.
                                type: string
                              steps:
                                description: Steps has the same fields as the run's
                                  steps.
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - index
                            - phase
                            type: object
                          type: array
                        finishedRecord:
                          description: FinishedRecord names the Record that holds
                            earlier iterations. Each such Record links to its predecessor.
                          type: string
                        items:
                          description: Items is the list of a forEach loop.
                          properties:
                            encrypted:
                              description: Encrypted holds the unmasked value if json
                                or record is masked.
                              properties:
                                data:
                                  description: Data is the ciphertext in base64, if
                                    it is small.
                                  maxLength: 4096
                                  type: string
                                record:
                                  description: Record names the Record that holds
                                    the ciphertext otherwise.
                                  maxLength: 253
                                  type: string
                              type: object
                            json:
                              description: JSON is the value itself, as text, which
                                the API server need not parse on each write.
                              maxLength: 4096
                              type: string
                            record:
                              description: Record names the Record that holds the
                                value.
                              maxLength: 253
                              type: string
                          type: object
                        resumeTime:
                          description: ResumeTime is when the next batch may start.
                          format: date-time
                          type: string
                        started:
                          description: Started counts the iterations that have begun.
                          format: int32
                          type: integer
                        stopping:
                          description: Stopping is set once no further iteration will
                            start, and is the outcome that the loop will have.
                          properties:
                            message:
                              description: Message is the human-readable explanation.
                              type: string
                            phase:
                              description: |-
                                Phase is NotStarted, Pending (paused, or its container has not started), Running, Succeeded, Failed, TimedOut,
                                Skipped or Cancelled.
                              type: string
                            reason:
                              description: Reason is the machine-readable cause of
                                the phase.
                              type: string
                          required:
                          - phase
                          type: object
                        succeeded:
                          description: Succeeded counts the iterations that succeeded.
                          format: int32
                          type: integer
                        total:
                          description: Total is the number of items, or the max of
                            an until loop.
                          format: int32
                          type: integer
                      required:
                      - total
                      type: object
                    message:
                      description: Message is the human-readable explanation.
                      type: string
                    name:
                      description: Name of the step.
                      type: string
                    output:
                      description: Output of the step, with sensitive strings masked.
                        That of a failed step is its failure.output in expressions.
                      x-kubernetes-preserve-unknown-fields: true
                    outputRecord:
                      description: OutputRecord names the Record that holds the output
                        when it is large.
                      type: string
                    pause:
                      description: Pause describes a wait, ask or form.
                      properties:
                        answers:
                          description: Answers to choose from.
                          items:
                            type: string
                          type: array
                        deadline:
                          description: Deadline is when the pause expires.
                          format: date-time
                          type: string
                        fields:
                          description: Fields to fill in.
                          items:
                            description: Parameter declares an input of a Workflow
                              or a field of a form.
                            properties:
                              default:
                                description: Default is used when no value is given.
                                  Without it, the value is null.
                                x-kubernetes-preserve-unknown-fields: true
                              description:
                                description: Description tells users what to enter.
                                maxLength: 1024
                                type: string
                              enum:
                                description: Enum lists the values that are allowed.
                                items:
                                  x-kubernetes-preserve-unknown-fields: true
                                maxItems: 200
                                type: array
                              name:
                                description: 'Name is how expressions refer to the
                                  value: letters, digits, _ and -.'
                                maxLength: 63
                                pattern: ^[A-Za-z_][A-Za-z0-9_-]*$
                                type: string
                              pattern:
                                description: Pattern is a regular expression (RE2)
                                  that the whole of a String must match.
                                maxLength: 1024
                                type: string
                              required:
                                description: Required rejects a missing value, unless
                                  there is a default.
                                type: boolean
                              type:
                                description: Type is String (the default), Number,
                                  Boolean, Object or Array. A value is never converted.
                                enum:
                                - String
                                - Number
                                - Boolean
                                - Object
                                - Array
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        notifying:
                          description: Notifying is true until notify has succeeded.
                          type: boolean
                        pauseID:
                          description: ID is the value for a Response's spec.pauseID.
                          type: string
                        question:
                          description: Question that was asked.
                          type: string
                        responders:
                          description: Responders is who may answer, with expressions
                            evaluated. Unset, it is the step's own responders.
                          properties:
                            groups:
                              description: Groups are Kubernetes groups. An expression
                                may return a name or a list of names.
                              items:
                                maxLength: 256
                                type: string
                              maxItems: 100
                              type: array
                            link:
                              description: Link also lets anyone answer who has the
                                link that notify sends.
                              type: boolean
                            users:
                              description: Users are Kubernetes user names. An expression
                                may return a name or a list of names.
                              items:
                                maxLength: 256
                                type: string
                              maxItems: 100
                              type: array
                          type: object
                        response:
                          description: Response is the accepted Response.
                          properties:
                            by:
                              description: By is who answered.
                              type: string
                            name:
                              description: Name of the Response.
                              type: string
                            time:
                              description: Time is when the Response was given.
                              format: date-time
                              type: string
                            uid:
                              description: UID of the Response.
                              type: string
                          required:
                          - by
                          - name
                          - time
                          - uid
                          type: object
                      required:
                      - deadline
                      type: object
                    phase:
                      description: |-
                        Phase is NotStarted, Pending (paused, or its container has not started), Running, Succeeded, Failed, TimedOut,
                        Skipped or Cancelled.
                      type: string
                    reason:
                      description: Reason is the machine-readable cause of the phase.
                      type: string
                    retryTime:
                      description: RetryTime is when the next attempt may start.
                      format: date-time
                      type: string
                    startTime:
                      description: StartTime is when the step began.
                      format: date-time
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
              stepsRecord:
                description: StepsRecord names the Record that holds the steps in
                  full, when steps was truncated to fit the size limit.
                type: string
              timeline:
                description: Timeline lists when each phase began, for the last 50
                  changes.
                items:
                  description: PhaseInterval is a time interval spent in one phase.
                    It ends when the next begins.
                  properties:
                    phase:
                      description: Phase of the run.
                      type: string
                    since:
                      description: Since is when the phase began.
                      format: date-time
                      type: string
                  required:
                  - phase
                  - since
                  type: object
                type: array
              timeout:
                description: 'Timeout is the effective timeout: the Workflow''s, capped
                  by the quotas'' maxTimeout.'
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be whole numbers with the units d, h, m and s, largest
                    first, such as 90s, 1h30m or 14d
                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
              toleratedFailures:
                description: ToleratedFailures counts the steps and iterations that
                  failed without failing the run.
                format: int32
                type: integer
              usage:
                description: Usage is how much of the shared limits the run and its
                  child runs have used.
                properties:
                  outputBytes:
                    description: OutputBytes is the total size of their outputs.
                    format: int64
                    type: integer
                  stepRuns:
                    description: StepRuns counts the steps that have started, in every
                      iteration.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              workflowRecord:
                description: WorkflowRecord names the Record that holds the Workflow
                  spec that this run uses.
                type: string
              workspace:
                description: Workspace names the run's volume claim.
                type: string
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.workflowRef.name
    - jsonPath: .spec.retryOf
    - jsonPath: .status.phase
    - jsonPath: .status.admission.state
    served: true
    storage: true
    subresources:
      status: {}
