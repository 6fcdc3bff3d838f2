package execution

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/executor"
	jobexecutor "sluice.dev/sluice/internal/executor/job"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/secrets"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

const (
	workerCount = 32
	// An Execution with a slot is reconciled before the many that only need a Pending status.
	priorityWithSlot, priorityWithoutSlot = 10, -10
)

// Dependencies are the services that the reconciler shares with the other controllers.
type Dependencies struct {
	Executions  *kube.Executions
	Records     *records.Store
	Secrets     *secrets.Store
	Definitions *speccache.Cache
	Coordinator *coordinator.Coordinator
	Jobs        executor.Executor
}

// Setup adds the Execution controller to mgr.
func Setup(ctx context.Context, mgr manager.Manager, deps Dependencies) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &api.Response{}, pendingResponseIndex, indexPendingResponse); err != nil {
		return err
	}
	skipNewExecutions := predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return NeedsReconcileOnCreate(e.Object.(*api.Execution)) }}
	enqueueOwner := newEnqueueHandler(func(child client.Object) types.NamespacedName { key, _ := jobexecutor.GetOwner(child); return key })
	return builder.ControllerManagedBy(mgr).
		For(&api.Execution{}, builder.WithPredicates(skipNewExecutions)).
		Watches(&api.Execution{}, newEnqueueHandler(getCallerKey)).
		Watches(&api.Response{}, newEnqueueHandler(getPendingResponseTarget)).
		Watches(&batchv1.Job{}, enqueueOwner).
		Watches(&corev1.Pod{}, enqueueOwner).
		WatchesRawSource(newAdmissionSource(deps.Coordinator)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workerCount, ReconciliationTimeout: reconcileutil.Timeout, UsePriorityQueue: new(true),
			// The maximum backoff is short, so that a run that holds a slot resumes soon after an outage.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 10*time.Second),
		}).
		Complete(&Reconciler{
			Store:    &clusterStore{Dependencies: deps, client: mgr.GetClient(), live: mgr.GetAPIReader()},
			Executor: deps.Jobs, Clock: clock.RealClock{}, Coordinator: deps.Coordinator, Versions: deps.Coordinator.Versions(),
			Events: mgr.GetEventRecorder("sluice"), AdvanceRun: engine.AdvanceExecution,
		})
}

// NeedsReconcileOnCreate reports whether a create event enqueues exe. The coordinator enqueues every other Execution,
// after evaluating its admission.
func NeedsReconcileOnCreate(exe *api.Execution) bool {
	return exe.Status.IsFinished() || coordinator.NeedsStatusRestore(exe)
}

// newAdmissionSource enqueues each Execution whose admission decision has changed.
func newAdmissionSource(c *coordinator.Coordinator) source.Source {
	return source.Func(func(_ context.Context, queue reconcileutil.Queue) error {
		c.SetEnqueueHandler(func(key types.NamespacedName, hasSlot bool) {
			priority := priorityWithoutSlot
			if hasSlot {
				priority = priorityWithSlot
			}
			queue.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(
				priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: key})
		})
		return nil
	})
}

// newEnqueueHandler enqueues the Execution that getKey returns for the object of an event, unless the key is empty.
func newEnqueueHandler(getKey func(client.Object) types.NamespacedName) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if key := getKey(object); key.Name != "" {
			return []reconcile.Request{{NamespacedName: key}}
		}
		return nil
	})
}

func getCallerKey(child client.Object) types.NamespacedName {
	if caller := child.(*api.Execution).Spec.Caller; caller != nil {
		return types.NamespacedName{Namespace: child.GetNamespace(), Name: caller.Name}
	}
	return types.NamespacedName{}
}
