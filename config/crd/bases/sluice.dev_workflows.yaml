---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: workflows.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - sluice
    kind: Workflow
    listKind: WorkflowList
    plural: workflows
    shortNames:
    - swf
    singular: workflow
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.suspend
      name: Suspended
      type: boolean
    - jsonPath: .status.nextRunTime
      name: Next run
      type: string
    - jsonPath: .status.lastRun.time
      name: Last run
      type: date
    - jsonPath: .status.lastRun.phase
      name: Result
      type: string
    - jsonPath: .status.lastSuccess.time
      name: Last success
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Stalled")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Workflow defines steps and how runs of them start. Each run is
          an Execution.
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
            description: Spec is the definition. An Execution pins the spec that it
              first read.
            properties:
              concurrency:
                description: Concurrency limits concurrent runs of this workflow.
                  By default there is no limit.
                properties:
                  key:
                    description: Key makes one series for each of its values, such
                      as ${{ inputs.env }}. It may read inputs only.
                    maxLength: 1024
                    type: string
                  limit:
                    description: Limit bounds how many runs hold a slot at once.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  mode:
                    default: Parallel
                    description: Mode is Parallel, or Serial for one run at a time
                      in order of creation. A serial run blocks its series while paused.
                    enum:
                    - Parallel
                    - Serial
                    type: string
                type: object
                x-kubernetes-validations:
                - message: limit requires mode Parallel; Serial is one at a time
                  rule: '!has(self.limit) || self.mode == ''Parallel'''
                - message: key requires mode Serial
                  rule: '!has(self.key) || self.mode == ''Serial'''
              description:
                description: Description documents the workflow's purpose.
                maxLength: 4096
                type: string
              finally:
                description: |-
                  Finally steps run in order after every run that started, whatever its result, once its other steps have ended.
                  They cannot pause, loop or call.
                items:
                  description: FinallyStep is a step of spec.finally.
                  properties:
                    bash:
                      description: Bash runs a script as a Job, with -eo pipefail.
                        Pass values in env or files; what it writes to $OUTPUT is
                        its output.
                      maxLength: 60000
                      type: string
                    container:
                      description: Container runs an image as a Job.
                      properties:
                        args:
                          description: Args replaces the image's arguments. $(NAME)
                            is not expanded.
                          items:
                            type: string
                          maxItems: 200
                          type: array
                        command:
                          description: Command replaces the image's entrypoint. $(NAME)
                            is not expanded.
                          items:
                            type: string
                          maxItems: 200
                          type: array
                        image:
                          description: Image to run.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        workingDir:
                          description: WorkingDir replaces the image's working directory.
                          maxLength: 1024
                          type: string
                      required:
                      - image
                      type: object
                    continueOnError:
                      description: ContinueOnError lets the run continue when this
                        step fails or times out. Its output is then null.
                      type: boolean
                    env:
                      description: Env sets environment variables, overriding those
                        of spec.pod.
                      items:
                        description: EnvVar is an environment variable.
                        properties:
                          name:
                            description: 'Name of the variable: printable ASCII characters
                              other than "=".'
                            maxLength: 253
                            pattern: ^[ -<>-~]+$
                            type: string
                          value:
                            description: 'Value is text, with expressions. It is passed
                              verbatim: $(NAME) is not expanded.'
                            type: string
                          valueFrom:
                            description: ValueFrom reads the value from a Secret or
                              ConfigMap.
                            properties:
                              configMapKeyRef:
                                description: ConfigMapKeyRef selects a key of a ConfigMap.
                                properties:
                                  key:
                                    description: Key within it.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start when
                                      the key is missing.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                              secretKeyRef:
                                description: SecretKeyRef selects a key of a Secret.
                                properties:
                                  key:
                                    description: Key within it.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start when
                                      the key is missing.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of secretKeyRef and configMapKeyRef
                              rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set value or valueFrom, not both
                          rule: '!(has(self.value) && has(self.valueFrom))'
                      maxItems: 100
                      type: array
                    envFrom:
                      description: EnvFrom sets a variable for each key of a Secret
                        or ConfigMap.
                      items:
                        description: EnvFrom sets a variable for each key of a Secret
                          or ConfigMap.
                        properties:
                          configMapRef:
                            description: ConfigMapRef selects a ConfigMap.
                            properties:
                              name:
                                description: Name of the Secret or ConfigMap.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              optional:
                                description: Optional lets the step start if the object
                                  is missing.
                                type: boolean
                            required:
                            - name
                            type: object
                          prefix:
                            description: Prefix prefixes each name.
                            maxLength: 63
                            type: string
                          secretRef:
                            description: SecretRef selects a Secret.
                            properties:
                              name:
                                description: Name of the Secret or ConfigMap.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              optional:
                                description: Optional lets the step start if the object
                                  is missing.
                                type: boolean
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of secretRef and configMapRef
                          rule: has(self.secretRef) != has(self.configMapRef)
                      maxItems: 20
                      type: array
                    files:
                      description: Files passes values of up to 1 MiB each as files
                        in the directory $FILES.
                      items:
                        description: File is a value passed as a file.
                        properties:
                          name:
                            description: Name of the file within $FILES.
                            maxLength: 128
                            pattern: ^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$
                            type: string
                          value:
                            description: Value is text, with expressions. An object
                              or array is written as JSON.
                            type: string
                        required:
                        - name
                        - value
                        type: object
                      maxItems: 20
                      type: array
                    http:
                      description: 'HTTP sends a request from a Job. Output: status,
                        headers, body.'
                      properties:
                        body:
                          description: Body is sent as text, with expressions.
                          type: string
                        caFrom:
                          description: CAFrom holds PEM certificates to trust besides
                            the system's.
                          properties:
                            configMapKeyRef:
                              description: ConfigMapKeyRef selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: SecretKeyRef selects a key of a Secret.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                        expectStatus:
                          description: ExpectStatus lists statuses that count as success
                            besides 2xx.
                          items:
                            format: int32
                            maximum: 599
                            minimum: 100
                            type: integer
                          maxItems: 50
                          type: array
                        headers:
                          description: Headers of the request.
                          items:
                            description: Header is a header of a request.
                            properties:
                              name:
                                description: Name of the header.
                                maxLength: 256
                                pattern: ^[-!#$%&'*+.^_|~0-9A-Za-z]+$
                                type: string
                              prefix:
                                description: Prefix prefixes the value, such as "Bearer
                                  ".
                                maxLength: 256
                                type: string
                              value:
                                description: Value is text, with expressions.
                                type: string
                              valueFrom:
                                description: ValueFrom reads the value from a Secret
                                  or ConfigMap. A Secret's value is masked.
                                properties:
                                  configMapKeyRef:
                                    description: ConfigMapKeyRef selects a key of
                                      a ConfigMap.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: SecretKeyRef selects a key of a Secret.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of secretKeyRef and configMapKeyRef
                                  rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set value or valueFrom, not both
                              rule: '!(has(self.value) && has(self.valueFrom))'
                          maxItems: 50
                          type: array
                        json:
                          description: 'JSON is sent as application/json: any value,
                            with expressions in its strings.'
                          x-kubernetes-preserve-unknown-fields: true
                        method:
                          description: Method is GET by default, or POST if there
                            is a body.
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          - OPTIONS
                          type: string
                        query:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Query adds URL-encoded query parameters. Values
                            take expressions, and a list repeats its parameter.
                          type: object
                        url:
                          description: URL is an http or https URL, with expressions.
                          maxLength: 8192
                          minLength: 1
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret or ConfigMap.
                            A Secret's value is masked.
                          properties:
                            configMapKeyRef:
                              description: ConfigMapKeyRef selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: SecretKeyRef selects a key of a Secret.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                      - message: set body or json, not both
                        rule: '!(has(self.body) && has(dyn(self).json))'
                    if:
                      description: If is a condition; when it is false the step is
                        Skipped.
                      maxLength: 4096
                      type: string
                    image:
                      description: Image replaces the default image of a bash or python
                        step. It needs that interpreter.
                      maxLength: 1024
                      type: string
                    mock:
                      description: Mock is the output that a Preview records instead
                        of running the step.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: Name identifies the step in status, needs and expressions.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be ASCII letters, digits, - and _, from a letter
                          to a letter or digit
                        rule: self.matches('^[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?$')
                    needs:
                      description: Needs names the steps that must finish first. The
                        default is all earlier steps; [] means none.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 200
                      type: array
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: NodeSelector adds to that of spec.pod.
                      type: object
                    print:
                      description: Print records its text as its output.
                      maxLength: 65536
                      type: string
                    python:
                      description: Python runs a script as a Job. Pass values in env
                        or files; what it writes to $OUTPUT is its output.
                      maxLength: 60000
                      type: string
                    recordLog:
                      description: RecordLog keeps the last 2 KiB of the log in status.
                        The default is true.
                      type: boolean
                    resources:
                      description: Resources replaces those of spec.pod.
                      properties:
                        limits:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Limits is the container's maximum usage.
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Requests is what the scheduler reserves.
                          type: object
                      type: object
                    retry:
                      description: Retry repeats the step after a failure or a timeout.
                        The default is one attempt.
                      properties:
                        attempts:
                          description: Attempts is the maximum attempt count, including
                            the first.
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        backoff:
                          description: Backoff is the delay before the second attempt.
                            The default is 5s. A delay over 60s releases the slot.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        factor:
                          description: Factor multiplies the delay after each attempt.
                            The default is 2.
                          maximum: 100
                          minimum: 1
                          type: number
                        if:
                          description: If is a condition over failure (attempt, reason,
                            message, exitCode, output); when false, the step is not
                            retried.
                          maxLength: 4096
                          type: string
                        maxBackoff:
                          description: MaxBackoff caps the delay. The default is 10m,
                            or backoff if that is longer.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                      required:
                      - attempts
                      type: object
                    rollback:
                      description: |-
                        Rollback says whether the step undoes the run's side effects. After it ran with true, a retry repeats them; with
                        false, it reuses them. Unset on a step with side effects, the retry needs a retryPolicy.
                      type: boolean
                    sensitive:
                      description: Sensitive masks the step's output in status, logs
                        and messages. Later steps read it unmasked.
                      type: boolean
                    serviceAccountName:
                      description: ServiceAccountName gives the pod that account's
                        API token. Without one it has none.
                      maxLength: 253
                      type: string
                    set:
                      description: Set records any value as its output.
                      x-kubernetes-preserve-unknown-fields: true
                    sideEffects:
                      description: |-
                        SideEffects says whether the step changes anything, in which case a Preview skips it.
                        By default container, bash, python, call, and http other than GET and HEAD do.
                      type: boolean
                    startTimeout:
                      description: StartTimeout bounds scheduling and image pull.
                        The default is 10m.
                      maxLength: 24
                      type: string
                      x-kubernetes-validations:
                      - message: must be whole numbers with the units d, h, m and
                          s, largest first, such as 90s, 1h30m or 14d
                        rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    stop:
                      description: Stop ends the run early.
                      properties:
                        message:
                          description: Message is the reason.
                          maxLength: 1024
                          type: string
                        result:
                          description: Result is Succeeded (the default) or Failed.
                          enum:
                          - Succeeded
                          - Failed
                          type: string
                      type: object
                    timeout:
                      description: |-
                        Timeout bounds each attempt, from its container's start: 60s by default, at most the workflow's timeout.
                        For ask and form it bounds the pause: 14d by default and at most.
                      maxLength: 24
                      type: string
                      x-kubernetes-validations:
                      - message: must be from 1s to 14d
                        rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'') ||
                          !self.matches(''^(0+[dhms])+$'') && (self.contains(''d'')
                          ? int(self.split(''d'')[0]) * 86400 + (self.endsWith(''d'')
                          ? 0 : duration(self.split(''d'')[1]).getSeconds()) : duration(self).getSeconds())
                          <= 14 * 86400'
                      - message: must be whole numbers with the units d, h, m and
                          s, largest first, such as 90s, 1h30m or 14d
                        rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    volumeMounts:
                      description: VolumeMounts mounts volumes of spec.pod.
                      items:
                        description: VolumeMount mounts a volume of spec.pod.
                        properties:
                          mountPath:
                            description: MountPath is the path in the container.
                            maxLength: 1024
                            type: string
                          name:
                            description: Name of the volume.
                            maxLength: 63
                            type: string
                          readOnly:
                            description: ReadOnly forbids writing.
                            type: boolean
                          subPath:
                            description: SubPath mounts one path within the volume.
                            maxLength: 1024
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      maxItems: 20
                      type: array
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - messageExpression: '''step %s needs one action: set exactly one
                      of container, bash, python, http, print, set and stop''.format([self.name])'
                    rule: '[has(self.container), has(self.bash), has(self.python),
                      has(self.http), has(self.print), has(dyn(self).set), has(self.stop)].exists_one(k,
                      k)'
                  - message: startTimeout, env, envFrom, files, resources, volumeMounts,
                      serviceAccountName, nodeSelector and recordLog are for container,
                      bash, python and http steps; a notify takes its own
                    rule: has(self.container) || has(self.bash) || has(self.python)
                      || has(self.http) || !(has(self.startTimeout) || has(self.env)
                      || has(self.envFrom) || has(self.files) || has(self.resources)
                      || has(self.volumeMounts) || has(self.serviceAccountName) ||
                      has(self.nodeSelector) || has(self.recordLog))
                  - message: image is for bash and python steps; a container step
                      sets container.image
                    rule: '!has(self.image) || has(self.bash) || has(self.python)'
                  - message: 'print, set and stop take no timeout or retry: they run
                      at once, in the operator'
                    rule: '!(has(self.print) || has(dyn(self).set) || has(self.stop))
                      || !(has(self.timeout) || has(self.retry))'
                maxItems: 20
                type: array
                x-kubernetes-validations:
                - messageExpression: '''two steps are named %s: step names must be
                    unique''.format([self.filter(a, !self.exists_one(b, a.name ==
                    b.name))[0].name])'
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              history:
                description: 'History is the retention of finished runs: by default
                  the last 100, for 30d.'
                properties:
                  limit:
                    description: |-
                      Limit is the number of runs kept; 100 by default. The last success and last failure are always kept until the ttl.
                      Previews and Rejected runs are each counted separately, so that they evict no other run.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  ttl:
                    description: TTL is the maximum retention time after a run finishes;
                      30d by default.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be whole numbers with the units d, h, m and s,
                        largest first, such as 90s, 1h30m or 14d
                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                type: object
              inputs:
                description: Inputs declares the values that an Execution may set,
                  read as ${{ inputs.NAME }}.
                items:
                  description: Parameter declares an input of a Workflow or a field
                    of a form.
                  properties:
                    default:
                      description: Default is used when no value is given. Without
                        it, the value is null.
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
                      description: 'Name is how expressions refer to the value: letters,
                        digits, _ and -.'
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_-]*$
                      type: string
                    pattern:
                      description: Pattern is a regular expression (RE2) that the
                        whole of a String must match.
                      maxLength: 1024
                      type: string
                    required:
                      description: Required rejects a missing value, unless there
                        is a default.
                      type: boolean
                    type:
                      description: Type is String (the default), Number, Boolean,
                        Object or Array. A value is never converted.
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
                maxItems: 100
                type: array
              onDemand:
                description: OnDemand lets runs bypass the queue, up to the quota's
                  maxOnDemand. A serial workflow still queues.
                type: boolean
              output:
                description: 'Output is the result of a successful run: any value,
                  with expressions in its strings.'
                x-kubernetes-preserve-unknown-fields: true
              pod:
                description: Pod sets defaults for the pods of all steps.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are set on each pod. They override those
                      with which Sluice blocks eviction by node autoscalers.
                    type: object
                  env:
                    description: Env sets environment variables for every step. Expressions
                      may read inputs, event and execution.
                    items:
                      description: EnvVar is an environment variable.
                      properties:
                        name:
                          description: 'Name of the variable: printable ASCII characters
                            other than "=".'
                          maxLength: 253
                          pattern: ^[ -<>-~]+$
                          type: string
                        value:
                          description: 'Value is text, with expressions. It is passed
                            verbatim: $(NAME) is not expanded.'
                          type: string
                        valueFrom:
                          description: ValueFrom reads the value from a Secret or
                            ConfigMap.
                          properties:
                            configMapKeyRef:
                              description: ConfigMapKeyRef selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: SecretKeyRef selects a key of a Secret.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set value or valueFrom, not both
                        rule: '!(has(self.value) && has(self.valueFrom))'
                    maxItems: 100
                    type: array
                  envFrom:
                    description: EnvFrom sets a variable for each key of a Secret
                      or ConfigMap.
                    items:
                      description: EnvFrom sets a variable for each key of a Secret
                        or ConfigMap.
                      properties:
                        configMapRef:
                          description: ConfigMapRef selects a ConfigMap.
                          properties:
                            name:
                              description: Name of the Secret or ConfigMap.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            optional:
                              description: Optional lets the step start if the object
                                is missing.
                              type: boolean
                          required:
                          - name
                          type: object
                        prefix:
                          description: Prefix prefixes each name.
                          maxLength: 63
                          type: string
                        secretRef:
                          description: SecretRef selects a Secret.
                          properties:
                            name:
                              description: Name of the Secret or ConfigMap.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            optional:
                              description: Optional lets the step start if the object
                                is missing.
                              type: boolean
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretRef and configMapRef
                        rule: has(self.secretRef) != has(self.configMapRef)
                    maxItems: 20
                    type: array
                  fsGroup:
                    description: |-
                      FSGroup is the fsGroup of every pod, for a claim or a Secret file that the step's user cannot otherwise access.
                      The kubelet recursively changes the group and mode of each mounted claim whose root directory lacks that group.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  grace:
                    description: Grace is the time from SIGTERM to SIGKILL when a
                      step is stopped. The default is 10s.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be whole numbers with the units d, h, m and s,
                        largest first, such as 90s, 1h30m or 14d
                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                  imagePullSecrets:
                    description: ImagePullSecrets hold credentials for private registries.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 20
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are set on each Job and pod.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector selects nodes by label.
                    type: object
                  resources:
                    description: Resources apply to each step that sets none.
                    properties:
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Limits is the container's maximum usage.
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: Requests is what the scheduler reserves.
                        type: object
                    type: object
                  runAsUser:
                    description: |-
                      RunAsUser is the user ID of every step. Set to other than 0, it lets any image pass the restricted Pod Security
                      level. Unset, a default image runs as an unprivileged user, and any other as its own user.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  serviceAccountName:
                    description: ServiceAccountName gives pods that account's API
                      token. Without one they have none.
                    maxLength: 253
                    type: string
                  tolerations:
                    description: Tolerations allow pods on tainted nodes.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            tolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 50
                    type: array
                  volumes:
                    description: Volumes may be mounted by steps, with volumeMounts.
                    items:
                      description: Volume is a volume that steps may mount.
                      properties:
                        configMap:
                          description: ConfigMap mounts the keys of a ConfigMap as
                            files.
                          properties:
                            defaultMode:
                              description: DefaultMode is the permissions of the files,
                                from 0000 to 0777. The default is 0644.
                              format: int32
                              maximum: 511
                              minimum: 0
                              type: integer
                            items:
                              description: Items selects keys and their paths. By
                                default each key is a file of the same name.
                              items:
                                description: KeyFile mounts one key as a file.
                                properties:
                                  key:
                                    description: Key to mount.
                                    maxLength: 253
                                    type: string
                                  mode:
                                    description: Mode is the file's permissions, overriding
                                      defaultMode.
                                    format: int32
                                    maximum: 511
                                    minimum: 0
                                    type: integer
                                  path:
                                    description: Path of the file within the volume.
                                    maxLength: 1024
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              maxItems: 100
                              type: array
                            name:
                              description: Name of the ConfigMap.
                              maxLength: 253
                              type: string
                            optional:
                              description: Optional lets the step start when the object
                                or a key is missing.
                              type: boolean
                          required:
                          - name
                          type: object
                        emptyDir:
                          description: EmptyDir is scratch space that lasts for one
                            attempt.
                          properties:
                            medium:
                              description: Medium is Memory for a tmpfs.
                              enum:
                              - ""
                              - Memory
                              type: string
                            sizeLimit:
                              description: SizeLimit is a quantity such as 1Gi.
                              maxLength: 32
                              type: string
                          type: object
                        name:
                          description: Name is what volumeMounts refer to.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        persistentVolumeClaim:
                          description: PersistentVolumeClaim mounts an existing claim.
                          properties:
                            claimName:
                              description: |-
                                claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume.
                                More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                              type: string
                            readOnly:
                              description: |-
                                readOnly Will force the ReadOnly setting in VolumeMounts.
                                Default false.
                              type: boolean
                          required:
                          - claimName
                          type: object
                        secret:
                          description: Secret mounts the keys of a Secret as files.
                          properties:
                            defaultMode:
                              description: DefaultMode is the permissions of the files,
                                from 0000 to 0777. The default is 0644.
                              format: int32
                              maximum: 511
                              minimum: 0
                              type: integer
                            items:
                              description: Items selects keys and their paths. By
                                default each key is a file of the same name.
                              items:
                                description: KeyFile mounts one key as a file.
                                properties:
                                  key:
                                    description: Key to mount.
                                    maxLength: 253
                                    type: string
                                  mode:
                                    description: Mode is the file's permissions, overriding
                                      defaultMode.
                                    format: int32
                                    maximum: 511
                                    minimum: 0
                                    type: integer
                                  path:
                                    description: Path of the file within the volume.
                                    maxLength: 1024
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              maxItems: 100
                              type: array
                            optional:
                              description: Optional lets the step start when the object
                                or a key is missing.
                              type: boolean
                            secretName:
                              description: SecretName names the Secret.
                              maxLength: 253
                              type: string
                          required:
                          - secretName
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of emptyDir, configMap, secret and
                          persistentVolumeClaim
                        rule: '[has(self.emptyDir), has(self.configMap), has(self.secret),
                          has(self.persistentVolumeClaim)].exists_one(k, k)'
                    maxItems: 20
                    type: array
                type: object
              steps:
                description: Steps run in order, unless they set needs.
                items:
                  description: Step is one step of a workflow.
                  properties:
                    ask:
                      description: 'Ask pauses for a user''s answer. Output: answer,
                        by, timedOut.'
                      properties:
                        answers:
                          description: Answers lists the choices; without it any text
                            is an answer. Quote "yes" and "no", which YAML reads as
                            booleans.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 20
                          type: array
                        continueOn:
                          description: 'ContinueOn makes the step an approval: any
                            other answer, or a timeout, ends the run as Cancelled/Declined.'
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 20
                          minItems: 1
                          type: array
                        default:
                          description: Default is the answer on timeout.
                          maxLength: 128
                          type: string
                        question:
                          description: Question is shown as plain text.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - question
                      type: object
                    bash:
                      description: Bash runs a script as a Job, with -eo pipefail.
                        Pass values in env or files; what it writes to $OUTPUT is
                        its output.
                      maxLength: 60000
                      type: string
                    call:
                      description: Call runs another Workflow of this namespace. Its
                        output is that run's output.
                      properties:
                        inputs:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Inputs are passed to it, with expressions in
                            their strings.
                          type: object
                        workflow:
                          description: Workflow is its name. It takes no expression.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - workflow
                      type: object
                    container:
                      description: Container runs an image as a Job.
                      properties:
                        args:
                          description: Args replaces the image's arguments. $(NAME)
                            is not expanded.
                          items:
                            type: string
                          maxItems: 200
                          type: array
                        command:
                          description: Command replaces the image's entrypoint. $(NAME)
                            is not expanded.
                          items:
                            type: string
                          maxItems: 200
                          type: array
                        image:
                          description: Image to run.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        workingDir:
                          description: WorkingDir replaces the image's working directory.
                          maxLength: 1024
                          type: string
                      required:
                      - image
                      type: object
                    continueOnError:
                      description: ContinueOnError lets the run continue when this
                        step fails or times out. Its output is then null.
                      type: boolean
                    env:
                      description: Env sets environment variables, overriding those
                        of spec.pod.
                      items:
                        description: EnvVar is an environment variable.
                        properties:
                          name:
                            description: 'Name of the variable: printable ASCII characters
                              other than "=".'
                            maxLength: 253
                            pattern: ^[ -<>-~]+$
                            type: string
                          value:
                            description: 'Value is text, with expressions. It is passed
                              verbatim: $(NAME) is not expanded.'
                            type: string
                          valueFrom:
                            description: ValueFrom reads the value from a Secret or
                              ConfigMap.
                            properties:
                              configMapKeyRef:
                                description: ConfigMapKeyRef selects a key of a ConfigMap.
                                properties:
                                  key:
                                    description: Key within it.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start when
                                      the key is missing.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                              secretKeyRef:
                                description: SecretKeyRef selects a key of a Secret.
                                properties:
                                  key:
                                    description: Key within it.
                                    maxLength: 253
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    type: string
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start when
                                      the key is missing.
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of secretKeyRef and configMapKeyRef
                              rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set value or valueFrom, not both
                          rule: '!(has(self.value) && has(self.valueFrom))'
                      maxItems: 100
                      type: array
                    envFrom:
                      description: EnvFrom sets a variable for each key of a Secret
                        or ConfigMap.
                      items:
                        description: EnvFrom sets a variable for each key of a Secret
                          or ConfigMap.
                        properties:
                          configMapRef:
                            description: ConfigMapRef selects a ConfigMap.
                            properties:
                              name:
                                description: Name of the Secret or ConfigMap.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              optional:
                                description: Optional lets the step start if the object
                                  is missing.
                                type: boolean
                            required:
                            - name
                            type: object
                          prefix:
                            description: Prefix prefixes each name.
                            maxLength: 63
                            type: string
                          secretRef:
                            description: SecretRef selects a Secret.
                            properties:
                              name:
                                description: Name of the Secret or ConfigMap.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              optional:
                                description: Optional lets the step start if the object
                                  is missing.
                                type: boolean
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of secretRef and configMapRef
                          rule: has(self.secretRef) != has(self.configMapRef)
                      maxItems: 20
                      type: array
                    files:
                      description: Files passes values of up to 1 MiB each as files
                        in the directory $FILES.
                      items:
                        description: File is a value passed as a file.
                        properties:
                          name:
                            description: Name of the file within $FILES.
                            maxLength: 128
                            pattern: ^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$
                            type: string
                          value:
                            description: Value is text, with expressions. An object
                              or array is written as JSON.
                            type: string
                        required:
                        - name
                        - value
                        type: object
                      maxItems: 20
                      type: array
                    form:
                      description: 'Form pauses until a user fills in fields. Output:
                        values, by, timedOut.'
                      properties:
                        fields:
                          description: Fields declares the values. On timeout, each
                            is its default, or null.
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
                          maxItems: 50
                          minItems: 1
                          type: array
                        question:
                          description: Question is shown above the fields, as plain
                            text.
                          maxLength: 4096
                          type: string
                      required:
                      - fields
                      type: object
                    http:
                      description: 'HTTP sends a request from a Job. Output: status,
                        headers, body.'
                      properties:
                        body:
                          description: Body is sent as text, with expressions.
                          type: string
                        caFrom:
                          description: CAFrom holds PEM certificates to trust besides
                            the system's.
                          properties:
                            configMapKeyRef:
                              description: ConfigMapKeyRef selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: SecretKeyRef selects a key of a Secret.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                        expectStatus:
                          description: ExpectStatus lists statuses that count as success
                            besides 2xx.
                          items:
                            format: int32
                            maximum: 599
                            minimum: 100
                            type: integer
                          maxItems: 50
                          type: array
                        headers:
                          description: Headers of the request.
                          items:
                            description: Header is a header of a request.
                            properties:
                              name:
                                description: Name of the header.
                                maxLength: 256
                                pattern: ^[-!#$%&'*+.^_|~0-9A-Za-z]+$
                                type: string
                              prefix:
                                description: Prefix prefixes the value, such as "Bearer
                                  ".
                                maxLength: 256
                                type: string
                              value:
                                description: Value is text, with expressions.
                                type: string
                              valueFrom:
                                description: ValueFrom reads the value from a Secret
                                  or ConfigMap. A Secret's value is masked.
                                properties:
                                  configMapKeyRef:
                                    description: ConfigMapKeyRef selects a key of
                                      a ConfigMap.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: SecretKeyRef selects a key of a Secret.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of secretKeyRef and configMapKeyRef
                                  rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set value or valueFrom, not both
                              rule: '!(has(self.value) && has(self.valueFrom))'
                          maxItems: 50
                          type: array
                        json:
                          description: 'JSON is sent as application/json: any value,
                            with expressions in its strings.'
                          x-kubernetes-preserve-unknown-fields: true
                        method:
                          description: Method is GET by default, or POST if there
                            is a body.
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          - OPTIONS
                          type: string
                        query:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Query adds URL-encoded query parameters. Values
                            take expressions, and a list repeats its parameter.
                          type: object
                        url:
                          description: URL is an http or https URL, with expressions.
                          maxLength: 8192
                          minLength: 1
                          type: string
                        urlFrom:
                          description: URLFrom reads the URL from a Secret or ConfigMap.
                            A Secret's value is masked.
                          properties:
                            configMapKeyRef:
                              description: ConfigMapKeyRef selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: SecretKeyRef selects a key of a Secret.
                              properties:
                                key:
                                  description: Key within it.
                                  maxLength: 253
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  type: string
                                name:
                                  description: Name of the Secret or ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  description: Optional lets the step start when the
                                    key is missing.
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of secretKeyRef and configMapKeyRef
                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                      - message: set body or json, not both
                        rule: '!(has(self.body) && has(dyn(self).json))'
                    if:
                      description: If is a condition; when it is false the step is
                        Skipped.
                      maxLength: 4096
                      type: string
                    image:
                      description: Image replaces the default image of a bash or python
                        step. It needs that interpreter.
                      maxLength: 1024
                      type: string
                    loop:
                      description: Loop runs steps for each item of a list, or until
                        a condition is true. Its output is the list of results.
                      properties:
                        batchSize:
                          description: BatchSize groups iterations into batches that
                            run sequentially. With pause, the default is parallelism.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        forEach:
                          description: ForEach is a list, or an expression that returns
                            one. The steps read item and index.
                          x-kubernetes-preserve-unknown-fields: true
                        max:
                          description: Max is the iteration limit of an until loop;
                            the loop fails if until is never true.
                          format: int32
                          maximum: 20000
                          minimum: 1
                          type: integer
                        maxFailures:
                          description: MaxFailures is how many iterations may fail
                            without failing the loop. The default is 0.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        parallelism:
                          description: Parallelism is how many iterations run at once,
                            as a sliding window. The default is 1.
                          format: int32
                          maximum: 500
                          minimum: 1
                          type: integer
                        pause:
                          description: Pause is the time between batches, or between
                            the iterations of an until loop. It holds no slot. At
                            most 14d.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be at most 14d
                            rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                              || (self.contains(''d'') ? int(self.split(''d'')[0])
                              * 86400 + (self.endsWith(''d'') ? 0 : duration(self.split(''d'')[1]).getSeconds())
                              : duration(self).getSeconds()) <= 14 * 86400'
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        steps:
                          description: Steps are the body. For a loop within a loop,
                            call another workflow.
                          items:
                            description: 'BodyStep is a step that is allowed in a
                              loop: any kind except loop.'
                            properties:
                              ask:
                                description: 'Ask pauses for a user''s answer. Output:
                                  answer, by, timedOut.'
                                properties:
                                  answers:
                                    description: Answers lists the choices; without
                                      it any text is an answer. Quote "yes" and "no",
                                      which YAML reads as booleans.
                                    items:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    maxItems: 20
                                    type: array
                                  continueOn:
                                    description: 'ContinueOn makes the step an approval:
                                      any other answer, or a timeout, ends the run
                                      as Cancelled/Declined.'
                                    items:
                                      maxLength: 128
                                      minLength: 1
                                      type: string
                                    maxItems: 20
                                    minItems: 1
                                    type: array
                                  default:
                                    description: Default is the answer on timeout.
                                    maxLength: 128
                                    type: string
                                  question:
                                    description: Question is shown as plain text.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - question
                                type: object
                              bash:
                                description: Bash runs a script as a Job, with -eo
                                  pipefail. Pass values in env or files; what it writes
                                  to $OUTPUT is its output.
                                maxLength: 60000
                                type: string
                              call:
                                description: Call runs another Workflow of this namespace.
                                  Its output is that run's output.
                                properties:
                                  inputs:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Inputs are passed to it, with expressions
                                      in their strings.
                                    type: object
                                  workflow:
                                    description: Workflow is its name. It takes no
                                      expression.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                required:
                                - workflow
                                type: object
                              container:
                                description: Container runs an image as a Job.
                                properties:
                                  args:
                                    description: Args replaces the image's arguments.
                                      $(NAME) is not expanded.
                                    items:
                                      type: string
                                    maxItems: 200
                                    type: array
                                  command:
                                    description: Command replaces the image's entrypoint.
                                      $(NAME) is not expanded.
                                    items:
                                      type: string
                                    maxItems: 200
                                    type: array
                                  image:
                                    description: Image to run.
                                    maxLength: 1024
                                    minLength: 1
                                    type: string
                                  workingDir:
                                    description: WorkingDir replaces the image's working
                                      directory.
                                    maxLength: 1024
                                    type: string
                                required:
                                - image
                                type: object
                              continueOnError:
                                description: ContinueOnError lets the run continue
                                  when this step fails or times out. Its output is
                                  then null.
                                type: boolean
                              env:
                                description: Env sets environment variables, overriding
                                  those of spec.pod.
                                items:
                                  description: EnvVar is an environment variable.
                                  properties:
                                    name:
                                      description: 'Name of the variable: printable
                                        ASCII characters other than "=".'
                                      maxLength: 253
                                      pattern: ^[ -<>-~]+$
                                      type: string
                                    value:
                                      description: 'Value is text, with expressions.
                                        It is passed verbatim: $(NAME) is not expanded.'
                                      type: string
                                    valueFrom:
                                      description: ValueFrom reads the value from
                                        a Secret or ConfigMap.
                                      properties:
                                        configMapKeyRef:
                                          description: ConfigMapKeyRef selects a key
                                            of a ConfigMap.
                                          properties:
                                            key:
                                              description: Key within it.
                                              maxLength: 253
                                              pattern: ^[-._a-zA-Z0-9]+$
                                              type: string
                                            name:
                                              description: Name of the Secret or ConfigMap.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                            optional:
                                              description: Optional lets the step
                                                start when the key is missing.
                                              type: boolean
                                          required:
                                          - key
                                          - name
                                          type: object
                                        secretKeyRef:
                                          description: SecretKeyRef selects a key
                                            of a Secret.
                                          properties:
                                            key:
                                              description: Key within it.
                                              maxLength: 253
                                              pattern: ^[-._a-zA-Z0-9]+$
                                              type: string
                                            name:
                                              description: Name of the Secret or ConfigMap.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                            optional:
                                              description: Optional lets the step
                                                start when the key is missing.
                                              type: boolean
                                          required:
                                          - key
                                          - name
                                          type: object
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set exactly one of secretKeyRef and
                                          configMapKeyRef
                                        rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set value or valueFrom, not both
                                    rule: '!(has(self.value) && has(self.valueFrom))'
                                maxItems: 100
                                type: array
                              envFrom:
                                description: EnvFrom sets a variable for each key
                                  of a Secret or ConfigMap.
                                items:
                                  description: EnvFrom sets a variable for each key
                                    of a Secret or ConfigMap.
                                  properties:
                                    configMapRef:
                                      description: ConfigMapRef selects a ConfigMap.
                                      properties:
                                        name:
                                          description: Name of the Secret or ConfigMap.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                        optional:
                                          description: Optional lets the step start
                                            if the object is missing.
                                          type: boolean
                                      required:
                                      - name
                                      type: object
                                    prefix:
                                      description: Prefix prefixes each name.
                                      maxLength: 63
                                      type: string
                                    secretRef:
                                      description: SecretRef selects a Secret.
                                      properties:
                                        name:
                                          description: Name of the Secret or ConfigMap.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                          type: string
                                        optional:
                                          description: Optional lets the step start
                                            if the object is missing.
                                          type: boolean
                                      required:
                                      - name
                                      type: object
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set exactly one of secretRef and configMapRef
                                    rule: has(self.secretRef) != has(self.configMapRef)
                                maxItems: 20
                                type: array
                              files:
                                description: Files passes values of up to 1 MiB each
                                  as files in the directory $FILES.
                                items:
                                  description: File is a value passed as a file.
                                  properties:
                                    name:
                                      description: Name of the file within $FILES.
                                      maxLength: 128
                                      pattern: ^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$
                                      type: string
                                    value:
                                      description: Value is text, with expressions.
                                        An object or array is written as JSON.
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                maxItems: 20
                                type: array
                              form:
                                description: 'Form pauses until a user fills in fields.
                                  Output: values, by, timedOut.'
                                properties:
                                  fields:
                                    description: Fields declares the values. On timeout,
                                      each is its default, or null.
                                    items:
                                      description: Parameter declares an input of
                                        a Workflow or a field of a form.
                                      properties:
                                        default:
                                          description: Default is used when no value
                                            is given. Without it, the value is null.
                                          x-kubernetes-preserve-unknown-fields: true
                                        description:
                                          description: Description tells users what
                                            to enter.
                                          maxLength: 1024
                                          type: string
                                        enum:
                                          description: Enum lists the values that
                                            are allowed.
                                          items:
                                            x-kubernetes-preserve-unknown-fields: true
                                          maxItems: 200
                                          type: array
                                        name:
                                          description: 'Name is how expressions refer
                                            to the value: letters, digits, _ and -.'
                                          maxLength: 63
                                          pattern: ^[A-Za-z_][A-Za-z0-9_-]*$
                                          type: string
                                        pattern:
                                          description: Pattern is a regular expression
                                            (RE2) that the whole of a String must
                                            match.
                                          maxLength: 1024
                                          type: string
                                        required:
                                          description: Required rejects a missing
                                            value, unless there is a default.
                                          type: boolean
                                        type:
                                          description: Type is String (the default),
                                            Number, Boolean, Object or Array. A value
                                            is never converted.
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
                                    maxItems: 50
                                    minItems: 1
                                    type: array
                                  question:
                                    description: Question is shown above the fields,
                                      as plain text.
                                    maxLength: 4096
                                    type: string
                                required:
                                - fields
                                type: object
                              http:
                                description: 'HTTP sends a request from a Job. Output:
                                  status, headers, body.'
                                properties:
                                  body:
                                    description: Body is sent as text, with expressions.
                                    type: string
                                  caFrom:
                                    description: CAFrom holds PEM certificates to
                                      trust besides the system's.
                                    properties:
                                      configMapKeyRef:
                                        description: ConfigMapKeyRef selects a key
                                          of a ConfigMap.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                      secretKeyRef:
                                        description: SecretKeyRef selects a key of
                                          a Secret.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                    type: object
                                    x-kubernetes-validations:
                                    - message: set exactly one of secretKeyRef and
                                        configMapKeyRef
                                      rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                  expectStatus:
                                    description: ExpectStatus lists statuses that
                                      count as success besides 2xx.
                                    items:
                                      format: int32
                                      maximum: 599
                                      minimum: 100
                                      type: integer
                                    maxItems: 50
                                    type: array
                                  headers:
                                    description: Headers of the request.
                                    items:
                                      description: Header is a header of a request.
                                      properties:
                                        name:
                                          description: Name of the header.
                                          maxLength: 256
                                          pattern: ^[-!#$%&'*+.^_|~0-9A-Za-z]+$
                                          type: string
                                        prefix:
                                          description: Prefix prefixes the value,
                                            such as "Bearer ".
                                          maxLength: 256
                                          type: string
                                        value:
                                          description: Value is text, with expressions.
                                          type: string
                                        valueFrom:
                                          description: ValueFrom reads the value from
                                            a Secret or ConfigMap. A Secret's value
                                            is masked.
                                          properties:
                                            configMapKeyRef:
                                              description: ConfigMapKeyRef selects
                                                a key of a ConfigMap.
                                              properties:
                                                key:
                                                  description: Key within it.
                                                  maxLength: 253
                                                  pattern: ^[-._a-zA-Z0-9]+$
                                                  type: string
                                                name:
                                                  description: Name of the Secret
                                                    or ConfigMap.
                                                  maxLength: 253
                                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                  type: string
                                                optional:
                                                  description: Optional lets the step
                                                    start when the key is missing.
                                                  type: boolean
                                              required:
                                              - key
                                              - name
                                              type: object
                                            secretKeyRef:
                                              description: SecretKeyRef selects a
                                                key of a Secret.
                                              properties:
                                                key:
                                                  description: Key within it.
                                                  maxLength: 253
                                                  pattern: ^[-._a-zA-Z0-9]+$
                                                  type: string
                                                name:
                                                  description: Name of the Secret
                                                    or ConfigMap.
                                                  maxLength: 253
                                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                  type: string
                                                optional:
                                                  description: Optional lets the step
                                                    start when the key is missing.
                                                  type: boolean
                                              required:
                                              - key
                                              - name
                                              type: object
                                          type: object
                                          x-kubernetes-validations:
                                          - message: set exactly one of secretKeyRef
                                              and configMapKeyRef
                                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set value or valueFrom, not both
                                        rule: '!(has(self.value) && has(self.valueFrom))'
                                    maxItems: 50
                                    type: array
                                  json:
                                    description: 'JSON is sent as application/json:
                                      any value, with expressions in its strings.'
                                    x-kubernetes-preserve-unknown-fields: true
                                  method:
                                    description: Method is GET by default, or POST
                                      if there is a body.
                                    enum:
                                    - GET
                                    - HEAD
                                    - POST
                                    - PUT
                                    - PATCH
                                    - DELETE
                                    - OPTIONS
                                    type: string
                                  query:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Query adds URL-encoded query parameters.
                                      Values take expressions, and a list repeats
                                      its parameter.
                                    type: object
                                  url:
                                    description: URL is an http or https URL, with
                                      expressions.
                                    maxLength: 8192
                                    minLength: 1
                                    type: string
                                  urlFrom:
                                    description: URLFrom reads the URL from a Secret
                                      or ConfigMap. A Secret's value is masked.
                                    properties:
                                      configMapKeyRef:
                                        description: ConfigMapKeyRef selects a key
                                          of a ConfigMap.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                      secretKeyRef:
                                        description: SecretKeyRef selects a key of
                                          a Secret.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                    type: object
                                    x-kubernetes-validations:
                                    - message: set exactly one of secretKeyRef and
                                        configMapKeyRef
                                      rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of url and urlFrom
                                  rule: has(self.url) != has(self.urlFrom)
                                - message: set body or json, not both
                                  rule: '!(has(self.body) && has(dyn(self).json))'
                              if:
                                description: If is a condition; when it is false the
                                  step is Skipped.
                                maxLength: 4096
                                type: string
                              image:
                                description: Image replaces the default image of a
                                  bash or python step. It needs that interpreter.
                                maxLength: 1024
                                type: string
                              mock:
                                description: Mock is the output that a Preview records
                                  instead of running the step.
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name identifies the step in status, needs
                                  and expressions.
                                maxLength: 63
                                type: string
                                x-kubernetes-validations:
                                - message: must be ASCII letters, digits, - and _,
                                    from a letter to a letter or digit
                                  rule: self.matches('^[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?$')
                              needs:
                                description: Needs names the steps that must finish
                                  first. The default is all earlier steps; [] means
                                  none.
                                items:
                                  maxLength: 63
                                  type: string
                                maxItems: 200
                                type: array
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                description: NodeSelector adds to that of spec.pod.
                                type: object
                              notify:
                                description: Notify sends the link at which an ask
                                  or form can be answered. If it fails, the step fails.
                                properties:
                                  bash:
                                    description: Bash runs a script, which reads the
                                      link from $SLUICE_LINK.
                                    maxLength: 60000
                                    type: string
                                  env:
                                    description: Env sets environment variables, overriding
                                      those of spec.pod.
                                    items:
                                      description: EnvVar is an environment variable.
                                      properties:
                                        name:
                                          description: 'Name of the variable: printable
                                            ASCII characters other than "=".'
                                          maxLength: 253
                                          pattern: ^[ -<>-~]+$
                                          type: string
                                        value:
                                          description: 'Value is text, with expressions.
                                            It is passed verbatim: $(NAME) is not
                                            expanded.'
                                          type: string
                                        valueFrom:
                                          description: ValueFrom reads the value from
                                            a Secret or ConfigMap.
                                          properties:
                                            configMapKeyRef:
                                              description: ConfigMapKeyRef selects
                                                a key of a ConfigMap.
                                              properties:
                                                key:
                                                  description: Key within it.
                                                  maxLength: 253
                                                  pattern: ^[-._a-zA-Z0-9]+$
                                                  type: string
                                                name:
                                                  description: Name of the Secret
                                                    or ConfigMap.
                                                  maxLength: 253
                                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                  type: string
                                                optional:
                                                  description: Optional lets the step
                                                    start when the key is missing.
                                                  type: boolean
                                              required:
                                              - key
                                              - name
                                              type: object
                                            secretKeyRef:
                                              description: SecretKeyRef selects a
                                                key of a Secret.
                                              properties:
                                                key:
                                                  description: Key within it.
                                                  maxLength: 253
                                                  pattern: ^[-._a-zA-Z0-9]+$
                                                  type: string
                                                name:
                                                  description: Name of the Secret
                                                    or ConfigMap.
                                                  maxLength: 253
                                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                  type: string
                                                optional:
                                                  description: Optional lets the step
                                                    start when the key is missing.
                                                  type: boolean
                                              required:
                                              - key
                                              - name
                                              type: object
                                          type: object
                                          x-kubernetes-validations:
                                          - message: set exactly one of secretKeyRef
                                              and configMapKeyRef
                                            rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set value or valueFrom, not both
                                        rule: '!(has(self.value) && has(self.valueFrom))'
                                    maxItems: 100
                                    type: array
                                  envFrom:
                                    description: EnvFrom sets a variable for each
                                      key of a Secret or ConfigMap.
                                    items:
                                      description: EnvFrom sets a variable for each
                                        key of a Secret or ConfigMap.
                                      properties:
                                        configMapRef:
                                          description: ConfigMapRef selects a ConfigMap.
                                          properties:
                                            name:
                                              description: Name of the Secret or ConfigMap.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                            optional:
                                              description: Optional lets the step
                                                start if the object is missing.
                                              type: boolean
                                          required:
                                          - name
                                          type: object
                                        prefix:
                                          description: Prefix prefixes each name.
                                          maxLength: 63
                                          type: string
                                        secretRef:
                                          description: SecretRef selects a Secret.
                                          properties:
                                            name:
                                              description: Name of the Secret or ConfigMap.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                              type: string
                                            optional:
                                              description: Optional lets the step
                                                start if the object is missing.
                                              type: boolean
                                          required:
                                          - name
                                          type: object
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set exactly one of secretRef and
                                          configMapRef
                                        rule: has(self.secretRef) != has(self.configMapRef)
                                    maxItems: 20
                                    type: array
                                  files:
                                    description: Files passes values of up to 1 MiB
                                      each as files in the directory $FILES.
                                    items:
                                      description: File is a value passed as a file.
                                      properties:
                                        name:
                                          description: Name of the file within $FILES.
                                          maxLength: 128
                                          pattern: ^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$
                                          type: string
                                        value:
                                          description: Value is text, with expressions.
                                            An object or array is written as JSON.
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    maxItems: 20
                                    type: array
                                  http:
                                    description: HTTP sends a request, with ${{ link
                                      }} wherever the link belongs.
                                    properties:
                                      body:
                                        description: Body is sent as text, with expressions.
                                        type: string
                                      caFrom:
                                        description: CAFrom holds PEM certificates
                                          to trust besides the system's.
                                        properties:
                                          configMapKeyRef:
                                            description: ConfigMapKeyRef selects a
                                              key of a ConfigMap.
                                            properties:
                                              key:
                                                description: Key within it.
                                                maxLength: 253
                                                pattern: ^[-._a-zA-Z0-9]+$
                                                type: string
                                              name:
                                                description: Name of the Secret or
                                                  ConfigMap.
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                              optional:
                                                description: Optional lets the step
                                                  start when the key is missing.
                                                type: boolean
                                            required:
                                            - key
                                            - name
                                            type: object
                                          secretKeyRef:
                                            description: SecretKeyRef selects a key
                                              of a Secret.
                                            properties:
                                              key:
                                                description: Key within it.
                                                maxLength: 253
                                                pattern: ^[-._a-zA-Z0-9]+$
                                                type: string
                                              name:
                                                description: Name of the Secret or
                                                  ConfigMap.
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                              optional:
                                                description: Optional lets the step
                                                  start when the key is missing.
                                                type: boolean
                                            required:
                                            - key
                                            - name
                                            type: object
                                        type: object
                                        x-kubernetes-validations:
                                        - message: set exactly one of secretKeyRef
                                            and configMapKeyRef
                                          rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                      expectStatus:
                                        description: ExpectStatus lists statuses that
                                          count as success besides 2xx.
                                        items:
                                          format: int32
                                          maximum: 599
                                          minimum: 100
                                          type: integer
                                        maxItems: 50
                                        type: array
                                      headers:
                                        description: Headers of the request.
                                        items:
                                          description: Header is a header of a request.
                                          properties:
                                            name:
                                              description: Name of the header.
                                              maxLength: 256
                                              pattern: ^[-!#$%&'*+.^_|~0-9A-Za-z]+$
                                              type: string
                                            prefix:
                                              description: Prefix prefixes the value,
                                                such as "Bearer ".
                                              maxLength: 256
                                              type: string
                                            value:
                                              description: Value is text, with expressions.
                                              type: string
                                            valueFrom:
                                              description: ValueFrom reads the value
                                                from a Secret or ConfigMap. A Secret's
                                                value is masked.
                                              properties:
                                                configMapKeyRef:
                                                  description: ConfigMapKeyRef selects
                                                    a key of a ConfigMap.
                                                  properties:
                                                    key:
                                                      description: Key within it.
                                                      maxLength: 253
                                                      pattern: ^[-._a-zA-Z0-9]+$
                                                      type: string
                                                    name:
                                                      description: Name of the Secret
                                                        or ConfigMap.
                                                      maxLength: 253
                                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                      type: string
                                                    optional:
                                                      description: Optional lets the
                                                        step start when the key is
                                                        missing.
                                                      type: boolean
                                                  required:
                                                  - key
                                                  - name
                                                  type: object
                                                secretKeyRef:
                                                  description: SecretKeyRef selects
                                                    a key of a Secret.
                                                  properties:
                                                    key:
                                                      description: Key within it.
                                                      maxLength: 253
                                                      pattern: ^[-._a-zA-Z0-9]+$
                                                      type: string
                                                    name:
                                                      description: Name of the Secret
                                                        or ConfigMap.
                                                      maxLength: 253
                                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                      type: string
                                                    optional:
                                                      description: Optional lets the
                                                        step start when the key is
                                                        missing.
                                                      type: boolean
                                                  required:
                                                  - key
                                                  - name
                                                  type: object
                                              type: object
                                              x-kubernetes-validations:
                                              - message: set exactly one of secretKeyRef
                                                  and configMapKeyRef
                                                rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                          required:
                                          - name
                                          type: object
                                          x-kubernetes-validations:
                                          - message: set value or valueFrom, not both
                                            rule: '!(has(self.value) && has(self.valueFrom))'
                                        maxItems: 50
                                        type: array
                                      json:
                                        description: 'JSON is sent as application/json:
                                          any value, with expressions in its strings.'
                                        x-kubernetes-preserve-unknown-fields: true
                                      method:
                                        description: Method is GET by default, or
                                          POST if there is a body.
                                        enum:
                                        - GET
                                        - HEAD
                                        - POST
                                        - PUT
                                        - PATCH
                                        - DELETE
                                        - OPTIONS
                                        type: string
                                      query:
                                        additionalProperties:
                                          x-kubernetes-preserve-unknown-fields: true
                                        description: Query adds URL-encoded query
                                          parameters. Values take expressions, and
                                          a list repeats its parameter.
                                        type: object
                                      url:
                                        description: URL is an http or https URL,
                                          with expressions.
                                        maxLength: 8192
                                        minLength: 1
                                        type: string
                                      urlFrom:
                                        description: URLFrom reads the URL from a
                                          Secret or ConfigMap. A Secret's value is
                                          masked.
                                        properties:
                                          configMapKeyRef:
                                            description: ConfigMapKeyRef selects a
                                              key of a ConfigMap.
                                            properties:
                                              key:
                                                description: Key within it.
                                                maxLength: 253
                                                pattern: ^[-._a-zA-Z0-9]+$
                                                type: string
                                              name:
                                                description: Name of the Secret or
                                                  ConfigMap.
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                              optional:
                                                description: Optional lets the step
                                                  start when the key is missing.
                                                type: boolean
                                            required:
                                            - key
                                            - name
                                            type: object
                                          secretKeyRef:
                                            description: SecretKeyRef selects a key
                                              of a Secret.
                                            properties:
                                              key:
                                                description: Key within it.
                                                maxLength: 253
                                                pattern: ^[-._a-zA-Z0-9]+$
                                                type: string
                                              name:
                                                description: Name of the Secret or
                                                  ConfigMap.
                                                maxLength: 253
                                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                                type: string
                                              optional:
                                                description: Optional lets the step
                                                  start when the key is missing.
                                                type: boolean
                                            required:
                                            - key
                                            - name
                                            type: object
                                        type: object
                                        x-kubernetes-validations:
                                        - message: set exactly one of secretKeyRef
                                            and configMapKeyRef
                                          rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                    type: object
                                    x-kubernetes-validations:
                                    - message: set exactly one of url and urlFrom
                                      rule: has(self.url) != has(self.urlFrom)
                                    - message: set body or json, not both
                                      rule: '!(has(self.body) && has(dyn(self).json))'
                                  image:
                                    description: Image replaces the default image
                                      of a bash or python step. It needs that interpreter.
                                    maxLength: 1024
                                    type: string
                                  nodeSelector:
                                    additionalProperties:
                                      type: string
                                    description: NodeSelector adds to that of spec.pod.
                                    type: object
                                  recordLog:
                                    description: RecordLog keeps the last 2 KiB of
                                      the log in status. The default is true.
                                    type: boolean
                                  resources:
                                    description: Resources replaces those of spec.pod.
                                    properties:
                                      limits:
                                        additionalProperties:
                                          x-kubernetes-preserve-unknown-fields: true
                                        description: Limits is the container's maximum
                                          usage.
                                        type: object
                                      requests:
                                        additionalProperties:
                                          x-kubernetes-preserve-unknown-fields: true
                                        description: Requests is what the scheduler
                                          reserves.
                                        type: object
                                    type: object
                                  retry:
                                    description: Retry repeats the step after a failure
                                      or a timeout. The default is one attempt.
                                    properties:
                                      attempts:
                                        description: Attempts is the maximum attempt
                                          count, including the first.
                                        format: int32
                                        maximum: 100
                                        minimum: 1
                                        type: integer
                                      backoff:
                                        description: Backoff is the delay before the
                                          second attempt. The default is 5s. A delay
                                          over 60s releases the slot.
                                        maxLength: 24
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be whole numbers with the
                                            units d, h, m and s, largest first, such
                                            as 90s, 1h30m or 14d
                                          rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                      factor:
                                        description: Factor multiplies the delay after
                                          each attempt. The default is 2.
                                        maximum: 100
                                        minimum: 1
                                        type: number
                                      if:
                                        description: If is a condition over failure
                                          (attempt, reason, message, exitCode, output);
                                          when false, the step is not retried.
                                        maxLength: 4096
                                        type: string
                                      maxBackoff:
                                        description: MaxBackoff caps the delay. The
                                          default is 10m, or backoff if that is longer.
                                        maxLength: 24
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be whole numbers with the
                                            units d, h, m and s, largest first, such
                                            as 90s, 1h30m or 14d
                                          rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                    required:
                                    - attempts
                                    type: object
                                  serviceAccountName:
                                    description: ServiceAccountName gives the pod
                                      that account's API token. Without one it has
                                      none.
                                    maxLength: 253
                                    type: string
                                  startTimeout:
                                    description: StartTimeout bounds scheduling and
                                      image pull. The default is 10m.
                                    maxLength: 24
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be whole numbers with the units
                                        d, h, m and s, largest first, such as 90s,
                                        1h30m or 14d
                                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                  timeout:
                                    description: Timeout bounds each attempt. The
                                      default is 60s.
                                    maxLength: 24
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be whole numbers with the units
                                        d, h, m and s, largest first, such as 90s,
                                        1h30m or 14d
                                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                  volumeMounts:
                                    description: VolumeMounts mounts volumes of spec.pod.
                                    items:
                                      description: VolumeMount mounts a volume of
                                        spec.pod.
                                      properties:
                                        mountPath:
                                          description: MountPath is the path in the
                                            container.
                                          maxLength: 1024
                                          type: string
                                        name:
                                          description: Name of the volume.
                                          maxLength: 63
                                          type: string
                                        readOnly:
                                          description: ReadOnly forbids writing.
                                          type: boolean
                                        subPath:
                                          description: SubPath mounts one path within
                                            the volume.
                                          maxLength: 1024
                                          type: string
                                      required:
                                      - mountPath
                                      - name
                                      type: object
                                    maxItems: 20
                                    type: array
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of http and bash
                                  rule: has(self.http) != has(self.bash)
                              print:
                                description: Print records its text as its output.
                                maxLength: 65536
                                type: string
                              python:
                                description: Python runs a script as a Job. Pass values
                                  in env or files; what it writes to $OUTPUT is its
                                  output.
                                maxLength: 60000
                                type: string
                              recordLog:
                                description: RecordLog keeps the last 2 KiB of the
                                  log in status. The default is true.
                                type: boolean
                              resources:
                                description: Resources replaces those of spec.pod.
                                properties:
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Limits is the container's maximum
                                      usage.
                                    type: object
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Requests is what the scheduler reserves.
                                    type: object
                                type: object
                              responders:
                                description: Responders limits who may answer an ask
                                  or form. By default, whoever may create a Response
                                  or has the link.
                                properties:
                                  groups:
                                    description: Groups are Kubernetes groups. An
                                      expression may return a name or a list of names.
                                    items:
                                      maxLength: 256
                                      type: string
                                    maxItems: 100
                                    type: array
                                  link:
                                    description: Link also lets anyone answer who
                                      has the link that notify sends.
                                    type: boolean
                                  users:
                                    description: Users are Kubernetes user names.
                                      An expression may return a name or a list of
                                      names.
                                    items:
                                      maxLength: 256
                                      type: string
                                    maxItems: 100
                                    type: array
                                type: object
                                x-kubernetes-validations:
                                - message: 'nobody could answer: name users or groups,
                                    or set link'
                                  rule: (has(self.users) && size(self.users) > 0)
                                    || (has(self.groups) && size(self.groups) > 0)
                                    || (has(self.link) && self.link)
                              retry:
                                description: Retry repeats the step after a failure
                                  or a timeout. The default is one attempt.
                                properties:
                                  attempts:
                                    description: Attempts is the maximum attempt count,
                                      including the first.
                                    format: int32
                                    maximum: 100
                                    minimum: 1
                                    type: integer
                                  backoff:
                                    description: Backoff is the delay before the second
                                      attempt. The default is 5s. A delay over 60s
                                      releases the slot.
                                    maxLength: 24
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be whole numbers with the units
                                        d, h, m and s, largest first, such as 90s,
                                        1h30m or 14d
                                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                  factor:
                                    description: Factor multiplies the delay after
                                      each attempt. The default is 2.
                                    maximum: 100
                                    minimum: 1
                                    type: number
                                  if:
                                    description: If is a condition over failure (attempt,
                                      reason, message, exitCode, output); when false,
                                      the step is not retried.
                                    maxLength: 4096
                                    type: string
                                  maxBackoff:
                                    description: MaxBackoff caps the delay. The default
                                      is 10m, or backoff if that is longer.
                                    maxLength: 24
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be whole numbers with the units
                                        d, h, m and s, largest first, such as 90s,
                                        1h30m or 14d
                                      rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                                required:
                                - attempts
                                type: object
                              sensitive:
                                description: Sensitive masks the step's output in
                                  status, logs and messages. Later steps read it unmasked.
                                type: boolean
                              serviceAccountName:
                                description: ServiceAccountName gives the pod that
                                  account's API token. Without one it has none.
                                maxLength: 253
                                type: string
                              set:
                                description: Set records any value as its output.
                                x-kubernetes-preserve-unknown-fields: true
                              sideEffects:
                                description: |-
                                  SideEffects says whether the step changes anything, in which case a Preview skips it.
                                  By default container, bash, python, call, and http other than GET and HEAD do.
                                type: boolean
                              startTimeout:
                                description: StartTimeout bounds scheduling and image
                                  pull. The default is 10m.
                                maxLength: 24
                                type: string
                                x-kubernetes-validations:
                                - message: must be whole numbers with the units d,
                                    h, m and s, largest first, such as 90s, 1h30m
                                    or 14d
                                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                              stop:
                                description: Stop ends the run early.
                                properties:
                                  message:
                                    description: Message is the reason.
                                    maxLength: 1024
                                    type: string
                                  result:
                                    description: Result is Succeeded (the default)
                                      or Failed.
                                    enum:
                                    - Succeeded
                                    - Failed
                                    type: string
                                type: object
                              timeout:
                                description: |-
                                  Timeout bounds each attempt, from its container's start: 60s by default, at most the workflow's timeout.
                                  For ask and form it bounds the pause: 14d by default and at most.
                                maxLength: 24
                                type: string
                                x-kubernetes-validations:
                                - message: must be from 1s to 14d
                                  rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                                    || !self.matches(''^(0+[dhms])+$'') && (self.contains(''d'')
                                    ? int(self.split(''d'')[0]) * 86400 + (self.endsWith(''d'')
                                    ? 0 : duration(self.split(''d'')[1]).getSeconds())
                                    : duration(self).getSeconds()) <= 14 * 86400'
                                - message: must be whole numbers with the units d,
                                    h, m and s, largest first, such as 90s, 1h30m
                                    or 14d
                                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                              volumeMounts:
                                description: VolumeMounts mounts volumes of spec.pod.
                                items:
                                  description: VolumeMount mounts a volume of spec.pod.
                                  properties:
                                    mountPath:
                                      description: MountPath is the path in the container.
                                      maxLength: 1024
                                      type: string
                                    name:
                                      description: Name of the volume.
                                      maxLength: 63
                                      type: string
                                    readOnly:
                                      description: ReadOnly forbids writing.
                                      type: boolean
                                    subPath:
                                      description: SubPath mounts one path within
                                        the volume.
                                      maxLength: 1024
                                      type: string
                                  required:
                                  - mountPath
                                  - name
                                  type: object
                                maxItems: 20
                                type: array
                              wait:
                                description: Wait is a delay. Over 60s, the run releases
                                  its slot and suspends its timeout.
                                properties:
                                  duration:
                                    description: Duration is how long to wait, such
                                      as 5m, or an expression that returns that.
                                    maxLength: 256
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be whole numbers with the units
                                        d, h, m and s, largest first, such as 90s,
                                        1h30m or 14d
                                      rule: self.contains('${{') || self.matches('^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?$')
                                        && self != ''
                                    - message: must be at most 14d
                                      rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                                        || (self.contains(''d'') ? int(self.split(''d'')[0])
                                        * 86400 + (self.endsWith(''d'') ? 0 : duration(self.split(''d'')[1]).getSeconds())
                                        : duration(self).getSeconds()) <= 14 * 86400'
                                  until:
                                    description: Until is a time such as 2030-01-31T09:00:00Z,
                                      or an expression that returns one. A past time
                                      ends the wait immediately.
                                    maxLength: 1024
                                    minLength: 1
                                    type: string
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of duration and until
                                  rule: has(self.duration) != has(self.until)
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - messageExpression: '''step %s needs one action: set
                                exactly one of container, bash, python, http, print,
                                set, stop, wait, ask, form and call''.format([self.name])'
                              rule: '[has(self.container), has(self.bash), has(self.python),
                                has(self.http), has(self.print), has(dyn(self).set),
                                has(self.stop), has(self.wait), has(self.ask), has(self.form),
                                has(self.call)].exists_one(k, k)'
                            - message: notify and responders are for ask and form
                                steps
                              rule: has(self.ask) || has(self.form) || !(has(self.notify)
                                || has(self.responders))
                            - message: wait, ask and form take no retry; a notify
                                takes its own
                              rule: '!(has(self.wait) || has(self.ask) || has(self.form))
                                || !has(self.retry)'
                            - message: 'wait and call take no timeout: set wait.duration,
                                or the called Workflow''s timeout'
                              rule: '!(has(self.wait) || has(self.call)) || !has(self.timeout)'
                            - message: 'an ask with continueOn is an approval and
                                never continues on error: remove continueOnError'
                              rule: '!(has(self.ask) && has(self.ask.continueOn) &&
                                has(self.continueOnError) && self.continueOnError)'
                            - message: startTimeout, env, envFrom, files, resources,
                                volumeMounts, serviceAccountName, nodeSelector and
                                recordLog are for container, bash, python and http
                                steps; a notify takes its own
                              rule: has(self.container) || has(self.bash) || has(self.python)
                                || has(self.http) || !(has(self.startTimeout) || has(self.env)
                                || has(self.envFrom) || has(self.files) || has(self.resources)
                                || has(self.volumeMounts) || has(self.serviceAccountName)
                                || has(self.nodeSelector) || has(self.recordLog))
                            - message: image is for bash and python steps; a container
                                step sets container.image
                              rule: '!has(self.image) || has(self.bash) || has(self.python)'
                            - message: 'print, set and stop take no timeout or retry:
                                they run at once, in the operator'
                              rule: '!(has(self.print) || has(dyn(self).set) || has(self.stop))
                                || !(has(self.timeout) || has(self.retry))'
                          maxItems: 30
                          minItems: 1
                          type: array
                          x-kubernetes-validations:
                          - messageExpression: '''two steps are named %s: step names
                              must be unique''.format([self.filter(a, !self.exists_one(b,
                              a.name == b.name))[0].name])'
                            rule: self.all(a, self.exists_one(b, a.name == b.name))
                        until:
                          description: Until is a condition, checked after each iteration.
                            It may read that iteration's steps.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - steps
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of forEach and until
                        rule: has(dyn(self).forEach) != has(self.until)
                      - message: until requires max, the iteration limit; forEach
                          does not allow max
                        rule: has(self.until) == has(self.max)
                      - message: 'until runs one iteration at a time: remove parallelism
                          and batchSize'
                        rule: '!has(self.until) || !(has(self.parallelism) || has(self.batchSize))'
                    mock:
                      description: Mock is the output that a Preview records instead
                        of running the step.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: Name identifies the step in status, needs and expressions.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be ASCII letters, digits, - and _, from a letter
                          to a letter or digit
                        rule: self.matches('^[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?$')
                    needs:
                      description: Needs names the steps that must finish first. The
                        default is all earlier steps; [] means none.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 200
                      type: array
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: NodeSelector adds to that of spec.pod.
                      type: object
                    notify:
                      description: Notify sends the link at which an ask or form can
                        be answered. If it fails, the step fails.
                      properties:
                        bash:
                          description: Bash runs a script, which reads the link from
                            $SLUICE_LINK.
                          maxLength: 60000
                          type: string
                        env:
                          description: Env sets environment variables, overriding
                            those of spec.pod.
                          items:
                            description: EnvVar is an environment variable.
                            properties:
                              name:
                                description: 'Name of the variable: printable ASCII
                                  characters other than "=".'
                                maxLength: 253
                                pattern: ^[ -<>-~]+$
                                type: string
                              value:
                                description: 'Value is text, with expressions. It
                                  is passed verbatim: $(NAME) is not expanded.'
                                type: string
                              valueFrom:
                                description: ValueFrom reads the value from a Secret
                                  or ConfigMap.
                                properties:
                                  configMapKeyRef:
                                    description: ConfigMapKeyRef selects a key of
                                      a ConfigMap.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: SecretKeyRef selects a key of a Secret.
                                    properties:
                                      key:
                                        description: Key within it.
                                        maxLength: 253
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        type: string
                                      name:
                                        description: Name of the Secret or ConfigMap.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        description: Optional lets the step start
                                          when the key is missing.
                                        type: boolean
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set exactly one of secretKeyRef and configMapKeyRef
                                  rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set value or valueFrom, not both
                              rule: '!(has(self.value) && has(self.valueFrom))'
                          maxItems: 100
                          type: array
                        envFrom:
                          description: EnvFrom sets a variable for each key of a Secret
                            or ConfigMap.
                          items:
                            description: EnvFrom sets a variable for each key of a
                              Secret or ConfigMap.
                            properties:
                              configMapRef:
                                description: ConfigMapRef selects a ConfigMap.
                                properties:
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start if the
                                      object is missing.
                                    type: boolean
                                required:
                                - name
                                type: object
                              prefix:
                                description: Prefix prefixes each name.
                                maxLength: 63
                                type: string
                              secretRef:
                                description: SecretRef selects a Secret.
                                properties:
                                  name:
                                    description: Name of the Secret or ConfigMap.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    description: Optional lets the step start if the
                                      object is missing.
                                    type: boolean
                                required:
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of secretRef and configMapRef
                              rule: has(self.secretRef) != has(self.configMapRef)
                          maxItems: 20
                          type: array
                        files:
                          description: Files passes values of up to 1 MiB each as
                            files in the directory $FILES.
                          items:
                            description: File is a value passed as a file.
                            properties:
                              name:
                                description: Name of the file within $FILES.
                                maxLength: 128
                                pattern: ^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$
                                type: string
                              value:
                                description: Value is text, with expressions. An object
                                  or array is written as JSON.
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 20
                          type: array
                        http:
                          description: HTTP sends a request, with ${{ link }} wherever
                            the link belongs.
                          properties:
                            body:
                              description: Body is sent as text, with expressions.
                              type: string
                            caFrom:
                              description: CAFrom holds PEM certificates to trust
                                besides the system's.
                              properties:
                                configMapKeyRef:
                                  description: ConfigMapKeyRef selects a key of a
                                    ConfigMap.
                                  properties:
                                    key:
                                      description: Key within it.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name of the Secret or ConfigMap.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                    optional:
                                      description: Optional lets the step start when
                                        the key is missing.
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                secretKeyRef:
                                  description: SecretKeyRef selects a key of a Secret.
                                  properties:
                                    key:
                                      description: Key within it.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name of the Secret or ConfigMap.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                    optional:
                                      description: Optional lets the step start when
                                        the key is missing.
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of secretKeyRef and configMapKeyRef
                                rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                            expectStatus:
                              description: ExpectStatus lists statuses that count
                                as success besides 2xx.
                              items:
                                format: int32
                                maximum: 599
                                minimum: 100
                                type: integer
                              maxItems: 50
                              type: array
                            headers:
                              description: Headers of the request.
                              items:
                                description: Header is a header of a request.
                                properties:
                                  name:
                                    description: Name of the header.
                                    maxLength: 256
                                    pattern: ^[-!#$%&'*+.^_|~0-9A-Za-z]+$
                                    type: string
                                  prefix:
                                    description: Prefix prefixes the value, such as
                                      "Bearer ".
                                    maxLength: 256
                                    type: string
                                  value:
                                    description: Value is text, with expressions.
                                    type: string
                                  valueFrom:
                                    description: ValueFrom reads the value from a
                                      Secret or ConfigMap. A Secret's value is masked.
                                    properties:
                                      configMapKeyRef:
                                        description: ConfigMapKeyRef selects a key
                                          of a ConfigMap.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                      secretKeyRef:
                                        description: SecretKeyRef selects a key of
                                          a Secret.
                                        properties:
                                          key:
                                            description: Key within it.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: Name of the Secret or ConfigMap.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                            type: string
                                          optional:
                                            description: Optional lets the step start
                                              when the key is missing.
                                            type: boolean
                                        required:
                                        - key
                                        - name
                                        type: object
                                    type: object
                                    x-kubernetes-validations:
                                    - message: set exactly one of secretKeyRef and
                                        configMapKeyRef
                                      rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: set value or valueFrom, not both
                                  rule: '!(has(self.value) && has(self.valueFrom))'
                              maxItems: 50
                              type: array
                            json:
                              description: 'JSON is sent as application/json: any
                                value, with expressions in its strings.'
                              x-kubernetes-preserve-unknown-fields: true
                            method:
                              description: Method is GET by default, or POST if there
                                is a body.
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              - OPTIONS
                              type: string
                            query:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Query adds URL-encoded query parameters.
                                Values take expressions, and a list repeats its parameter.
                              type: object
                            url:
                              description: URL is an http or https URL, with expressions.
                              maxLength: 8192
                              minLength: 1
                              type: string
                            urlFrom:
                              description: URLFrom reads the URL from a Secret or
                                ConfigMap. A Secret's value is masked.
                              properties:
                                configMapKeyRef:
                                  description: ConfigMapKeyRef selects a key of a
                                    ConfigMap.
                                  properties:
                                    key:
                                      description: Key within it.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name of the Secret or ConfigMap.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                    optional:
                                      description: Optional lets the step start when
                                        the key is missing.
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                secretKeyRef:
                                  description: SecretKeyRef selects a key of a Secret.
                                  properties:
                                    key:
                                      description: Key within it.
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      type: string
                                    name:
                                      description: Name of the Secret or ConfigMap.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      type: string
                                    optional:
                                      description: Optional lets the step start when
                                        the key is missing.
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of secretKeyRef and configMapKeyRef
                                rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of url and urlFrom
                            rule: has(self.url) != has(self.urlFrom)
                          - message: set body or json, not both
                            rule: '!(has(self.body) && has(dyn(self).json))'
                        image:
                          description: Image replaces the default image of a bash
                            or python step. It needs that interpreter.
                          maxLength: 1024
                          type: string
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: NodeSelector adds to that of spec.pod.
                          type: object
                        recordLog:
                          description: RecordLog keeps the last 2 KiB of the log in
                            status. The default is true.
                          type: boolean
                        resources:
                          description: Resources replaces those of spec.pod.
                          properties:
                            limits:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Limits is the container's maximum usage.
                              type: object
                            requests:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Requests is what the scheduler reserves.
                              type: object
                          type: object
                        retry:
                          description: Retry repeats the step after a failure or a
                            timeout. The default is one attempt.
                          properties:
                            attempts:
                              description: Attempts is the maximum attempt count,
                                including the first.
                              format: int32
                              maximum: 100
                              minimum: 1
                              type: integer
                            backoff:
                              description: Backoff is the delay before the second
                                attempt. The default is 5s. A delay over 60s releases
                                the slot.
                              maxLength: 24
                              type: string
                              x-kubernetes-validations:
                              - message: must be whole numbers with the units d, h,
                                  m and s, largest first, such as 90s, 1h30m or 14d
                                rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                            factor:
                              description: Factor multiplies the delay after each
                                attempt. The default is 2.
                              maximum: 100
                              minimum: 1
                              type: number
                            if:
                              description: If is a condition over failure (attempt,
                                reason, message, exitCode, output); when false, the
                                step is not retried.
                              maxLength: 4096
                              type: string
                            maxBackoff:
                              description: MaxBackoff caps the delay. The default
                                is 10m, or backoff if that is longer.
                              maxLength: 24
                              type: string
                              x-kubernetes-validations:
                              - message: must be whole numbers with the units d, h,
                                  m and s, largest first, such as 90s, 1h30m or 14d
                                rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                          required:
                          - attempts
                          type: object
                        serviceAccountName:
                          description: ServiceAccountName gives the pod that account's
                            API token. Without one it has none.
                          maxLength: 253
                          type: string
                        startTimeout:
                          description: StartTimeout bounds scheduling and image pull.
                            The default is 10m.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        timeout:
                          description: Timeout bounds each attempt. The default is
                            60s.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        volumeMounts:
                          description: VolumeMounts mounts volumes of spec.pod.
                          items:
                            description: VolumeMount mounts a volume of spec.pod.
                            properties:
                              mountPath:
                                description: MountPath is the path in the container.
                                maxLength: 1024
                                type: string
                              name:
                                description: Name of the volume.
                                maxLength: 63
                                type: string
                              readOnly:
                                description: ReadOnly forbids writing.
                                type: boolean
                              subPath:
                                description: SubPath mounts one path within the volume.
                                maxLength: 1024
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          maxItems: 20
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of http and bash
                        rule: has(self.http) != has(self.bash)
                    print:
                      description: Print records its text as its output.
                      maxLength: 65536
                      type: string
                    python:
                      description: Python runs a script as a Job. Pass values in env
                        or files; what it writes to $OUTPUT is its output.
                      maxLength: 60000
                      type: string
                    recordLog:
                      description: RecordLog keeps the last 2 KiB of the log in status.
                        The default is true.
                      type: boolean
                    resources:
                      description: Resources replaces those of spec.pod.
                      properties:
                        limits:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Limits is the container's maximum usage.
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: Requests is what the scheduler reserves.
                          type: object
                      type: object
                    responders:
                      description: Responders limits who may answer an ask or form.
                        By default, whoever may create a Response or has the link.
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
                          description: Link also lets anyone answer who has the link
                            that notify sends.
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
                      x-kubernetes-validations:
                      - message: 'nobody could answer: name users or groups, or set
                          link'
                        rule: (has(self.users) && size(self.users) > 0) || (has(self.groups)
                          && size(self.groups) > 0) || (has(self.link) && self.link)
                    retry:
                      description: Retry repeats the step after a failure or a timeout.
                        The default is one attempt.
                      properties:
                        attempts:
                          description: Attempts is the maximum attempt count, including
                            the first.
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        backoff:
                          description: Backoff is the delay before the second attempt.
                            The default is 5s. A delay over 60s releases the slot.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        factor:
                          description: Factor multiplies the delay after each attempt.
                            The default is 2.
                          maximum: 100
                          minimum: 1
                          type: number
                        if:
                          description: If is a condition over failure (attempt, reason,
                            message, exitCode, output); when false, the step is not
                            retried.
                          maxLength: 4096
                          type: string
                        maxBackoff:
                          description: MaxBackoff caps the delay. The default is 10m,
                            or backoff if that is longer.
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                      required:
                      - attempts
                      type: object
                    sensitive:
                      description: Sensitive masks the step's output in status, logs
                        and messages. Later steps read it unmasked.
                      type: boolean
                    serviceAccountName:
                      description: ServiceAccountName gives the pod that account's
                        API token. Without one it has none.
                      maxLength: 253
                      type: string
                    set:
                      description: Set records any value as its output.
                      x-kubernetes-preserve-unknown-fields: true
                    sideEffects:
                      description: |-
                        SideEffects says whether the step changes anything, in which case a Preview skips it.
                        By default container, bash, python, call, and http other than GET and HEAD do.
                      type: boolean
                    startTimeout:
                      description: StartTimeout bounds scheduling and image pull.
                        The default is 10m.
                      maxLength: 24
                      type: string
                      x-kubernetes-validations:
                      - message: must be whole numbers with the units d, h, m and
                          s, largest first, such as 90s, 1h30m or 14d
                        rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    stop:
                      description: Stop ends the run early.
                      properties:
                        message:
                          description: Message is the reason.
                          maxLength: 1024
                          type: string
                        result:
                          description: Result is Succeeded (the default) or Failed.
                          enum:
                          - Succeeded
                          - Failed
                          type: string
                      type: object
                    timeout:
                      description: |-
                        Timeout bounds each attempt, from its container's start: 60s by default, at most the workflow's timeout.
                        For ask and form it bounds the pause: 14d by default and at most.
                      maxLength: 24
                      type: string
                      x-kubernetes-validations:
                      - message: must be from 1s to 14d
                        rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'') ||
                          !self.matches(''^(0+[dhms])+$'') && (self.contains(''d'')
                          ? int(self.split(''d'')[0]) * 86400 + (self.endsWith(''d'')
                          ? 0 : duration(self.split(''d'')[1]).getSeconds()) : duration(self).getSeconds())
                          <= 14 * 86400'
                      - message: must be whole numbers with the units d, h, m and
                          s, largest first, such as 90s, 1h30m or 14d
                        rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                    volumeMounts:
                      description: VolumeMounts mounts volumes of spec.pod.
                      items:
                        description: VolumeMount mounts a volume of spec.pod.
                        properties:
                          mountPath:
                            description: MountPath is the path in the container.
                            maxLength: 1024
                            type: string
                          name:
                            description: Name of the volume.
                            maxLength: 63
                            type: string
                          readOnly:
                            description: ReadOnly forbids writing.
                            type: boolean
                          subPath:
                            description: SubPath mounts one path within the volume.
                            maxLength: 1024
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      maxItems: 20
                      type: array
                    wait:
                      description: Wait is a delay. Over 60s, the run releases its
                        slot and suspends its timeout.
                      properties:
                        duration:
                          description: Duration is how long to wait, such as 5m, or
                            an expression that returns that.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: self.contains('${{') || self.matches('^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?$')
                              && self != ''
                          - message: must be at most 14d
                            rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                              || (self.contains(''d'') ? int(self.split(''d'')[0])
                              * 86400 + (self.endsWith(''d'') ? 0 : duration(self.split(''d'')[1]).getSeconds())
                              : duration(self).getSeconds()) <= 14 * 86400'
                        until:
                          description: Until is a time such as 2030-01-31T09:00:00Z,
                            or an expression that returns one. A past time ends the
                            wait immediately.
                          maxLength: 1024
                          minLength: 1
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of duration and until
                        rule: has(self.duration) != has(self.until)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - messageExpression: '''step %s needs one action: set exactly one
                      of container, bash, python, http, print, set, stop, wait, ask,
                      form, call and loop''.format([self.name])'
                    rule: '[has(self.container), has(self.bash), has(self.python),
                      has(self.http), has(self.print), has(dyn(self).set), has(self.stop),
                      has(self.wait), has(self.ask), has(self.form), has(self.call),
                      has(self.loop)].exists_one(k, k)'
                  - message: 'a loop takes no timeout or retry: set them on its steps'
                    rule: '!has(self.loop) || !(has(self.timeout) || has(self.retry))'
                  - message: notify and responders are for ask and form steps
                    rule: has(self.ask) || has(self.form) || !(has(self.notify) ||
                      has(self.responders))
                  - message: wait, ask and form take no retry; a notify takes its
                      own
                    rule: '!(has(self.wait) || has(self.ask) || has(self.form)) ||
                      !has(self.retry)'
                  - message: 'wait and call take no timeout: set wait.duration, or
                      the called Workflow''s timeout'
                    rule: '!(has(self.wait) || has(self.call)) || !has(self.timeout)'
                  - message: 'an ask with continueOn is an approval and never continues
                      on error: remove continueOnError'
                    rule: '!(has(self.ask) && has(self.ask.continueOn) && has(self.continueOnError)
                      && self.continueOnError)'
                  - message: startTimeout, env, envFrom, files, resources, volumeMounts,
                      serviceAccountName, nodeSelector and recordLog are for container,
                      bash, python and http steps; a notify takes its own
                    rule: has(self.container) || has(self.bash) || has(self.python)
                      || has(self.http) || !(has(self.startTimeout) || has(self.env)
                      || has(self.envFrom) || has(self.files) || has(self.resources)
                      || has(self.volumeMounts) || has(self.serviceAccountName) ||
                      has(self.nodeSelector) || has(self.recordLog))
                  - message: image is for bash and python steps; a container step
                      sets container.image
                    rule: '!has(self.image) || has(self.bash) || has(self.python)'
                  - message: 'print, set and stop take no timeout or retry: they run
                      at once, in the operator'
                    rule: '!(has(self.print) || has(dyn(self).set) || has(self.stop))
                      || !(has(self.timeout) || has(self.retry))'
                maxItems: 200
                minItems: 1
                type: array
                x-kubernetes-validations:
                - messageExpression: '''two steps are named %s: step names must be
                    unique''.format([self.filter(a, !self.exists_one(b, a.name ==
                    b.name))[0].name])'
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
              suspend:
                description: Suspend stops the triggers from starting runs. Existing
                  runs continue, and others may still be created.
                type: boolean
              timeout:
                default: 2h
                description: |-
                  Timeout bounds the time that a run spends Running; queueing and pauses do not count. From 1s to 12h.
                  On expiry the run fails immediately, but a running step continues until its own timeout.
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be from 1s to 12h; it counts running time only, so
                    pauses and queueing need no allowance
                  rule: '!self.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'') || !self.contains(''d'')
                    && duration(self) >= duration(''1s'') && duration(self) <= duration(''12h'')'
                - message: must be whole numbers with the units d, h, m and s, largest
                    first, such as 90s, 1h30m or 14d
                  rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
              triggers:
                description: Triggers start runs on a schedule, or when a webhook
                  is delivered.
                items:
                  description: 'Trigger starts runs automatically: on a schedule,
                    or when a webhook is delivered.'
                  properties:
                    cron:
                      description: |-
                        Cron starts a run at each tick of a schedule, unless a run of the workflow, other than one for the same tick,
                        is still active.
                      properties:
                        schedule:
                          description: 'Schedule uses CronJob syntax: "0 2 * * *",
                            "@daily" or "@every 90s". It also accepts 7 for Sunday,
                            L, W and #.'
                          maxLength: 256
                          minLength: 1
                          type: string
                        schedules:
                          description: Schedules lists several. A time that matches
                            more than one is one tick.
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 20
                          minItems: 1
                          type: array
                        startingDeadline:
                          description: 'StartingDeadline is how late the latest tick
                            may still start after an outage: 10s to 30d. The default
                            is 1h.'
                          maxLength: 24
                          type: string
                          x-kubernetes-validations:
                          - message: must be whole numbers with the units d, h, m
                              and s, largest first, such as 90s, 1h30m or 14d
                            rule: size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
                        timeZone:
                          description: TimeZone is a name such as Europe/Paris. The
                            default is UTC.
                          maxLength: 64
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of schedule and schedules
                        rule: has(self.schedule) != has(self.schedules)
                    if:
                      description: |-
                        If starts a run only when this expression is true. It reads event for a webhook, and execution.scheduledTime
                        for cron.
                      maxLength: 4096
                      type: string
                    inputs:
                      description: Inputs gives values for the Workflow's inputs.
                        Their strings may hold expressions, with the same variables
                        as if.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: 'Name is part of a webhook''s path, and labels
                        the runs: lower-case letters, digits and -.'
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    webhook:
                      description: Webhook starts a run for each delivery to the gateway,
                        at /hooks/NAMESPACE/WORKFLOW/TRIGGER.
                      properties:
                        deliveryID:
                          description: 'DeliveryID replaces the provider''s ID, by
                            which duplicates are dropped: ${{ event.body.id }}, for
                            example.'
                          maxLength: 1024
                          type: string
                        includeResolved:
                          description: |-
                            IncludeResolved keeps resolved alerts in event.body.alerts, so that they start runs too. It is only for the
                            provider Alertmanager, which by default forwards only firing alerts.
                          type: boolean
                        provider:
                          description: |-
                            Provider is GitHub, GitLab, Stripe, Slack, Shopify, StandardWebhooks, Alertmanager, or Token for
                            Authorization: Bearer.
                          enum:
                          - GitHub
                          - GitLab
                          - Stripe
                          - Slack
                          - Shopify
                          - StandardWebhooks
                          - Alertmanager
                          - Token
                          type: string
                        rateLimit:
                          description: |-
                            RateLimit is how many runs a minute this trigger may start, on each gateway replica. The triggers of a workflow
                            that do not set it share 1800.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        secretRef:
                          description: SecretRef holds the secret that the sender
                            signs with, or its token. Authentication is mandatory.
                          properties:
                            key:
                              description: Key within it. White space around the value
                                is ignored.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name of the Secret.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        whileSuspended:
                          description: |-
                            WhileSuspended applies while spec.suspend is true. Reject, the default, returns 503 so that the sender retries, but
                            some senders disable a webhook that keeps failing. Drop returns 200 and discards the delivery.
                          enum:
                          - Reject
                          - Drop
                          type: string
                      required:
                      - provider
                      - secretRef
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - messageExpression: '''trigger %s must have exactly one of cron
                      and webhook''.format([self.name])'
                    rule: has(self.cron) != has(self.webhook)
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              version:
                description: Version labels this definition. An Execution that names
                  a version waits until the Workflow has it.
                maxLength: 128
                type: string
              workspace:
                description: Workspace gives each run a volume that its steps share,
                  at $WORKSPACE.
                properties:
                  accessMode:
                    description: AccessMode is ReadWriteOnce (the default), which
                      keeps parallel steps on one node, or ReadWriteMany.
                    enum:
                    - ReadWriteOnce
                    - ReadWriteMany
                    type: string
                  retain:
                    description: |-
                      Retain keeps the claim until the Execution is deleted, whatever the result. Otherwise only the claim of a run with
                      a failure or a cancel is kept for a retry, as long as failed Jobs.
                    type: boolean
                  size:
                    description: Size is a quantity. The default is 1Gi.
                    maxLength: 32
                    type: string
                  storageClassName:
                    description: StorageClassName is the cluster's default class if
                      unset.
                    maxLength: 253
                    type: string
                type: object
            required:
            - steps
            type: object
            x-kubernetes-validations:
            - fieldPath: .steps
              messageExpression: '''step %s has a longer timeout than the workflow,
                which has %s: lower it, or raise spec.timeout''.format([self.steps.filter(s,
                has(s.timeout) && !has(s.ask) && !has(s.form) && s.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (s.timeout.contains(''d'') || duration(s.timeout) > duration(self.timeout)))[0].name,
                self.timeout])'
              rule: '!self.timeout.matches(''^([0-9]+[hms])+$'') || !self.steps.exists(s,
                has(s.timeout) && !has(s.ask) && !has(s.form) && s.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (s.timeout.contains(''d'') || duration(s.timeout) > duration(self.timeout)))'
            - fieldPath: .steps
              messageExpression: '''a step in the loop %s has a longer timeout than
                the workflow, which has %s: lower it, or raise spec.timeout''.format([self.steps.filter(s,
                has(s.__loop__) && s.__loop__.steps.exists(b, has(b.timeout) && !has(b.ask)
                && !has(b.form) && b.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (b.timeout.contains(''d'') || duration(b.timeout) > duration(self.timeout))))[0].name,
                self.timeout])'
              rule: '!self.timeout.matches(''^([0-9]+[hms])+$'') || !self.steps.exists(s,
                has(s.__loop__) && s.__loop__.steps.exists(b, has(b.timeout) && !has(b.ask)
                && !has(b.form) && b.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (b.timeout.contains(''d'') || duration(b.timeout) > duration(self.timeout))))'
            - fieldPath: .finally
              messageExpression: '''step %s has a longer timeout than the workflow,
                which has %s: lower it, or raise spec.timeout''.format([self.finally.filter(s,
                has(s.timeout) && s.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (s.timeout.contains(''d'') || duration(s.timeout) > duration(self.timeout)))[0].name,
                self.timeout])'
              rule: '!self.timeout.matches(''^([0-9]+[hms])+$'') || !has(self.finally)
                || !self.finally.exists(s, has(s.timeout) && s.timeout.matches(''^[0-9]+[dhms]([0-9]+[hms])*$'')
                && (s.timeout.contains(''d'') || duration(s.timeout) > duration(self.timeout)))'
            - fieldPath: .triggers
              message: 'an on-demand Workflow has no triggers, since their runs must
                queue: remove triggers or onDemand'
              rule: '!self.?onDemand.orValue(false) || !has(self.triggers) || size(self.triggers)
                == 0'
          status:
            default: {}
            description: Status says whether the definition is valid, and when it
              last ran and will next.
            properties:
              conditions:
                description: Conditions holds Ready, and Stalled while the definition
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
              lastRun:
                description: LastRun is the newest run, excluding Previews and Rejected
                  runs. It may lag by a few seconds.
                properties:
                  execution:
                    description: Execution is its name.
                    type: string
                  phase:
                    description: Phase is its current or terminal phase.
                    type: string
                  sequence:
                    description: Sequence orders runs within one second.
                    format: int64
                    type: integer
                  time:
                    description: Time is when it was created; for lastSuccess, when
                      it finished.
                    format: date-time
                    type: string
                required:
                - execution
                - phase
                - sequence
                - time
                type: object
              lastSuccess:
                description: LastSuccess is the latest such run that succeeded.
                properties:
                  execution:
                    description: Execution is its name.
                    type: string
                  phase:
                    description: Phase is its current or terminal phase.
                    type: string
                  sequence:
                    description: Sequence orders runs within one second.
                    format: int64
                    type: integer
                  time:
                    description: Time is when it was created; for lastSuccess, when
                      it finished.
                    format: date-time
                    type: string
                required:
                - execution
                - phase
                - sequence
                - time
                type: object
              nextRunTime:
                description: NextRunTime is the next tick of any schedule.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              triggers:
                description: Triggers lists each webhook's path, and each schedule's
                  next and latest tick.
                items:
                  description: TriggerStatus is the observed state of a trigger.
                  properties:
                    lastTick:
                      description: LastTick is the outcome of the latest tick.
                      properties:
                        execution:
                          description: Execution names the run that it started, or
                            the one that blocked it.
                          type: string
                        message:
                          description: Message says why no run started.
                          type: string
                        outcome:
                          description: Outcome is Started, Skipped (a run was active),
                            Missed (too late), Filtered (by if) or Failed.
                          type: string
                        time:
                          description: Time is the scheduled time.
                          format: date-time
                          type: string
                      required:
                      - outcome
                      - time
                      type: object
                    missed:
                      description: Missed counts the ticks that passed while no run
                        could be started.
                      format: int64
                      type: integer
                    name:
                      description: Name of the trigger.
                      type: string
                    nextTime:
                      description: NextTime is the next tick. There is none while
                        the Workflow is suspended or invalid.
                      format: date-time
                      type: string
                    path:
                      description: Path is where the gateway receives a webhook's
                        deliveries.
                      type: string
                    schedule:
                      description: Schedule is the schedule and zone that nextTime
                        comes from.
                      type: string
                    skipped:
                      description: Skipped counts the ticks at which a run of the
                        workflow was still active.
                      format: int64
                      type: integer
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
