# expect: spec.steps[0].loop.steps
# expect: two steps are named deploy
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: duplicate-step-name-in-loop
spec:
  steps:
    - name: rollout
      loop:
        forEach: [eu, us]
        steps:
          - name: deploy
            bash: make deploy
          - name: deploy
            print: done
