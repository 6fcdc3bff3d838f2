# Reports on the day before, at 02:30 Paris time: once, also on the nights of a daylight saving transition.
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: daily-report
spec:
  inputs:
    - {name: day, required: true, pattern: '\d{4}-\d\d-\d\d'}
  triggers:
    - name: nightly
      cron: {schedule: "30 2 * * *", timeZone: Europe/Paris}
      inputs:
        day: ${{ formatTime(timestamp(execution.scheduledTime) - duration("12h"), "2006-01-02", "Europe/Paris") }}
  steps:
    - name: report
      print: The report for ${{ inputs.day }}
