package engine

import (
	"fmt"
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// maxQuestionBytes bounds a question after its expressions are evaluated.
const maxQuestionBytes = 16 << 10

func (r *reconciliation) startPrompt(s *step) error {
	prompt := s.Pause.Prompt
	if s.shouldNotify(r.exe) && !r.requestCapacity(s, prompt.Notify) {
		return nil
	}
	question, err := r.evaluator.evaluateField(s.frame, prompt.Question, nil)
	if err != nil {
		return err
	}
	if len(question.ToText()) > maxQuestionBytes {
		return fmt.Errorf("%s: %w: a question is limited to %d KiB", prompt.Question.Field, errLimit, maxQuestionBytes>>10)
	}
	responders, err := r.evaluator.evaluateResponders(s)
	if err != nil {
		return err
	}
	r.markStepStarted(s)
	s.status.Pause = &api.PauseStatus{
		// The prefix prevents YAML from parsing the ID as a number.
		ID:       "p" + computeDigest(r.facts.Entropy, string(s.getPath()))[:19],
		Deadline: *toMicroTime(r.now.Add(prompt.Timeout)),
		Question: r.store.GetSensitiveStrings().MaskText(question.ToText()), Responders: responders, Answers: prompt.Answers, Notifying: s.shouldNotify(r.exe),
	}
	for _, field := range prompt.Fields {
		s.status.Pause.Fields = append(s.status.Pause.Fields, field.Parameter)
	}
	if s.status.Pause.Notifying {
		return r.openAttempt(s, prompt.Notify)
	}
	return nil
}

func (r *reconciliation) continuePrompt(s *step) {
	prompt, pause := s.Pause.Prompt, s.status.Pause
	var notifyResult *attemptResult
	if pause.Notifying {
		// The pause cannot end while its notify Job has an open attempt.
		if notifyResult = r.advanceTask(s, prompt.Notify); s.status.Attempt != nil {
			return
		}
		pause.Notifying = notifyResult == nil
	}
	if r.isHalted(s.frame) {
		r.finishStep(s, r.buildCancelledOutcome(), r.now)
		return
	}
	if response, reply := findFirstValidResponse(r.facts.Responses, prompt, pause); response != nil {
		pause.Response = &api.AcceptedResponse{Name: response.Name, UID: response.UID, By: response.Spec.By, Time: response.CreationTimestamp}
		r.finishPrompt(s, reply, r.now)
		return
	}
	switch {
	case notifyResult != nil && notifyResult.Phase != api.StepSucceeded:
		notifyResult.Message = "notify: " + notifyResult.Message
		r.finishStep(s, notifyResult.Outcome, notifyResult.endTime)
	case r.checkDeadline(pause.Deadline.Time):
		reply := expr.NewString(prompt.Default)
		if prompt.Fields != nil {
			reply = prompt.Fields.GetDefaults()
		}
		r.finishPrompt(s, reply, pause.Deadline.Time)
	case !pause.Notifying:
		r.markPaused(s, api.ReasonAwaitingResponse, fmt.Sprintf("Waiting for a Response with pauseID %s, until %s", pause.ID, formatTimestamp(pause.Deadline.Time)))
	}
}

func findFirstValidResponse(responses []api.Response, prompt *plan.Prompt, pause *api.PauseStatus) (*api.Response, expr.Value) {
	for i := range responses {
		if response := &responses[i]; response.Spec.PauseID == pause.ID {
			if reply, refusal := parseResponse(prompt, pause, response); refusal == nil {
				return response, reply
			}
		}
	}
	return nil, expr.Value{}
}

// finishPrompt ends an ask or a form with reply: the answer or values of its Response, or else the defaults.
func (r *reconciliation) finishPrompt(s *step, reply expr.Value, at time.Time) {
	prompt, response := s.Pause.Prompt, s.status.Pause.Response
	field, by := "answer", ""
	if prompt.Fields != nil {
		field = "values"
	}
	if response != nil {
		by = response.By
	}
	s.status.Pause.Notifying, r.isResumed = false, true
	r.finishWithOutput(s, "", expr.NewObject(variableMap{field: reply, "by": expr.NewString(by), "timedOut": expr.NewBool(response == nil)}).ToJSON(), at)

	if !s.IsApproval() || response != nil && slices.Contains(prompt.ContinueOn, reply.ToText()) {
		return
	}
	message := fmt.Sprintf("Nobody answered step %q in time", s.getPath())
	if response != nil {
		message = fmt.Sprintf("%s answered step %q with %q", by, s.getPath(), reply.ToText())
	}
	r.declineRun(message, at)
}

// declineRun cancels a run whose approval was not given.
func (r *reconciliation) declineRun(message string, at time.Time) {
	r.setResult(api.Result{Phase: api.Cancelled, Reason: api.ReasonDeclined, Message: message}, at)
}
