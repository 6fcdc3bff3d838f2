# An empty value keeps the default from install.yaml; docs/install.md lists those defaults.

# The image of the manager, the gateway and http steps.
image:
  repository: ""
  tag: ""
  pullPolicy: ""
imagePullSecrets: []

# The images of bash and python steps that set no image.
stepImages:
  bash: ""
  python: ""

# The external URL of the gateway, such as https://sluice.example.com. Links begin with it.
gatewayURL: ""

# The limits that apply where no quota sets one: namespaceMaxConcurrent, namespaceMaxOnDemand, clusterMaxConcurrent,
# clusterMaxOnDemand, maxQueued and maxParallelSteps.
quotaDefaults: {}

manager:
  replicas: 2
  extraArgs: []
  resources: {}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

gateway:
  replicas: 2
  extraArgs: []
  resources: {}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  service:
    type: ClusterIP
    annotations: {}
