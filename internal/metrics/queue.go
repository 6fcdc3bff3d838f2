package metrics

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

var (
	executions = prometheus.NewDesc("sluice_executions",
		"Unfinished executions: Pending in the queue, Running with a slot, or Waiting in a pause.", []string{"namespace", "phase"}, nil)

	quotaLabels = []string{"namespace", "cluster_quota", "limit"}
	quotaUsed   = prometheus.NewDesc("sluice_quota_used", "Current usage of a limit.", quotaLabels, nil)
	quotaLimit  = prometheus.NewDesc("sluice_quota_limit", "The effective limit, from a quota or by default.", quotaLabels, nil)

	queue = newQueueCollector()
)

// clusterDefault is the cluster_quota label of the default cluster limits. No object can have this name.
const clusterDefault = "(default)"

// queueCollector reads the ledger only during a scrape, so admission has no metrics to update.
type queueCollector struct {
	usage atomic.Pointer[func() admission.Usage]
}

func newQueueCollector() *queueCollector {
	collector := &queueCollector{}
	metrics.Registry.MustRegister(collector)
	return collector
}

// EnableQueueMetrics enables the queue and quota metrics, which it reads from usage. Only the leader calls it.
func EnableQueueMetrics(usage func() admission.Usage) { queue.usage.Store(&usage) }

func (*queueCollector) Describe(out chan<- *prometheus.Desc) {
	out <- executions
	out <- quotaUsed
	out <- quotaLimit
}

func (c *queueCollector) Collect(out chan<- prometheus.Metric) {
	readUsage := c.usage.Load()
	if readUsage == nil {
		return
	}
	emitGauge := func(desc *prometheus.Desc, value int32, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	usage := (*readUsage)()
	for namespace, counts := range usage.Namespaces {
		emitGauge(executions, counts.Queued, namespace, string(api.Pending))
		emitGauge(executions, counts.Running+counts.OnDemand, namespace, string(api.Running))
		emitGauge(executions, counts.Waiting, namespace, string(api.Waiting))
	}
	for limit, use := range usage.Limits {
		quota := limit.Pool.ClusterQuota
		if limit.Pool.Default != "" {
			quota = clusterDefault
		}
		emitGauge(quotaUsed, use.Used, limit.Pool.Namespace, quota, limit.Field)
		emitGauge(quotaLimit, use.Max, limit.Pool.Namespace, quota, limit.Field)
	}
}
