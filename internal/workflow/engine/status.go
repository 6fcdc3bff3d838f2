package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

// maxTimelineLength bounds status.timeline.
const maxTimelineLength = 50

// statusBuilder derives the summary fields of status from the step statuses and the last traversal.
type statusBuilder struct {
	exe    *api.Execution
	status *api.ExecutionStatus
	// definition is nil while the Workflow is missing.
	definition *Definition
	admission  admission.Decision
	clock      *runClock
	traversal  traversal
	isAborted  bool
}

// deriveFields sets the admission state, running time, phase, progress and conditions.
func (b *statusBuilder) deriveFields() {
	status := b.status
	status.ObservedGeneration = b.exe.Generation
	status.Admission = new(b.admission.Request.Admission)
	status.Admission.State = b.computeAdmissionState()
	if status.Admission.State == api.AdmissionHolding && status.StartTime != nil && status.Result == nil {
		b.clock.startTiming()
	} else {
		b.clock.stopTiming(b.clock.now)
	}
	if !status.Phase.IsTerminal() {
		b.setPhase(b.computePhase())
	}
	if len(status.Steps) > 0 {
		status.Progress = formatProgress(status.Steps)
	}
	if b.traversal.isFinished {
		status.CompletionTime = toMicroTime(b.clock.now)
		if status.StartTime != nil {
			status.Duration = formatElapsed(status.StartTime.Time, b.clock.now)
		}
	}
	b.setConditions()
}

func (b *statusBuilder) computeAdmissionState() api.AdmissionState {
	switch {
	case b.traversal.isFinished:
		return api.AdmissionIdle
	case b.traversal.needsSlot && b.admission.HasSlot:
		return api.AdmissionHolding
	case b.traversal.needsSlot || b.status.StartTime == nil:
		return api.AdmissionQueued
	default:
		return api.AdmissionIdle
	}
}

// computePhase returns the phase, reason and message of a run whose stored phase is not terminal.
func (b *statusBuilder) computePhase() api.Result {
	if terminal := b.computeTerminalResult(); terminal != nil {
		return *terminal
	}
	switch state, ref := b.status.Admission.State, b.exe.Spec.WorkflowRef; {
	case b.definition == nil && ref.Version != "":
		return api.Result{Phase: api.Pending, Reason: api.ReasonWorkflowNotFound,
			Message: fmt.Sprintf("Waiting for Workflow %q to have version %q", ref.Name, ref.Version)}
	case state == api.AdmissionQueued:
		return api.Result{Phase: api.Pending, Reason: b.admission.Reason, Message: b.admission.Message}
	case state == api.AdmissionIdle && b.traversal.pause != nil:
		return api.Result{Phase: api.Waiting, Reason: b.traversal.pause.Reason, Message: truncateMessage(b.traversal.pause.Message)}
	default:
		return api.Result{Phase: api.Running, Message: describeActivity(b.status.Steps)}
	}
}

func (b *statusBuilder) setPhase(current api.Result) {
	status := b.status
	if current.Phase != status.Phase {
		status.Timeline = append(status.Timeline, api.PhaseInterval{Phase: current.Phase, Since: *toMicroTime(b.clock.now)})
		status.Timeline = status.Timeline[max(len(status.Timeline)-maxTimelineLength, 0):]
	}
	status.Phase, status.Reason, status.Message = current.Phase, current.Reason, current.Message
	if status.Phase.IsTerminal() && status.Phase != api.Succeeded {
		status.Output, status.OutputRecord, status.EncryptedOutput = nil, "", api.EncryptedValue{}
	}
}

// describeActivity names the first step whose container is blocked, or else the active steps.
func describeActivity(steps []api.StepStatus) string {
	const limit = 3
	var names []string
	for step := range WalkOpenAttempts(steps) {
		if step.Job != "" && step.Phase == api.StepPending && step.Reason != api.ReasonStarting {
			return truncateMessage(fmt.Sprintf("Step %q cannot start yet: %s", step.Name, step.Message))
		}
	}
	for i := range steps {
		if steps[i].Phase.IsActive() {
			names = append(names, steps[i].Name)
		}
	}
	if len(names) > limit {
		names = append(names[:limit], fmt.Sprintf("and %d more", len(names)-limit))
	}
	return strings.TrimSpace("Running " + strings.Join(names, ", "))
}

func formatProgress(steps []api.StepStatus) string {
	terminalCount := 0
	for i := range steps {
		if steps[i].Phase.IsTerminal() {
			terminalCount++
		}
	}
	return fmt.Sprintf("%d/%d", terminalCount, len(steps))
}

func (b *statusBuilder) setConditions() {
	status := b.status
	setCondition := func(kind string, value metav1.ConditionStatus, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: kind, Status: value, Reason: cmp.Or(string(status.Reason), string(status.Phase)), Message: message,
			LastTransitionTime: metav1.NewTime(b.clock.now.Truncate(time.Second)),
		})
	}
	if status.Phase.IsTerminal() {
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionReconciling)
	}
	switch {
	case !status.Phase.IsTerminal():
		setCondition(api.ConditionSucceeded, metav1.ConditionUnknown, "")
		setCondition(api.ConditionReconciling, metav1.ConditionTrue, status.Message)
	case status.Phase == api.Succeeded:
		setCondition(api.ConditionSucceeded, metav1.ConditionTrue, status.Message)
	default:
		setCondition(api.ConditionSucceeded, metav1.ConditionFalse, status.Message)
		setCondition(api.ConditionStalled, metav1.ConditionTrue, status.Message)
	}
	if b.traversal.isFinished {
		setCondition(api.ConditionFinished, metav1.ConditionTrue, "")
	} else {
		setCondition(api.ConditionFinished, metav1.ConditionFalse, "")
	}
}

// computeTerminalResult returns the terminal phase, or nil if it is not known yet. Succeeded is not known while a finally
// step can still fail.
func (b *statusBuilder) computeTerminalResult() *api.Result {
	result := b.status.Result
	if result == nil || result.Phase != api.Succeeded {
		return result
	}
	if b.isAborted {
		return &api.Result{Phase: api.Failed, Reason: api.ReasonRecordLost, Message: "The steps succeeded, but the run was aborted before it finished"}
	}
	compiled := b.definition.Plan
	for i, step := range compiled.Finally.Steps {
		if status := &b.status.Steps[len(compiled.Steps.Steps)+i]; status.Phase.IsFailure() && !step.ContinueOnError {
			return new(buildStepFailureResult(step.Name, status.Outcome))
		} else if status.Reason == api.ReasonStopped && step.Value.Stop == api.Failed {
			return &api.Result{Phase: api.Failed, Reason: api.ReasonStopped, Message: status.Message}
		} else if !status.Phase.IsTerminal() {
			return nil
		}
	}
	return &api.Result{Phase: api.Succeeded, Reason: result.Reason, Message: buildSuccessMessage(result.Message, b.status.ToleratedFailures)}
}

func buildSuccessMessage(message string, tolerated int32) string {
	parts := []string{message}
	switch {
	case tolerated == 1:
		parts = append(parts, "1 failure was tolerated")
	case tolerated > 1:
		parts = append(parts, fmt.Sprintf("%d failures were tolerated", tolerated))
	case message == "":
		return "All steps completed"
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
