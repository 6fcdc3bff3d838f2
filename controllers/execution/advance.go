package execution

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// reconcileUnfinished gathers the facts about exe, computes and stores its next status, and converges its children.
func (r *Reconciler) reconcileUnfinished(ctx context.Context, exe *api.Execution, deadline *reconcileutil.RequeueDeadline) error {
	txn := r.Coordinator.BeginTransaction(exe)
	if !txn.InLedger {
		getDebugLog(ctx).Info("Waiting for admission to evaluate the Execution")
		return nil
	}
	if abandoned, err := r.isAbandonedByCaller(ctx, exe); err != nil {
		return err
	} else if abandoned {
		return r.cancelCall(ctx, exe.Namespace, exe.Name)
	}
	facts, err := r.gatherFacts(ctx, exe, txn)
	var result engine.Result
	if err == nil {
		result, err = r.computeResult(ctx, exe, txn, &facts)
	}
	var previousSteps []api.StepStatus
	if err == nil {
		previousSteps, err = offload.NewArchive(facts.Records, exe.UID).ReadSteps(&exe.Status)
	}
	var written bool
	if err == nil {
		written, err = r.commitResult(ctx, exe, txn, result)
	}
	if failure, isPermanent := engine.GetAbortResult(err); isPermanent {
		return r.abortRun(ctx, exe, txn, facts, failure, deadline)
	}
	if err != nil {
		return err
	}
	if written {
		recordAttemptMetrics(previousSteps, facts.Jobs)
	}
	deadline.AddTime(result.RequeueTime)
	return r.convergeChildren(ctx, exe, result, written, deadline)
}

// computeResult runs the engine. If the result needs a new slot request, it makes the request, updates facts.Admission
// and runs the engine again.
func (r *Reconciler) computeResult(ctx context.Context, exe *api.Execution, txn *coordinator.Transaction, facts *engine.ObservedState) (engine.Result, error) {
	result, err := r.AdvanceRun(exe, *facts)
	if err != nil {
		return result, err
	}
	if requested, err := txn.RequestSlot(result.Demand); !requested {
		return result, err
	}
	if debugLog := getDebugLog(ctx); debugLog.Enabled() {
		debugLog.Info("Requested a slot", "hasSlot", txn.Decision.HasSlot, "reason", txn.Decision.Reason)
	}
	facts.Admission = txn.Decision
	return r.AdvanceRun(exe, *facts)
}

// commitResult stores result if it changes the status of exe, and commits txn. Afterwards exe equals the stored object.
func (r *Reconciler) commitResult(ctx context.Context, exe *api.Execution, txn *coordinator.Transaction, result engine.Result) (written bool, err error) {
	previous, changed := exe.Status, result.HasStatusChanged(exe)
	if debugLog := getDebugLog(ctx); debugLog.Enabled() {
		debugLog.Info("Computed the next status", "changed", changed, "phase", result.Status.Phase, "reason", result.Status.Reason,
			"finished", result.Status.IsFinished(), "hasSlot", txn.Decision.HasSlot, "demand", result.Demand,
			"jobCount", len(result.Jobs), "callCount", len(result.Calls), "requeueAt", result.RequeueTime)
	}
	err = txn.CommitStatus(result.Demand, func() error {
		if !changed {
			return nil
		}
		return r.writeResult(ctx, exe, txn.Inputs, &result)
	})
	if err != nil || !changed {
		return false, err
	}
	// A user may have to act on these two phases.
	if phase := exe.Status.Phase; phase != previous.Phase && (phase == api.Failed || phase == api.Rejected) {
		r.Events.Eventf(exe, nil, corev1.EventTypeWarning, string(exe.Status.Reason), "Run", "%s", exe.Status.Message)
	}
	metrics.RecordStatusChange(exe, &previous)
	if superseded := previous.StepsRecord; superseded != "" && superseded != exe.Status.StepsRecord {
		// If this fails, the Record is garbage-collected with the Execution.
		_ = r.Store.DeleteRecord(ctx, exe, superseded)
	}
	return true, nil
}

// writeResult stores the Records of result, and then the status that refers to them.
func (r *Reconciler) writeResult(ctx context.Context, exe *api.Execution, inputs coordinator.Inputs, result *engine.Result) (err error) {
	if inputs.Pin != nil && exe.Status.WorkflowRecord == "" && result.Status.WorkflowRecord != "" {
		err = r.Store.PutDefinition(ctx, exe, inputs.Pin)
	}
	if err = errors.Join(err, r.Store.PutRecords(ctx, exe, result.Records...)); err != nil {
		return classifyRecordError(err)
	}
	resourceVersion, err := r.Store.UpdateStatus(ctx, exe, &result.Status)
	if apierrors.IsNotFound(err) {
		return coordinator.ErrDeleted
	} else if err != nil {
		return fmt.Errorf("cannot update status: %w", err)
	}
	exe.ResourceVersion, exe.Status = resourceVersion, result.Status
	r.Versions.RecordResourceVersion(exe)
	return nil
}

// classifyRecordError makes err permanent if the namespace accepts no more Records. Otherwise the run would retry, and
// hold its slot, forever.
func classifyRecordError(err error) error {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return coordinator.ErrDeleted
	}
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota") {
		return &engine.UnrecoverableError{Result: api.Result{Phase: api.Failed, Reason: api.ReasonLimitExceeded, Message: err.Error()}}
	}
	return err
}

// abortRun stops the attempts of an Execution that the engine cannot advance, and stores failure as its result.
func (r *Reconciler) abortRun(
	ctx context.Context, exe *api.Execution, txn *coordinator.Transaction, facts engine.ObservedState, failure api.Result, deadline *reconcileutil.RequeueDeadline,
) error {
	// A stale status may name a Record that a newer status has superseded, and stopping an attempt cannot be undone.
	if isLatest, err := r.Store.IsLatestVersion(ctx, exe); !isLatest {
		return err
	}
	stopped, requeueAt, err := r.Executor.StopAttempts(ctx, exe.Namespace, exe.UID)
	if err != nil {
		return err
	}
	if debugLog := getDebugLog(ctx); debugLog.Enabled() {
		debugLog.Info("Aborting the run", "reason", failure.Reason, "stopped", stopped)
	}
	deadline.AddTime(requeueAt)
	for step := range engine.WalkOpenAttempts(exe.Status.Steps) {
		if step.Execution != "" {
			err = errors.Join(err, r.cancelCall(ctx, exe.Namespace, step.Execution))
		}
	}
	if err == nil {
		_, err = r.commitResult(ctx, exe, txn, engine.AbortExecution(exe, facts, failure, stopped))
	}
	return err
}

// recordAttemptMetrics records the metrics of each attempt that was open in previousSteps and has now ended.
func recordAttemptMetrics(previousSteps []api.StepStatus, reports map[string]executor.Report) {
	for step := range engine.WalkOpenAttempts(previousSteps) {
		if report := reports[step.Job]; report.State == executor.Ended {
			metrics.RecordAttempt(step.Attempt.StartTime.Time, report)
		}
	}
}
