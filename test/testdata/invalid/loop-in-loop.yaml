# expect: unknown field "spec.steps[0].loop.steps[0].loop"
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: loop-in-loop
spec:
  steps:
    - name: regions
      loop:
        forEach: [eu, us]
        steps:
          - name: zones
            loop:
              forEach: [a, b]
              steps: [{name: greet, print: hello}]
