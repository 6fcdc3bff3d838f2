// Package execution reconciles Executions. Each reconcile observes a run's attempts, lets the engine compute the next
// status, stores that status, and then makes the run's Jobs and called runs match it.
package execution

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/engine"
)

// Reconciler reconciles Executions. All its I/O goes through its fields, so that test/simulation can run it.
type Reconciler struct {
	Store       Store
	Executor    executor.Executor
	Clock       clock.PassiveClock
	Events      events.EventRecorder
	Coordinator *coordinator.Coordinator
	Versions    *coordinator.VersionTracker
	// AdvanceRun is engine.Advance. The simulation wraps it to capture the facts of each reconcile.
	AdvanceRun func(*api.Execution, engine.ObservedState) (engine.Result, error)
}

// Reconcile advances the Execution that request names, and stops the containers of deleted ones with the same name.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if err := r.Coordinator.WaitUntilReady(ctx); err != nil {
		return reconcile.Result{}, err
	}
	var deadline reconcileutil.RequeueDeadline
	err := r.stopDeletedExecutions(ctx, request.NamespacedName, &deadline)
	if reconcileErr := r.reconcileExecution(ctx, request.NamespacedName, &deadline); !errors.Is(reconcileErr, coordinator.ErrDeleted) {
		err = errors.Join(err, reconcileErr)
	}
	if apierrors.IsConflict(err) {
		// The watch event of the conflicting write normally triggers the next reconcile before this deadline.
		getDebugLog(ctx).Info("Requeueing after a write conflict")
		deadline.AddTime(r.Clock.Now().Add(time.Second))
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return deadline.BuildResult(r.Clock.Now()), nil
}

func (r *Reconciler) reconcileExecution(ctx context.Context, key types.NamespacedName, deadline *reconcileutil.RequeueDeadline) error {
	exe, err := r.Store.GetCachedExecution(ctx, key)
	switch {
	case exe == nil:
	case r.Versions.IsStale(exe):
		getDebugLog(ctx).Info("Skipping a stale cached Execution")
		return nil
	case coordinator.NeedsStatusRestore(exe):
		return r.reconcileRestored(ctx, exe, deadline)
	case exe.Status.IsFinished():
		err = r.reconcileFinished(ctx, exe, deadline)
	default:
		err = r.reconcileUnfinished(ctx, exe, deadline)
	}
	if err != nil {
		return err
	}
	return r.reconcileResponses(ctx, key, exe)
}

// stopDeletedExecutions stops the containers of deleted Executions, and then releases their slots. It runs under the
// same work queue key as their reconciles did, so none of their Jobs is still being created.
func (r *Reconciler) stopDeletedExecutions(ctx context.Context, key types.NamespacedName, deadline *reconcileutil.RequeueDeadline) error {
	return r.Coordinator.ReleaseDeletedHolders(key, func(uid types.UID) (bool, error) {
		stopped, requeueAt, err := r.Executor.StopAttempts(ctx, key.Namespace, uid)
		deadline.AddTime(requeueAt)
		if debugLog := getDebugLog(ctx); debugLog.Enabled() {
			debugLog.Info("Stopping the containers of a deleted Execution", "uid", uid, "stopped", stopped)
		}
		return stopped, err
	})
}

// getDebugLog returns the logger for decisions, without allocating. Guard a call that has key-value pairs with Enabled,
// because building them allocates. Never log a status message: it can contain inputs, outputs or container logs.
func getDebugLog(ctx context.Context) logr.Logger { return logr.FromContextOrDiscard(ctx).V(1) }
