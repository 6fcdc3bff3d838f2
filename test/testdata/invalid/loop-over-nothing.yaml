# expect: spec.steps[0].loop
# expect: set exactly one of forEach and until
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: loop-over-nothing
spec:
  steps:
    - name: rollout
      loop:
        steps:
          - name: deploy
            bash: make deploy
