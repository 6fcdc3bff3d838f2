# expect: spec.steps[0].env[0]
# expect: set value or valueFrom, not both
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: env-value-and-source
spec:
  steps:
    - name: build
      env:
        - name: TOKEN
          value: none
          valueFrom: {secretKeyRef: {name: api, key: token}}
      bash: make
