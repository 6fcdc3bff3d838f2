// Package quota publishes the state of admission: the status of each quota, the default limits and the queue metrics.
package quota

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/admission/coordinator"
)

// statusUpdateDelay batches the changes of a busy queue into one status update.
const statusUpdateDelay = time.Second

// statusReconciler copies the ledger's counts to the status of every quota. Admission never reads that status.
type statusReconciler struct {
	client   client.Client
	admitter *coordinator.Coordinator
	enqueued atomic.Bool
}

// Reconcile updates the status of all quotas, which share one request.
func (r *statusReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if err := r.admitter.WaitUntilReady(ctx); err != nil {
		return reconcile.Result{}, err
	}
	r.enqueued.Store(false)
	var namespaced api.ExecutionQuotaList
	var cluster api.ClusterExecutionQuotaList
	err := errors.Join(r.client.List(ctx, &namespaced), r.client.List(ctx, &cluster))
	for i := range namespaced.Items {
		quota := &namespaced.Items[i]
		err = errors.Join(err, r.updateStatus(ctx, quota, &quota.Status, admission.Pool{Namespace: quota.Namespace}, nil))
	}
	for i := range cluster.Items {
		quota := &cluster.Items[i]
		_, selectorErr := admission.ParseNamespaceSelector(quota)
		err = errors.Join(err, r.updateStatus(ctx, quota, &quota.Status, admission.Pool{ClusterQuota: quota.Name}, selectorErr))
	}
	return reconcile.Result{}, err
}

func (r *statusReconciler) updateStatus(ctx context.Context, quota client.Object, status *api.QuotaStatus, pool admission.Pool, selectorErr error) error {
	before := status.DeepCopy()
	status.ObservedGeneration = quota.GetGeneration()
	reconcileutil.SetValidityConditions(&status.Conditions, quota.GetGeneration(), api.ReasonInvalidSelector, selectorErr)
	r.admitter.ReadLedger(func(ledger *admission.Ledger) { status.Counts = ledger.GetCounts(pool) })
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	log.FromContext(ctx).V(1).Info("Updating the quota status", "quota", client.ObjectKeyFromObject(quota), "counts", status.Counts, "valid", selectorErr == nil)
	return reconcileutil.IgnoreStaleWrite(r.client.Status().Update(ctx, quota))
}

func (r *statusReconciler) enqueueRequest(queue reconcileutil.Queue) {
	if !r.enqueued.Swap(true) {
		queue.AddAfter(reconcile.Request{}, statusUpdateDelay)
	}
}

// Setup adds the quota controllers and the queue metrics to mgr.
func Setup(mgr manager.Manager, admitter *coordinator.Coordinator, defaults admission.Defaults) error {
	return errors.Join(setupStatus(mgr, admitter), setupDefaults(mgr, defaults.BuildLimits()), setupMetrics(mgr, admitter))
}

func setupStatus(mgr manager.Manager, admitter *coordinator.Coordinator) error {
	r := &statusReconciler{client: mgr.GetClient(), admitter: admitter}
	onChange := handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, queue reconcileutil.Queue) { r.enqueueRequest(queue) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, queue reconcileutil.Queue) { r.enqueueRequest(queue) },
	}
	return builder.ControllerManagedBy(mgr).Named("quota").
		Watches(&api.ExecutionQuota{}, onChange).
		Watches(&api.ClusterExecutionQuota{}, onChange).
		WatchesRawSource(source.Func(func(_ context.Context, queue reconcileutil.Queue) error {
			admitter.AddChangeHandler(func() { r.enqueueRequest(queue) })
			return nil
		})).
		Complete(r)
}
