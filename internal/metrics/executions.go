package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// durationBuckets, in seconds, range from a negligible delay to the maximum timeout.
var durationBuckets = []float64{0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 43200}

var (
	finishedTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "sluice_executions_finished_total",
		Help: "Finished Executions, by terminal phase and reason.",
	}, []string{"namespace", "result", "reason"})

	runningTime = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_execution_running_seconds", Buckets: durationBuckets,
		Help: "The time that finished executions spent Running, by terminal phase.",
	}, []string{"result"})

	queueWait = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "sluice_queue_wait_seconds", Buckets: durationBuckets,
		Help: "How long executions were Pending before they started or resumed; 0 for an immediate start.",
	})

	stepStartDelay = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "sluice_step_start_delay_seconds", Buckets: durationBuckets,
		Help: "The time from the creation of an attempt until its container started.",
	})

	stepDuration = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "sluice_step_duration_seconds", Buckets: durationBuckets,
		Help: "How long the containers of attempts ran, by result: Succeeded or Failed.",
	}, []string{"result"})
)

// RecordStatusChange records the metrics of a status change. Call it after the new status of exe is stored.
func RecordStatusChange(exe *api.Execution, before *api.ExecutionStatus) {
	after := &exe.Status
	if after.IsFinished() && !before.IsFinished() {
		finishedTotal.WithLabelValues(exe.Namespace, string(after.Phase), string(after.Reason)).Inc()
		if after.RunningTime != nil {
			runningTime.WithLabelValues(string(after.Phase)).Observe(after.RunningTime.Seconds())
		}
	}
	if wait, dequeued := computeQueueWait(before, after); dequeued {
		queueWait.Observe(wait.Seconds())
	}
}

func computeQueueWait(before, after *api.ExecutionStatus) (wait time.Duration, dequeued bool) {
	if after.StartTime == nil || after.Phase == api.Pending {
		return 0, false
	}
	if before.Phase != api.Pending {
		return 0, before.StartTime == nil
	}
	for i, period := range slices.Backward(after.Timeline) {
		if period.Phase == api.Pending && i+1 < len(after.Timeline) {
			return after.Timeline[i+1].Since.Sub(period.Since.Time), true
		}
	}
	return 0, false
}

// RecordAttempt records the start delay and duration of an attempt created at creationTime, if its container ran.
func RecordAttempt(creationTime time.Time, report executor.Report) {
	if report.Started.IsZero() || report.Finished.IsZero() {
		return
	}
	result := api.StepSucceeded
	if report.Reason != "" {
		result = api.StepFailed
	}
	// A container's times are truncated to whole seconds.
	stepStartDelay.Observe(max(report.Started.Sub(creationTime.Truncate(time.Second)), 0).Seconds())
	stepDuration.WithLabelValues(string(result)).Observe(report.Finished.Sub(report.Started).Seconds())
}

// DeleteNamespaceMetrics deletes the time series of a deleted namespace.
func DeleteNamespaceMetrics(namespace string) {
	finishedTotal.DeletePartialMatch(prometheus.Labels{"namespace": namespace})
	HistoryBytes.DeleteLabelValues(namespace)
}
