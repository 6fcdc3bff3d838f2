package execution

import (
	"context"
	"errors"
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/expr"
)

const (
	// statusRestoreTimeout is how long a backup tool has to write status before the run is rejected. A later write
	// replaces the rejection.
	statusRestoreTimeout = time.Minute
	// recordRestoreTimeout is how long after an Execution a backup tool may restore its Records and encryption key.
	recordRestoreTimeout = time.Hour
)

// reconcileRestored handles an Execution that was restored without status. It never starts the run, and rejects it
// after statusRestoreTimeout.
func (r *Reconciler) reconcileRestored(ctx context.Context, exe *api.Execution, deadline *reconcileutil.RequeueDeadline) error {
	now := r.Clock.Now()
	if rejectAt := exe.CreationTimestamp.Add(statusRestoreTimeout); now.Before(rejectAt) {
		getDebugLog(ctx).Info("Waiting for the backup tool to restore status")
		deadline.AddTime(rejectAt)
		return nil
	}
	rejection := api.Result{
		Phase: api.Rejected, Reason: api.ReasonStatusNotRestored,
		Message: "The Execution was restored from a backup without its status, so it may have run before. Restore the status; or, for a new run, " +
			"create it from a manifest that has no status and no label " + coordinator.LabelVeleroRestore,
	}
	_, err := r.commitResult(ctx, exe, r.Coordinator.BeginTransaction(exe), engine.AbortExecution(exe, engine.ObservedState{Now: now}, rejection, true))
	return err
}

// convertLostRecordError converts offload.ErrLost, which is permanent, to an error that is retried.
func convertLostRecordError(err error) error {
	if errors.Is(err, offload.ErrLost) {
		return fmt.Errorf("waiting for the restore to create a missing Record: %s", err.Error())
	}
	return err
}

// restoreAwareSource reads the Records of a recently restored Execution, for which a missing Record is a transient error.
type restoreAwareSource struct{ offload.Source }

func (s restoreAwareSource) Bytes(name string) ([]byte, error) {
	data, err := s.Source.Bytes(name)
	return data, convertLostRecordError(err)
}

func (s restoreAwareSource) Value(name string) (expr.Value, error) {
	value, err := s.Source.Value(name)
	return value, convertLostRecordError(err)
}

// restoreAwareSecrets reads the Secrets of a recently restored Execution, for which a missing key is a transient error.
type restoreAwareSecrets struct{ engine.Secrets }

func (s restoreAwareSecrets) GetKey(create bool) ([]byte, error) {
	key, err := s.Secrets.GetKey(create)
	if errors.Is(err, offload.ErrCannotMask) && !create {
		return nil, fmt.Errorf("waiting for the restore to create the encryption key: %s", err.Error())
	}
	return key, err
}
