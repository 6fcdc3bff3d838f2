# expect: spec.steps[0].loop.pause
# expect: must be at most 14d
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: loop-pause-15d
spec:
  steps:
    - name: rollout
      loop:
        forEach: [eu, us]
        pause: 15d
        steps:
          - name: deploy
            bash: make deploy
