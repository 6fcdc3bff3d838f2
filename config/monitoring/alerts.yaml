# The spec is also a plain Prometheus rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: sluice
spec:
  groups:
    - name: sluice
      rules:
        - alert: SluiceHasNoLeader
          expr: absent(leader_election_master_status{name="sluice"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No Sluice manager is the leader, so no execution is reconciled.
            description: Check the pods and the log of the Deployment sluice-manager.
        - alert: SluiceReconcileErrors
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="sluice"}[10m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.controller }} controller of Sluice keeps failing.
            description: The manager's log names the object and the error.
        - alert: SluiceQueueStalled
          expr: >-
            max by (namespace) (sluice_executions{phase="Pending"}) > 0
            unless on (namespace) max by (namespace) (sluice_executions{phase=~"Running|Waiting"}) > 0
            unless on (namespace) sum by (namespace) (increase(sluice_executions_finished_total[1h])) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Executions are queued in {{ $labels.namespace }} and none runs.
            description: The message of a Pending execution names the quota or the Workflow that it waits for.
        - alert: SluiceQueueNearlyFull
          expr: sluice_quota_used{limit="maxQueued"} > 0.8 * sluice_quota_limit{limit="maxQueued"}
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The queue of {{ $labels.namespace }}{{ $labels.cluster_quota }} is over 80% full.
            description: Beyond maxQueued, new runs are Rejected. Raise maxConcurrent or maxQueued, or start fewer runs.
        - alert: SluiceExecutionsFailing
          expr: >-
            sum by (namespace) (increase(sluice_executions_finished_total{result="Failed"}[1h])) >= 5
            and sum by (namespace) (rate(sluice_executions_finished_total{result="Failed"}[1h]))
            > 0.5 * sum by (namespace) (rate(sluice_executions_finished_total[1h]))
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Most executions in {{ $labels.namespace }} fail.
            description: List them with kubectl get executions --field-selector status.phase=Failed -o wide.
        - alert: SluiceStepsStartSlowly
          expr: histogram_quantile(0.9, sum by (le) (rate(sluice_step_start_delay_seconds_bucket[15m]))) > 120
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The 90th percentile of step start delay exceeds two minutes.
            description: Check for unschedulable pods, slow image pulls, or a kube-controller-manager at its rate limit.
        - alert: SluiceTicksLost
          # A new leader counts the ticks of an outage before its first scrape, and increase() ignores the first sample.
          expr: >-
            sum by (namespace, workflow, outcome) (increase(sluice_cron_ticks_total{outcome=~"Missed|Failed"}[1h]) > 0
            or (sluice_cron_ticks_total{outcome=~"Missed|Failed"} unless sluice_cron_ticks_total offset 1h)) > 0
          labels: {severity: warning}
          annotations:
            summary: A schedule of {{ $labels.namespace }}/{{ $labels.workflow }} started no run ({{ $labels.outcome }}).
            description: The Workflow's status.triggers gives the cause.
        - alert: SluiceDeliveriesRefused
          expr: sum by (outcome) (rate(sluice_webhook_deliveries_total{outcome=~"RateLimited|QueueFull|Misconfigured|Unavailable"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The gateway rejects webhook deliveries ({{ $labels.outcome }}).
            description: A sender that does not retry loses them. The gateway's response and log give the cause.
        - alert: SluiceHistoryOverBudget
          expr: max by (namespace) (sluice_history_bytes) > 2 * scalar(max(sluice_history_budget_bytes))
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The history of {{ $labels.namespace }} uses twice its budget.
            description: Executions that users named are never pruned. Delete them, or give new ones a spec.ttl.
        - alert: SluiceSweepFails
          expr: sum(increase(sluice_sweeps_total{result="Failed"}[1h])) > 3
          labels: {severity: warning}
          annotations:
            summary: The sweep keeps failing, so orphaned objects may accumulate.
            description: The manager's log has the error.
        - alert: SluiceSweepRepairs
          # The time series does not exist before the first repair.
          expr: >-
            sum by (finding) (increase(sluice_sweep_repairs_total[1h]) > 0
            or (sluice_sweep_repairs_total unless sluice_sweep_repairs_total offset 1h)) > 0
          labels: {severity: info}
          annotations:
            summary: The sweep repaired a lost or orphaned object ({{ $labels.finding }}).
            description: Another client deletes Records or orphans Sluice's objects. The manager's log names each one.
