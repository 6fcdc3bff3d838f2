package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// The metrics of history pruning and of the sweep.
var (
	HistoryBytes = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "sluice_history_bytes",
		Help: "Approximate size in etcd of a namespace's finished Executions and its Records.",
	}, []string{"namespace"})

	HistoryBudget = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "sluice_history_budget_bytes",
		Help: "Maximum size of a namespace's prunable history.",
	})

	Pruned = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_history_pruned_total",
		Help: "Executions pruned, by cause: Limit, TTL or Budget.",
	}, []string{"cause"})

	repairs = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_sweep_repairs_total",
		Help: "Orphans deleted and lost Records restored. Zero in normal operation.",
	}, []string{"finding"})

	Sweeps = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_sweeps_total",
		Help: "Sweeps, by result: Succeeded or Failed.",
	}, []string{"result"})
)

// Finding is a kind of inconsistency that does not occur in normal operation.
type Finding string

// The values of the finding label of sluice_sweep_repairs_total.
const (
	LostRecord     Finding = "LostRecord"
	OrphanRecord   Finding = "OrphanRecord"
	OrphanJobs     Finding = "OrphanJobs"
	OrphanResponse Finding = "OrphanResponse"
	OrphanClaim    Finding = "OrphanClaim"
)

// ReportRepair counts and logs the repair of object.
func ReportRepair(ctx context.Context, finding Finding, object types.NamespacedName) {
	repairs.WithLabelValues(string(finding)).Inc()
	log.FromContext(ctx).Info("Repaired", "finding", finding, "object", object.String())
}
