package engine

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

// Call is an open attempt that runs as a child Execution.
type Call struct {
	Name string
	// Create is set until the child is known to exist.
	Create *api.Execution
	// Cancel asks for the child to be cancelled.
	Cancel bool
}

func (r *reconciliation) renderCall(s *step, call *plan.Call, name string) (*api.Execution, error) {
	caller := &api.Caller{
		Name: r.exe.Name, UID: r.exe.UID, Depth: 1, Preview: r.exe.Spec.IsPreview(),
		Place: r.facts.Admission.Request.GetOriginalPosition(), Usage: r.usage.computeTotal(),
	}
	if parentCaller := r.exe.Spec.Caller; parentCaller != nil {
		caller.Depth += parentCaller.Depth
	}
	if caller.Depth > MaxCallDepth {
		return nil, fmt.Errorf("%w: the maximum call depth is %d", errLimit, MaxCallDepth)
	}
	inputs, err := r.evaluator.evaluateField(s.frame, call.Inputs, nil)
	if err != nil {
		return nil, err
	}
	child := &api.Execution{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.exe.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{r.exe.BuildOwnerReference()}},
		Spec: api.ExecutionSpec{
			WorkflowRef: api.WorkflowRef{Name: call.Workflow}, Trigger: api.TriggerCall, Caller: caller,
			Priority: r.exe.Spec.Priority, AllowSideEffects: r.exe.Spec.AllowSideEffects,
		},
	}
	caller.SensitiveStrings = r.store.StoreSensitiveStrings()
	r.store.SetInputs(child, inputs)
	return child, nil
}

// syncCall updates a step's status from its called run. It returns nil until the attempt has ended.
func (r *reconciliation) syncCall(s *step, task *plan.Task) *attemptResult {
	attempt, call := s.status.Attempt, Call{Name: s.status.Execution}
	child := r.facts.Calls[call.Name]
	switch limitErr := r.usage.checkLimits(); {
	case child != nil && !isCalledBy(child, r.exe):
		return buildCallFailure(r.now, "Cannot create the called run: an unrelated Execution is named %q", call.Name)
	case r.shouldCancel(s) || r.isHalted(s.frame) && child != nil && child.Status.Reason == api.ReasonWorkflowNotFound:
		s.stopAttempt(r.buildCancelledOutcome())
	case child != nil && limitErr != nil:
		s.stopAttempt(r.store.buildErrorOutcome(limitErr))
	}
	message := fmt.Sprintf("Waiting for the run %q of workflow %q", call.Name, task.Call.Workflow)
	switch {
	case child != nil && child.Status.IsFinished():
		return r.buildCallResult(child, attempt.Stopping)
	case child != nil:
		attempt.Created, call.Cancel = true, attempt.Stopping != nil && !child.Spec.Cancel
		if child.Status.Reason == api.ReasonWorkflowNotFound {
			message += ", which does not exist yet"
		}
	case attempt.Stopping != nil:
		return &attemptResult{Outcome: *attempt.Stopping, endTime: r.now}
	case attempt.Created:
		return buildCallFailure(r.now, "The run %q was deleted before it finished", call.Name)
	default:
		rendered, err := r.renderAttempt(s, task, call.Name)
		if err != nil {
			return &attemptResult{Outcome: r.store.buildErrorOutcome(err), endTime: r.now}
		}
		call.Create = rendered.call
	}
	r.calls = append(r.calls, call)
	r.markPaused(s, api.ReasonAwaitingCall, message)
	return nil
}

func isCalledBy(exe, caller *api.Execution) bool {
	return exe.Spec.Caller != nil && exe.Spec.Caller.UID == caller.UID
}

// IsAbandonedByCaller reports whether a called run should be cancelled because its caller no longer waits for it. The caller normally
// cancels it, but misses a run whose create request completed after the caller's last lookup.
func IsAbandonedByCaller(exe, caller *api.Execution) bool {
	switch {
	case caller == nil || !isCalledBy(exe, caller) || exe.Spec.Cancel:
		return false
	case caller.Spec.Cancel || caller.Status.IsFinished():
		return true
	}
	for step := range WalkOpenAttempts(caller.Status.Steps) {
		if step.Execution == exe.Name {
			return false
		}
	}
	// Steps that are offloaded to a Record show no attempts in status.
	return caller.Status.StepsRecord == ""
}

func (r *reconciliation) buildCallResult(child *api.Execution, stopping *api.Outcome) *attemptResult {
	r.status.Usage, r.usage.openCalls = addUsage(r.status.Usage, child.Status.Usage, +1), addUsage(r.usage.openCalls, child.Status.Usage, -1)
	result := &attemptResult{endTime: r.now, Outcome: api.Outcome{Phase: api.StepSucceeded}}
	maskErr := r.store.inheritSensitiveStrings(child)
	switch status := &child.Status; {
	case stopping != nil && (stopping.Phase.IsFailure() || status.Phase == api.Cancelled):
		result.Outcome = *stopping
	case status.Phase == api.Succeeded:
		output, err := r.store.ReadRunOutput(status)
		if err = cmp.Or(r.store.trackError(err), maskErr); err != nil {
			result.Outcome = r.store.buildErrorOutcome(err)
		} else {
			result.output = output.ToJSON()
		}
	default:
		result = buildCallFailure(r.now, "The run %q ended %s/%s: %s", child.Name, status.Phase, status.Reason, truncateToRootCause(status.Message))
		if status.Reason == api.ReasonLimitExceeded || status.Reason == api.ReasonDeadlock || status.Reason == api.ReasonDeclined {
			result.Reason = status.Reason
		}
	}
	return result
}

func buildCallFailure(now time.Time, format string, args ...any) *attemptResult {
	return &attemptResult{endTime: now, Outcome: api.Outcome{Phase: api.StepFailed, Reason: api.ReasonCallFailed, Message: fmt.Sprintf(format, args...)}}
}

// truncateToRootCause keeps the end of a long message, which holds the root cause after a chain of calls.
func truncateToRootCause(message string) string {
	const limit = 600
	if runes := []rune(message); len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return message
}
