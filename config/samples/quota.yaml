# Five runs and two slots: three of the runs wait in the queue.
apiVersion: sluice.dev/v1alpha1
kind: ExecutionQuota
metadata:
  name: default
spec:
  maxConcurrent: 2
---
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: nap
spec:
  steps:
    - name: doze
      bash: sleep 3
    - name: wake
      print: Rested
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: nap-1}
spec: {workflowRef: {name: nap}}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: nap-2}
spec: {workflowRef: {name: nap}}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: nap-3}
spec: {workflowRef: {name: nap}}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: nap-4}
spec: {workflowRef: {name: nap}}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {name: nap-5}
spec: {workflowRef: {name: nap}}
