# expect: a step in the loop rollout has a longer timeout than the workflow
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: step-timeout-above-workflow-in-loop
spec:
  timeout: 10m
  steps:
    - name: rollout
      loop:
        forEach: [eu, us]
        steps:
          - name: deploy
            timeout: 11m
            bash: make deploy
