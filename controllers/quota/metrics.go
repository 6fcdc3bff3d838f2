package quota

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/metrics"
)

// setupMetrics makes the leader export the ledger's usage, and delete the time series of deleted namespaces.
func setupMetrics(mgr manager.Manager, admitter *coordinator.Coordinator) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		err := errors.Join(admitter.WaitUntilReady(ctx),
			kube.WatchCached(ctx, mgr.GetCache(), coordinator.NewNamespaceMetadata(), kube.Handler[*metav1.PartialObjectMetadata]{
				Deleted: func(namespace *metav1.PartialObjectMetadata) { metrics.DeleteNamespaceMetrics(namespace.Name) },
			}))
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The manager is stopping.
		}
		metrics.EnableQueueMetrics(func() (usage admission.Usage) {
			admitter.ReadLedger(func(ledger *admission.Ledger) { usage = ledger.ComputeUsage() })
			return usage
		})
		return err
	}))
}
