package execution

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/workflow/engine"
)

// convergeChildren makes the Jobs and called runs of exe match its stored status. written is true if this reconcile
// stored that status.
func (r *Reconciler) convergeChildren(ctx context.Context, exe *api.Execution, result engine.Result, written bool, deadline *reconcileutil.RequeueDeadline) error {
	if exe.Status.StartTime == nil {
		return nil // A run that has not started has no children.
	}
	// Only the latest status may create a child. A stale status may list a child that has since run and been deleted.
	isLatest := sync.OnceValues(func() (bool, error) {
		if written {
			return true, nil
		}
		return r.Store.IsLatestVersion(ctx, exe)
	})
	requeueAt, err := r.Executor.ConvergeAttempts(ctx, exe, result.Jobs, func(context.Context) (bool, error) { return isLatest() })
	deadline.AddTime(requeueAt)
	for _, call := range result.Calls {
		switch {
		case call.Cancel:
			err = errors.Join(err, r.cancelCall(ctx, exe.Namespace, call.Name))
		case call.Create != nil:
			err = errors.Join(err, r.createCall(ctx, exe, call.Create, result, isLatest))
		}
	}
	return err
}

func (r *Reconciler) createCall(ctx context.Context, caller, child *api.Execution, result engine.Result, isLatest func() (bool, error)) error {
	if latest, err := isLatest(); !latest {
		return err
	}
	// Inputs that depend on the time differ in each reconcile, and a reconcile that stores no status has stored no Records.
	for _, document := range result.Records {
		if document.Name != child.Spec.InputsRecord && document.Name != child.Spec.Caller.EncryptedInputs.Record {
			continue
		}
		if err := r.Store.PutRecords(ctx, caller, document); err != nil {
			return err
		}
	}
	if debugLog := getDebugLog(ctx); debugLog.Enabled() {
		debugLog.Info("Creating a called run", "calledRun", child.Name)
	}
	if err := r.Store.CreateExecution(ctx, child); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("cannot create the called run %s: %w", child.Name, err)
	}
	return nil
}

func (r *Reconciler) cancelCall(ctx context.Context, namespace, name string) error {
	if debugLog := getDebugLog(ctx); debugLog.Enabled() {
		debugLog.Info("Cancelling a called run", "calledRun", name)
	}
	if err := r.Store.CancelExecution(ctx, types.NamespacedName{Namespace: namespace, Name: name}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("cannot cancel the called run %s: %w", name, err)
	}
	return nil
}
