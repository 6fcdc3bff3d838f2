package engine

import (
	"fmt"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
)

func shouldSkipSideEffects(exe *api.Execution) bool {
	return exe.Spec.IsPreview() && !exe.Spec.AllowSideEffects
}

// shouldMock reports whether the step's mock replaces it. With allowSideEffects it is false for an ask, a form, or a loop
// that contains one, so that a mock never approves a side effect.
func (s *step) shouldMock(exe *api.Execution) bool {
	return s.Mock != nil && exe.Spec.IsPreview() && (shouldSkipSideEffects(exe) || !s.HasPrompt())
}

// shouldNotify reports whether a pause runs its notify task, which is a side effect.
func (s *step) shouldNotify(exe *api.Execution) bool {
	return s.Pause.Prompt != nil && s.Pause.Prompt.Notify != nil && !shouldSkipSideEffects(exe)
}

func (r *reconciliation) applyMock(s *step) error {
	// The steps of the called Workflow are unknown here, and running it despite its mock would be no safer.
	if s.HasCall() && !shouldSkipSideEffects(r.exe) {
		r.finishStep(s, api.Outcome{Phase: api.StepFailed, Reason: api.ReasonPreview, Message: "With allowSideEffects a mock cannot replace a call, " +
			"which may contain an approval: mock the called Workflow's steps instead"}, r.now)
		return nil
	}
	output, err := r.evaluator.evaluateField(s.frame, s.Mock, nil)
	if err != nil {
		return err
	}
	r.completeStep(s, api.ReasonMocked, output)
	if answer, _ := output.GetField("answer"); s.IsApproval() && !slices.Contains(s.Pause.Prompt.ContinueOn, answer.ToText()) {
		r.declineRun(fmt.Sprintf("The mock of step %q has the answer %q", s.getPath(), r.store.GetSensitiveStrings().MaskText(answer.ToText())), r.now)
	}
	return nil
}
