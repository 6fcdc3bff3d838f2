package engine

import (
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
)

// startStep starts, skips or completes a step once its needs are terminal. The step stays NotStarted without a slot, or
// while the run is at maxParallelSteps.
func (r *reconciliation) startStep(s *step) {
	// Hundreds of steps may be blocked by maxParallelSteps. Evaluating all their conditions again would exhaust the cost budget
	// of each reconcile.
	wasBlocked := s.status.Reason == api.ReasonParallelLimit
	s.status.Reason, s.status.Message = "", ""
	if r.isHalted(s.frame) || !s.frame.areAllTerminal(s.Needs) || wasBlocked && !r.requestCapacity(s, s.GetAttemptTask()) || !r.canStartStep() {
		return
	}
	if err := r.tryStartStep(s); err != nil {
		r.finishStep(s, r.store.buildErrorOutcome(err), r.now)
	}
}

func (r *reconciliation) tryStartStep(s *step) error {
	if s.If != nil {
		isTrue, err := r.evaluator.evaluateCondition(s.frame, s.If, nil)
		if err != nil {
			return err
		}
		if !isTrue {
			r.skipStep(s, api.ReasonConditionFalse, "The if condition is false")
			return nil
		}
	}
	if s.Loop == nil && !s.frame.finally && r.usage.computeTotal().StepRuns >= MaxStepRuns {
		return errStepRuns
	}
	if isReplaced, err := r.tryReplaceExecution(s); isReplaced || err != nil {
		return err
	}
	switch {
	case s.Value != nil:
		return r.startValue(s)
	case s.Task != nil:
		return r.startTask(s)
	case s.Pause != nil:
		return r.startPause(s)
	default:
		return r.startLoop(s)
	}
}

func (r *reconciliation) continueStep(s *step) {
	switch {
	case s.Task != nil:
		r.continueTask(s)
	case s.Pause != nil:
		r.continuePause(s)
	default:
		r.continueLoop(s)
	}
}

// tryReplaceExecution completes a step without executing it: with a reused result, with its mock, or as skipped in a
// Preview.
func (r *reconciliation) tryReplaceExecution(s *step) (isReplaced bool, err error) {
	output, reusable, err := r.resultCache.findOutput(s)
	switch {
	case err != nil:
		return false, err
	case reusable:
		r.completeStep(s, api.ReasonReused, output)
	case s.shouldMock(r.exe):
		return true, r.applyMock(s)
	case s.SideEffects && shouldSkipSideEffects(r.exe):
		r.skipStep(s, api.ReasonPreview, "The step has side effects, and this is a Preview")
	default:
		return false, nil
	}
	return true, nil
}

func (r *reconciliation) completeStep(s *step, reason api.Reason, output expr.Value) {
	r.markStepStarted(s)
	r.finishWithOutput(s, reason, output.ToJSON(), r.now)
}

func (r *reconciliation) skipStep(s *step, reason api.Reason, message string) {
	r.startedStepCount++
	r.finishStep(s, api.Outcome{Phase: api.StepSkipped, Reason: reason, Message: message}, r.now)
}

func (r *reconciliation) startValue(s *step) error {
	if !r.requestSlot() {
		return nil
	}
	output, err := r.evaluator.evaluateField(s.frame, s.Value.Output, nil)
	if err != nil {
		return err
	}
	if s.Value.AsText {
		output = expr.NewString(output.ToText())
	}
	r.completeStep(s, "", output)
	if s.Value.Stop != "" {
		message := fmt.Sprintf("Stopped by step %q", s.getPath())
		if output.ToText() != "" {
			message += ": " + r.store.GetSensitiveStrings().MaskText(output.ToText())
		}
		if s.frame.finally && s.status.Phase == api.StepSucceeded {
			// status.result is already stored, so computeTerminalResult reads the reason from the step.
			s.status.Reason, s.status.Message = api.ReasonStopped, truncateMessage(message)
		}
		r.setResult(api.Result{Phase: s.Value.Stop, Reason: api.ReasonStopped, Message: message}, r.now)
	}
	return nil
}

// markStepStarted sets the step's phase and start time, and counts it toward the limits.
func (r *reconciliation) markStepStarted(s *step) {
	s.status.Phase, s.status.StartTime = api.StepRunning, toMicroTime(r.now)
	if s.Task == nil && (s.Pause == nil || !s.shouldNotify(r.exe)) {
		s.status.Attempts = 1
	}
	if s.Loop == nil {
		r.status.Usage.StepRuns++
	}
	r.startedStepCount++
}

// finishWithOutput ends a step as Succeeded with a JSON output, or fails it if the output cannot be recorded.
func (r *reconciliation) finishWithOutput(s *step, reason api.Reason, output []byte, at time.Time) {
	if err := r.recordOutput(s, output); err != nil {
		r.finishStep(s, r.store.buildErrorOutcome(err), at)
		return
	}
	r.finishStep(s, api.Outcome{Phase: api.StepSucceeded, Reason: reason}, at)
}

// recordOutput stores a step's output, and counts it toward the execution's limit.
func (r *reconciliation) recordOutput(s *step, output []byte) error {
	// A loop's output duplicates those of its iterations, and a finally step must be able to report on a run that has reached
	// the limit.
	if s.Loop == nil && (!s.frame.finally || len(output) > offload.MaxInline) {
		if r.usage.computeTotal().OutputBytes+int64(len(output)) > MaxOutputBytes {
			return errOutputBytes
		}
		r.status.Usage.OutputBytes += int64(len(output))
	}
	return r.store.storeOutput(s, output)
}

// finishStep sets a step's terminal outcome, and propagates a failure.
func (r *reconciliation) finishStep(s *step, outcome api.Outcome, at time.Time) {
	status := s.status
	if status.StartTime != nil {
		if at.Before(status.StartTime.Time) {
			at = status.StartTime.Time
		}
		status.Duration = formatElapsed(status.StartTime.Time, at)
	}
	outcome.Message = truncateMessage(outcome.Message)
	status.Outcome, status.CompletionTime, status.RetryTime = outcome, toMicroTime(at), nil
	if !outcome.Phase.IsFailure() {
		return
	}
	if s.ContinueOnError {
		r.status.ToleratedFailures++
	}
	r.propagateFailure(s, outcome, at)
}

// propagateFailure fails the iteration or the run that contains a failed step.
func (r *reconciliation) propagateFailure(s *step, outcome api.Outcome, at time.Time) {
	switch {
	case s.ContinueOnError || s.frame.finally:
	case s.frame.loop == nil:
		r.setResult(buildStepFailureResult(s.Name, outcome), at)
	case s.IsApproval():
		// maxListedFailures does not apply to a failed approval.
		r.setResult(buildStepFailureResult(string(s.getPath()), outcome), at)
		fallthrough
	default:
		r.failIteration(s, outcome, at)
	}
}

// buildCancelledOutcome returns the outcome of a step that was active when its run or its iteration ended.
func (r *reconciliation) buildCancelledOutcome() api.Outcome {
	message := "Cancelled because the enclosing iteration or loop failed"
	if r.status.Result != nil {
		message = "Cancelled because the run ended"
	}
	if r.exe.Spec.Cancel {
		message = "The run was cancelled"
	}
	return api.Outcome{Phase: api.StepCancelled, Reason: api.ReasonCancelled, Message: message}
}
