package execution

import (
	"context"
	"errors"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// reconcileFinished updates status.observedGeneration of a finished Execution, and cleans up its Jobs and workspace PVC.
func (r *Reconciler) reconcileFinished(ctx context.Context, exe *api.Execution, deadline *reconcileutil.RequeueDeadline) error {
	result := engine.Result{Status: exe.Status}
	result.Status.ObservedGeneration = exe.Generation
	if _, err := r.commitResult(ctx, exe, r.Coordinator.BeginTransaction(exe), result); err != nil {
		return err
	}
	if err := r.convergeChildren(ctx, exe, result, false, deadline); err != nil {
		return err
	}
	return r.reconcileWorkspace(ctx, exe, deadline)
}

// reconcileWorkspace releases the PVC of a finished Execution: immediately if a retry would have no step to run again,
// and otherwise after the retention period of failed Jobs. With spec.workspace.retain, it is deleted with the Execution.
func (r *Reconciler) reconcileWorkspace(ctx context.Context, exe *api.Execution, deadline *reconcileutil.RequeueDeadline) error {
	if exe.Status.Workspace == "" {
		return nil
	}
	definition, err := r.Store.GetDefinition(ctx, exe)
	switch {
	case errors.Is(err, offload.ErrLost):
		// The lost spec may have set spec.workspace.retain.
		return nil
	case err != nil || definition.Spec.Workspace == nil || definition.Spec.Workspace.Retain:
		return err
	case exe.Status.Phase == api.Succeeded && exe.Status.ToleratedFailures == 0:
		getDebugLog(ctx).Info("Releasing the workspace PVC")
		return r.Executor.ReleaseWorkspace(ctx, exe)
	}
	getDebugLog(ctx).Info("Keeping the workspace PVC for the retention period")
	requeueAt, err := r.Executor.KeepWorkspace(ctx, exe)
	deadline.AddTime(requeueAt)
	return err
}
