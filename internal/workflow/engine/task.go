package engine

import (
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// maxListedFailures bounds the failed attempts that a step's status lists.
const maxListedFailures = 5

// attemptResult is the result of an attempt, or of a task's last attempt.
type attemptResult struct {
	api.Outcome
	// output is JSON, or nil.
	output  []byte
	endTime time.Time
	// minBackoff is how long the server asked to wait before the next attempt.
	minBackoff time.Duration
}

// renderedAttempt holds the evaluated fields of an attempt. Exactly one field is set.
type renderedAttempt struct {
	job  *executor.EvaluatedSpec
	call *api.Execution
}

func (r *reconciliation) startTask(s *step) error {
	if !r.requestCapacity(s, s.Task) {
		return nil
	}
	r.markStepStarted(s)
	return r.openAttempt(s, s.Task)
}

func (r *reconciliation) continueTask(s *step) {
	switch result := r.advanceTask(s, s.Task); {
	case result == nil:
	case result.Phase == api.StepSucceeded:
		r.finishWithOutput(s, "", result.output, result.endTime)
	default:
		if result.Phase.IsFailure() && result.output != nil {
			if err := r.recordOutput(s, result.output); err != nil {
				result.Message += fmt.Sprintf(" (its output was not recorded: %v)", err)
			}
		}
		r.finishStep(s, result.Outcome, result.endTime)
	}
}

// requestCapacity requests a slot, and reports whether an attempt of task can start. A Job must also be within
// maxParallelSteps.
func (r *reconciliation) requestCapacity(s *step, task *plan.Task) bool {
	if !r.requestSlot() {
		return false
	}
	if limit := r.facts.Admission.MaxParallelSteps; task.Job != nil && r.openJobCount >= limit {
		s.status.Reason, s.status.Message = api.ReasonParallelLimit, fmt.Sprintf("The run has %d Jobs, which is its quota's maxParallelSteps", limit)
		return false
	}
	return true
}

// openAttempt records the next attempt in status. Its Job or child Execution is created after that status is stored.
func (r *reconciliation) openAttempt(s *step, task *plan.Task) error {
	status := s.status
	name := buildChildName(r.exe, s.Name, fmt.Sprintf("%s#%d", s.getPath(), status.Attempts+1))
	if task.Job != nil {
		_ = r.store.addSecretValues(task.Job) // After a permanent error the step runs, and maskReport handles the same error.
	}
	if _, err := r.renderAttempt(s, task, name); err != nil {
		return err
	}
	status.Attempts++
	status.Attempt = &api.Attempt{StartTime: *toMicroTime(r.now)}
	status.RetryTime, status.ExitCode, status.Log = nil, nil, ""
	if task.Call != nil {
		status.Execution = name
	} else {
		status.Job = name
		r.openJobCount++
	}
	return nil
}

func (r *reconciliation) renderAttempt(s *step, task *plan.Task, name string) (rendered *renderedAttempt, err error) {
	if rendered = r.renderCache[name]; rendered != nil {
		return rendered, nil
	}
	rendered = &renderedAttempt{}
	if task.Call != nil {
		rendered.call, err = r.renderCall(s, task.Call, name)
	} else {
		rendered.job, err = r.evaluator.renderJob(s, task.Job)
	}
	if err == nil {
		r.renderCache[name] = rendered
	}
	return rendered, err
}

// advanceTask advances a task through its attempts. It returns nil until the last attempt has ended.
func (r *reconciliation) advanceTask(s *step, task *plan.Task) *attemptResult {
	if s.status.Attempt == nil {
		if result := r.advanceBackoff(s, task); result != nil || s.status.Attempt == nil {
			return result
		}
	}
	var result *attemptResult
	if task.Call != nil {
		result = r.syncCall(s, task)
	} else if result = r.syncJob(s, task); result != nil {
		r.openJobCount--
	}
	if result == nil {
		return nil
	}
	s.status.Attempt = nil
	shouldRetry, err := r.shouldRetry(s, task, result)
	if err != nil {
		result.Message += fmt.Sprintf(" (not retried: %s)", r.store.maskError(err))
	}
	if !shouldRetry {
		return result
	}
	scheduleRetry(s, task, result, r.now)
	return nil
}

func (r *reconciliation) shouldRetry(s *step, task *plan.Task, result *attemptResult) (bool, error) {
	exceedsLimit := task.Call != nil && r.usage.checkLimits() != nil
	if !result.Phase.IsFailure() || s.status.Attempts >= task.Retry.Attempts || r.isHalted(s.frame) || exceedsLimit {
		return false, nil
	}
	if result.minBackoff > plan.MaxPause {
		return false, fmt.Errorf("the Retry-After header requests a delay of more than %s", api.FormatDuration(plan.MaxPause))
	}
	if task.Retry.If == nil {
		// A declined approval is a decision, not a fault, so it is not retried by default.
		return result.Reason != api.ReasonDeclined, nil
	}
	// An attempt without an output has null.
	output, _ := expr.ParseJSON(result.output)
	return r.evaluator.evaluateCondition(s.frame, task.Retry.If, variableMap{"failure": buildFailureValue(s.status, result.Outcome, output)})
}

func scheduleRetry(s *step, task *plan.Task, result *attemptResult, now time.Time) {
	status := s.status
	result.Message = truncateMessage(result.Message)
	status.Failures = append(status.Failures, api.Failure{Outcome: result.Outcome, Attempt: status.Attempts, Time: *toMicroTime(result.endTime), Job: status.Job})
	status.Failures = status.Failures[max(len(status.Failures)-maxListedFailures, 0):]
	status.RetryTime = toMicroTime(result.endTime.Add(task.Retry.ComputeBackoff(status.Attempts)))
	// The container's own time is rounded down to a second.
	received := requeue.PickEarlierTime(result.endTime.Add(time.Second), now)
	if earliest := received.Add(result.minBackoff); result.minBackoff > 0 && earliest.After(status.RetryTime.Time) {
		status.RetryTime = toMicroTime(earliest)
	}
}

// advanceBackoff opens the next attempt when the backoff has elapsed. It returns a result only if no further attempt is
// possible.
func (r *reconciliation) advanceBackoff(s *step, task *plan.Task) *attemptResult {
	status := s.status
	last := status.Failures[len(status.Failures)-1]
	if r.isHalted(s.frame) {
		if r.shouldCancel(s) {
			return &attemptResult{Outcome: r.buildCancelledOutcome(), endTime: r.now}
		}
		return &attemptResult{Outcome: last.Outcome, endTime: r.now}
	}
	status.Outcome = api.Outcome{Phase: api.StepPending, Reason: api.ReasonBackoff,
		Message: truncateMessage(fmt.Sprintf("Attempt %d is due at %s, after: %s", status.Attempts+1, formatTimestamp(status.RetryTime.Time), last.Message))}
	if !r.advanceSleep(s, last.Time.Time, status.RetryTime.Time) || !r.canStartStep() || !r.requestCapacity(s, task) {
		return nil
	}
	if err := r.openAttempt(s, task); err != nil {
		return &attemptResult{Outcome: r.store.buildErrorOutcome(err), endTime: r.now}
	}
	return nil
}

// shouldCancel reports whether spec.cancel stops this step. Finally steps still run after a cancel.
func (r *reconciliation) shouldCancel(s *step) bool { return r.exe.Spec.Cancel && !s.frame.finally }

// stopAttempt marks the open attempt as stopping. It ends with outcome once its Job or called run has stopped.
func (s *step) stopAttempt(outcome api.Outcome) {
	if s.status.Attempt.Stopping == nil {
		outcome.Message = truncateMessage(outcome.Message)
		s.status.Attempt.Stopping = &outcome
	}
}
