// Package history holds the reconciler that prunes finished Executions and their Records.
package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/retention"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/trigger/dedup"
)

const (
	workerCount = 4
	// wholeNamespace is the name in a request for a namespace's budget and Records. Other requests name a Workflow.
	wholeNamespace = ""
	// recordRestoreTimeout is how long after an Execution a backup tool may restore its Records.
	recordRestoreTimeout = time.Hour
	// DefaultBudget is the default of Dependencies.Budget.
	DefaultBudget = 64 << 20
)

// Dependencies are the reconciler's settings, and the services that it shares with the other controllers.
type Dependencies struct {
	// Budget is the maximum size in bytes of a namespace's prunable history.
	Budget      int64
	Clock       clock.PassiveClock
	Records     *records.Store
	Definitions *speccache.Cache
	// Deliveries must release an Execution before it is deleted.
	Deliveries *dedup.IDStore
}

// Reconciler enforces each Workflow's spec.history and each namespace's budget.
type Reconciler struct {
	Dependencies
	Index *Index
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
}

// Reconcile prunes the history of one workflow, which need not exist, or of a whole namespace.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	err := r.Index.WaitForSync(ctx)
	var deadline reconcileutil.RequeueDeadline
	switch {
	case err != nil:
	case request.Name == wholeNamespace:
		err = errors.Join(r.enforceBudget(ctx, request.Namespace, &deadline), r.reconcileRecords(ctx, request.Namespace, &deadline))
	default:
		err = r.applyPolicy(ctx, request.NamespacedName, &deadline)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	result := deadline.BuildResult(r.Clock.Now())
	if result.RequeueAfter > 0 {
		result.RequeueAfter = max(result.RequeueAfter, batchDelay)
	}
	return result, nil
}

func (r *Reconciler) applyPolicy(ctx context.Context, workflow types.NamespacedName, deadline *reconcileutil.RequeueDeadline) error {
	policy, err := r.resolvePolicy(ctx, workflow)
	if err != nil {
		return err
	}
	var pruning retention.PruneResult
	r.Index.withNamespace(workflow.Namespace, func(n *retention.Namespace) { pruning = n.SelectExpired(workflow.Name, policy, r.Clock.Now()) })
	return r.pruneExecutions(ctx, pruning, deadline)
}

// resolvePolicy returns the Workflow's current spec.history, or for a deleted Workflow the one that its last run pinned.
func (r *Reconciler) resolvePolicy(ctx context.Context, key types.NamespacedName) (*api.History, error) {
	var workflow api.Workflow
	if err := r.client.Get(ctx, key, &workflow, client.UnsafeDisableDeepCopy); !apierrors.IsNotFound(err) {
		return workflow.Spec.History, err
	}
	var newest *api.Execution
	if r.Index.withNamespace(key.Namespace, func(n *retention.Namespace) { newest = n.FindNewestExecution(key.Name) }); newest == nil {
		return nil, nil
	}
	switch definition, err := r.Definitions.GetDefinition(ctx, newest); {
	case errors.Is(err, offload.ErrLost) && !coordinator.IsRecentlyRestored(newest, recordRestoreTimeout, r.Clock.Now()):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return definition.Spec.History, nil
	}
}

func (r *Reconciler) enforceBudget(ctx context.Context, namespace string, deadline *reconcileutil.RequeueDeadline) error {
	var pruning retention.PruneResult
	r.Index.withNamespace(namespace, func(n *retention.Namespace) {
		setBytesMetric(namespace, n.Bytes())
		pruning = n.SelectOverBudget(r.Budget, r.Clock.Now())
	})
	return r.pruneExecutions(ctx, pruning, deadline)
}

func (r *Reconciler) pruneExecutions(ctx context.Context, pruning retention.PruneResult, deadline *reconcileutil.RequeueDeadline) error {
	deadline.AddTime(pruning.RequeueTime)
	var released []retention.ExpiredExecution
	for _, exe := range pruning.Due {
		switch delay, err := r.Deliveries.PrepareDeletion(ctx, exe.Execution); {
		case err != nil:
			return err
		case delay > 0:
			log.FromContext(ctx).V(1).Info("Postponing pruning until the delivery ID is released", "execution", exe.Name, "delay", delay)
			deadline.AddTime(r.Clock.Now().Add(delay))
		default:
			released = append(released, exe)
		}
	}
	return reconcileutil.RunInParallel(ctx, released, func(exe retention.ExpiredExecution) error {
		log.FromContext(ctx).V(1).Info("Pruning an Execution", "execution", exe.Name, "cause", exe.Cause)
		deleted, err := reconcileutil.DeleteByUID(ctx, r.client, &api.Execution{ObjectMeta: metav1.ObjectMeta{Namespace: exe.Namespace, Name: exe.Name, UID: exe.UID}})
		if err != nil {
			return fmt.Errorf("pruning Execution %s: %w", exe.Name, err)
		}
		if r.Index.withNamespace(exe.Namespace, func(n *retention.Namespace) { n.MarkPruned(exe.Execution) }); deleted {
			metrics.Pruned.WithLabelValues(string(exe.Cause)).Inc()
		}
		return nil
	})
}

// Setup adds the history controller to mgr.
func Setup(mgr manager.Manager, deps Dependencies) (*Reconciler, error) {
	metrics.HistoryBudget.Set(float64(deps.Budget))
	index := &Index{synced: make(chan struct{}), namespaces: map[string]*retention.Namespace{}}
	r := &Reconciler{Dependencies: deps, Index: index, client: mgr.GetClient(), live: mgr.GetAPIReader()}
	return r, builder.ControllerManagedBy(mgr).Named("history").
		Watches(&api.Workflow{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Func(func(ctx context.Context, queue reconcileutil.Queue) error {
			return index.startWatches(ctx, mgr, queue, deps.Definitions.InvalidateRecord)
		})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workerCount, ReconciliationTimeout: reconcileutil.Timeout,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](batchDelay, time.Minute),
		}).
		Complete(r)
}
