package quota

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
)

// defaultsReconciler publishes the manager's default limits for the gateway and the plugin.
type defaultsReconciler struct {
	client client.Client
	limits api.DefaultLimits
}

// Reconcile creates the QuotaDefaults object, or reverts its limits to those of the manager's flags.
func (r *defaultsReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	defaults := &api.QuotaDefaults{}
	defaults.Name = api.QuotaDefaultsName
	operation, err := controllerutil.CreateOrUpdate(ctx, r.client, defaults, func() error {
		defaults.Limits = r.limits
		return nil
	})
	log.FromContext(ctx).V(1).Info("Reconciled the default limits", "operation", operation, "limits", r.limits)
	return reconcile.Result{}, err
}

func setupDefaults(mgr manager.Manager, limits api.DefaultLimits) error {
	return builder.ControllerManagedBy(mgr).
		For(&api.QuotaDefaults{}).
		// There is no watch event while the object does not exist.
		WatchesRawSource(source.Func(func(_ context.Context, queue reconcileutil.Queue) error {
			queue.Add(reconcile.Request{Name: api.QuotaDefaultsName})
			return nil
		})).
		WithOptions(controller.Options{
			ReconciliationTimeout: reconcileutil.Timeout,
			RateLimiter:           workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		}).
		Complete(&defaultsReconciler{client: mgr.GetClient(), limits: limits})
}
