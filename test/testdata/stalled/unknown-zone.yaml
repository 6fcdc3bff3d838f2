# expect: Europe/Pariss
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: unknown-zone
spec:
  triggers:
    - name: nightly
      cron: {schedule: "0 2 * * *", timeZone: Europe/Pariss}
  steps: [{name: greet, print: hello}]
