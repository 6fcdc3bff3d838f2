# A step that is stopped at its timeout. The run fails, and the end of the step's log is kept in its status.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: slow
spec:
  steps:
    - name: download
      timeout: 3s
      bash: |
        for part in {1..60}; do
          echo "Fetched part $part of 60"
          sleep 1
        done
    - name: unpack
      print: This step never starts
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: slow-1
spec:
  workflowRef: {name: slow}
