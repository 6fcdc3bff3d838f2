// Package metrics defines Sluice's Prometheus metrics, in controller-runtime's registry.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	// Deliveries has no label from the request, because unauthenticated clients control its values.
	Deliveries = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_webhook_deliveries_total",
		Help: "Webhook deliveries, by outcome.",
	}, []string{"outcome"})

	// Ticks has time series only for Workflows that exist.
	Ticks = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_cron_ticks_total",
		Help: "Ticks of cron triggers, by outcome: Started, Skipped, Missed, Filtered or Failed.",
	}, []string{"namespace", "workflow", "outcome"})

	// LastSuccess has time series only for Workflows that exist.
	LastSuccess = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "sluice_workflow_last_success_timestamp_seconds",
		Help: "When a run of the workflow last succeeded, as a Unix time.",
	}, []string{"namespace", "workflow"})
)

// DeleteWorkflowMetrics deletes the time series of a deleted Workflow.
func DeleteWorkflowMetrics(namespace, workflow string) {
	Ticks.DeletePartialMatch(prometheus.Labels{"namespace": namespace, "workflow": workflow})
	LastSuccess.DeleteLabelValues(namespace, workflow)
}
