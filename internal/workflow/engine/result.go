package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

// setResult sets status.result, unless it is already set. If at is after the run's expiry, the result is the expiry instead.
func (r *reconciliation) setResult(result api.Result, at time.Time) {
	if r.status.Result != nil {
		return
	}
	if expiry, reason := r.clock.computeExpiry(); at.After(expiry) && !r.isAborted {
		result, at = r.clock.buildExpiryResult(reason), expiry
	}
	if result.Phase == api.Succeeded {
		result = r.recordRunOutput(result)
	}
	result.Message = truncateMessage(result.Message)
	r.status.Result = &result
	r.clock.stopTiming(at)
}

// succeedIfDone sets the result to Succeeded if done is true and no other result is set.
func (r *reconciliation) succeedIfDone(steps *frame, done bool) {
	if done {
		r.setResult(api.Result{Phase: api.Succeeded}, findLastCompletionTime(steps.steps, r.status.StartTime.Time))
	}
}

// findLastCompletionTime returns the latest completion time of steps, but no earlier than floor.
func findLastCompletionTime(steps []api.StepStatus, floor time.Time) time.Time {
	for i := range steps {
		if end := steps[i].CompletionTime; end != nil && end.After(floor) {
			floor = end.Time
		}
	}
	return floor
}

// recordRunOutput evaluates and stores spec.output. An error in it fails a run whose steps succeeded.
func (r *reconciliation) recordRunOutput(result api.Result) api.Result {
	if r.plan.Output == nil {
		return result
	}
	output, err := r.evaluator.evaluateField(r.buildStepsFrame(), r.plan.Output, nil)
	switch {
	case err == nil:
		r.status.Output, r.status.OutputRecord, r.status.EncryptedOutput = r.store.PutOutput(output.ToJSON())
	case result.Reason == api.ReasonStopped:
		// spec.output may read steps that did not run because of the stop.
		result.Message += fmt.Sprintf(" (it has no output: %s)", r.store.maskError(err))
	case errors.Is(err, offload.ErrCannotMask):
		result = api.Result{Phase: api.Failed, Reason: api.ReasonMaskingFailed, Message: err.Error()}
	default:
		result = api.Result{Phase: api.Failed, Reason: api.ReasonInvalidWorkflow, Message: r.store.maskError(err)}
	}
	return result
}

// buildStepFailureResult returns the result of a run that fails because of the named step.
func buildStepFailureResult(name string, outcome api.Outcome) api.Result {
	reason, verb := api.ReasonStepFailed, "failed"
	if outcome.Reason == api.ReasonLimitExceeded || outcome.Reason == api.ReasonRecordLost {
		reason = outcome.Reason
	}
	if outcome.Phase == api.StepTimedOut {
		verb = "timed out"
	}
	return api.Result{Phase: api.Failed, Reason: reason, Message: truncateMessage(fmt.Sprintf("Step %q %s: %s", name, verb, outcome.Message))}
}

// maxMessageBytes bounds each message in status.
const maxMessageBytes = 1024

// truncateMessage limits message to maxMessageBytes, and marks a truncation with an ellipsis.
func truncateMessage(message string) string {
	if len(message) <= maxMessageBytes {
		return strings.ToValidUTF8(message, "\uFFFD")
	}
	return strings.ToValidUTF8(message[:maxMessageBytes-len("…")], "") + "…"
}

// checkExpiryAndCancel sets the result of a run whose timeout or lifetime has expired, or that has spec.cancel set.
func (r *reconciliation) checkExpiryAndCancel() {
	if at, reason := r.clock.computeExpiry(); !r.now.Before(at) {
		r.setResult(r.clock.buildExpiryResult(reason), at)
	}
	if r.exe.Spec.Cancel {
		r.setResult(api.Result{Phase: api.Cancelled, Reason: api.ReasonCancelled, Message: "The run was cancelled by spec.cancel"}, r.now)
	}
}
