apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  creationTimestamp: "2027-01-02T15:20:33Z"
  generation: 1
  name: rollout-1
  namespace: stored
  resourceVersion: "8464"
  uid: 163cfd9a-df75-4084-ae04-0e66a0b57094
spec:
  inputs:
    env: prod
  trigger: API
  workflowRef:
    name: rollout
status:
  admission:
    sequence: 8292
    series: prod
    sideEffects: true
    state: Idle
  conditions:
  - lastTransitionTime: "2027-01-02T15:20:34Z"
    message: ""
    reason: BetweenBatches
    status: Unknown
    type: Succeeded
  - lastTransitionTime: "2027-01-02T15:20:34Z"
    message: 'Step "each": 150 of 200 iterations done; the next start at 2027-01-03T15:20:35Z'
    reason: BetweenBatches
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2027-01-02T15:20:34Z"
    message: ""
    reason: BetweenBatches
    status: "False"
    type: Finished
  message: 'Step "each": 150 of 200 iterations done; the next start at 2027-01-03T15:20:35Z'
  observedGeneration: 1
  phase: Waiting
  progress: 2/4
  reason: BetweenBatches
  runningTime: 871ms
  startTime: "2027-01-02T15:20:34.148262Z"
  steps:
  - attempts: 1
    completionTime: "2027-01-02T15:20:35.019663Z"
    duration: 871ms
    exitCode: 0
    job: rollout-1-build-4jofpejmz6us
    log: |
      built
    name: build
    output:
      tag: v1
    phase: Succeeded
    startTime: "2027-01-02T15:20:34.148262Z"
  - attempts: 1
    completionTime: "2027-01-02T15:20:35.019663Z"
    duration: 0s
    name: ids
    outputRecord: value-50a1b4001cb00d5b649c737b061fd7a1
    phase: Succeeded
    startTime: "2027-01-02T15:20:35.019663Z"
  - attempts: 1
    loop:
      finishedRecord: iterations-6f04573b49c7f06d89d6ed137fc51ede
      items:
        json: '[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66,67,68,69,70,71,72,73,74,75,76,77,78,79,80,81,82,83,84,85,86,87,88,89,90,91,92,93,94,95,96,97,98,99,100,101,102,103,104,105,106,107,108,109,110,111,112,113,114,115,116,117,118,119,120,121,122,123,124,125,126,127,128,129,130,131,132,133,134,135,136,137,138,139,140,141,142,143,144,145,146,147,148,149,150,151,152,153,154,155,156,157,158,159,160,161,162,163,164,165,166,167,168,169,170,171,172,173,174,175,176,177,178,179,180,181,182,183,184,185,186,187,188,189,190,191,192,193,194,195,196,197,198,199]'
      resumeTime: "2027-01-03T15:20:35.019663Z"
      started: 150
      succeeded: 150
      total: 200
    message: 150 of 200 iterations done; the next start at 2027-01-03T15:20:35Z
    name: each
    phase: Pending
    reason: BetweenBatches
    startTime: "2027-01-02T15:20:35.019663Z"
  - finally: true
    name: report
    phase: NotStarted
  timeline:
  - phase: Running
    since: "2027-01-02T15:20:34.148262Z"
  - phase: Waiting
    since: "2027-01-02T15:20:35.019663Z"
  timeout: 2h
  usage:
    outputBytes: 8244
    stepRuns: 152
  workflowRecord: workflow-a2598558cd92547162f597fe1e765880
