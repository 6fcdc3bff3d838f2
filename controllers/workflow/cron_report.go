package workflow

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/metrics"
)

// reportTicks records metrics and Events for a stored change of a trigger's status.
func (r *reconciler) reportTicks(workflow *api.Workflow, before, after api.TriggerStatus) {
	countTicks := func(outcome api.TickOutcome, n int64) {
		metrics.Ticks.WithLabelValues(workflow.Namespace, workflow.Name, string(outcome)).Add(float64(n))
	}
	// The recorder aggregates Events with the same action, even if their messages differ.
	action := "Tick " + after.Name
	if missed := after.Missed - before.Missed; missed > 0 {
		countTicks(api.TickMissed, missed)
		r.events.Eventf(workflow, nil, corev1.EventTypeWarning, "TickMissed", action,
			"Trigger %q missed %d of its ticks, which passed while no run could be started", after.Name, missed)
	}
	tick, previous := after.LastTick, before.LastTick
	if tick == nil || tick.Outcome == api.TickMissed {
		return
	}
	sameOutcome := previous != nil && previous.Outcome == tick.Outcome
	if sameOutcome && previous.Time.Equal(&tick.Time) {
		return
	}
	countTicks(tick.Outcome, 1)
	tickTime := tick.Time.UTC().Format(time.RFC3339)
	switch {
	// Without this condition, a long pause would record an Event for every tick.
	case tick.Outcome == api.TickSkipped && (!sameOutcome || previous.Execution != tick.Execution):
		r.events.Eventf(workflow, nil, corev1.EventTypeNormal, "TickSkipped", action, "Trigger %q skipped its tick of %s. %s", after.Name, tickTime, tick.Message)
	case tick.Outcome == api.TickFailed:
		r.events.Eventf(workflow, nil, corev1.EventTypeWarning, "TickFailed", action, "Trigger %q started no run for %s: %.200s", after.Name, tickTime, tick.Message)
	}
}

// initializeMetrics starts a workflow's counters at zero, or Prometheus would not see their first increase.
func initializeMetrics(workflow *api.Workflow) {
	if workflow.Status.NextRunTime != nil {
		for _, outcome := range []api.TickOutcome{api.TickSkipped, api.TickMissed, api.TickFailed} {
			metrics.Ticks.WithLabelValues(workflow.Namespace, workflow.Name, string(outcome))
		}
	}
	if success := workflow.Status.LastSuccess; success != nil {
		metrics.LastSuccess.WithLabelValues(workflow.Namespace, workflow.Name).Set(float64(success.Time.Unix()))
	}
}
