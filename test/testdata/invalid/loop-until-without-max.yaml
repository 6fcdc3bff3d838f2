# expect: spec.steps[0].loop
# expect: until requires max
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: loop-until-without-max
spec:
  steps:
    - name: rollout
      loop:
        until: index > 2
        steps:
          - name: deploy
            bash: make deploy
