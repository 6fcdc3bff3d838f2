# A script, and a step that reads its output.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: hello
spec:
  inputs:
    - {name: who, default: world}
  steps:
    - name: greet
      env: [{name: WHO, value: "${{ inputs.who }}"}]
      bash: |
        sleep 2
        echo "Hello, $WHO" | tee "$OUTPUT"
    - name: report
      print: "The greeting was: ${{ steps.greet.output }}"
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: hello-1
spec:
  workflowRef: {name: hello}
  inputs: {who: Sluice}
