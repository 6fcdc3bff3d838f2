package engine

import (
	"errors"
	"fmt"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/plan"
)

// ClassifyAdmission returns the admission with which an Execution enters the ledger, without its Sequence. One that will end without
// running needs no slot and joins no series.
func ClassifyAdmission(exe *api.Execution, facts ObservedState) (api.Admission, error) {
	r := newReconciliation(exe, facts)
	r.store.loadSensitiveStrings(exe)
	switch {
	case facts.Definition == nil:
		return api.Admission{State: api.AdmissionQueued}, nil
	case !r.prepareRun():
		return api.Admission{State: api.AdmissionIdle}, r.store.err
	}
	// prepareRun has already evaluated the key without an error.
	series, _ := r.evaluator.evaluateSeriesKey(r.plan.Series)
	admission := api.Admission{State: api.AdmissionQueued, OnDemand: r.plan.OnDemand, Series: series, Limit: r.plan.Limit, SideEffects: r.plan.SideEffects}
	if r.plan.BeginsWithPause || exe.Spec.Cancel {
		admission.State = api.AdmissionIdle
	}
	return admission, nil
}

// prepareRun pins the definition and resolves the inputs. It reports whether the steps can be advanced.
func (r *reconciliation) prepareRun() bool {
	if decision := r.facts.Admission; decision.Rejected {
		r.setResult(api.Result{Phase: api.Rejected, Reason: decision.Reason, Message: decision.Message}, r.now)
	}
	if r.facts.Definition == nil {
		return false
	}
	isFirstReconcile := r.status.WorkflowRecord == ""
	r.status.WorkflowRecord = r.facts.Definition.Record
	if r.plan == nil || isFirstReconcile && r.facts.Definition.Problems != nil {
		return r.failPreparation(api.ReasonInvalidWorkflow, "The Workflow is invalid: ", r.facts.Definition.Problems)
	}
	if isFirstReconcile && r.exe.Spec.RetryOf != "" {
		if err := newRetryPlanner(r.exe, r.facts, r.store).inheritFromSource(r.status, &r.evaluator); err != nil {
			return r.failPreparation(api.ReasonInvalidRetry, fmt.Sprintf("Cannot retry %q: ", r.exe.Spec.RetryOf), err)
		}
	}
	if isFirstReconcile && countInputBytes(r.exe) > maxInputBytes {
		return r.failPreparation(api.ReasonLimitExceeded, "", errors.New("spec.inputs is over 1 MiB: pass a URL, and fetch the data in a step"))
	}
	if err := r.evaluator.resolveInputs(r.plan.Inputs); err != nil {
		return r.failPreparation(api.ReasonInvalidInput, "", err)
	}
	if isFirstReconcile {
		if _, err := r.evaluator.evaluateSeriesKey(r.plan.Series); err != nil {
			return r.failPreparation(api.ReasonInvalidInput, "Cannot evaluate spec.concurrency.key: ", err)
		}
	}
	return true
}

// failPreparation fails a run that cannot be prepared, and returns false. A started run gets here only after a lost Record
// or an upgrade. The controller must abort that one, because it can stop containers without a plan.
func (r *reconciliation) failPreparation(reason api.Reason, messagePrefix string, err error) bool {
	if errors.Is(err, offload.ErrLost) {
		reason = api.ReasonRecordLost
	} else if errors.Is(err, offload.ErrCannotMask) {
		reason = api.ReasonMaskingFailed
	}
	cause := api.Result{Phase: api.Failed, Reason: reason, Message: messagePrefix + r.store.maskError(err)}
	if r.status.StartTime != nil && r.store.err == nil {
		r.store.err = &UnrecoverableError{cause}
	}
	r.setResult(cause, r.now)
	return false
}

// UnrecoverableError means that an Execution can never be advanced again, and must be aborted with Result.
type UnrecoverableError struct{ Result api.Result }

func (e *UnrecoverableError) Error() string { return e.Result.Message }

// GetAbortResult returns the result with which to abort an Execution, if err is unrecoverable.
func GetAbortResult(err error) (api.Result, bool) {
	if unrecoverable, ok := errors.AsType[*UnrecoverableError](err); ok {
		return unrecoverable.Result, true
	}
	if errors.Is(err, offload.ErrLost) {
		return api.Result{Phase: api.Failed, Reason: api.ReasonRecordLost, Message: "The run cannot continue: " + err.Error()}, true
	}
	return api.Result{}, false
}

// maxInputBytes reserves space for status within etcd's limit of 1.5 MiB. A run whose status cannot be stored never releases
// its slot.
const maxInputBytes = 1 << 20

func countInputBytes(exe *api.Execution) (size int) {
	for name, value := range exe.Spec.Inputs {
		size += len(name) + len(value.Raw)
	}
	return size
}

// labelProblems prefixes each problem in err with noun, as in: input "env": is required.
func labelProblems(noun string, err error) error {
	problems, _ := errors.AsType[plan.Problems](err)
	for i := range problems {
		problems[i].Path = fmt.Sprintf("%s %q", noun, problems[i].Path)
	}
	return problems
}
