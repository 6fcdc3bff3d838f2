package engine

import (
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

func (r *reconciliation) startPause(s *step) error {
	if s.Pause.Prompt != nil {
		return r.startPrompt(s)
	}
	wait := s.Pause.Wait
	value, err := r.evaluator.evaluateField(s.frame, wait.Time, nil)
	if err != nil {
		return err
	}
	end, err := wait.ComputeEndTime(value, r.now)
	if err != nil {
		return fmt.Errorf("%s: %w", wait.Time.Field, err)
	}
	if end.Before(r.now) {
		end = r.now
	}
	if isShortWait(r.now, end) && !r.requestSlot() {
		return nil
	}
	r.markStepStarted(s)
	s.status.Pause = &api.PauseStatus{Deadline: *toMicroTime(end)}
	return nil
}

func (r *reconciliation) continuePause(s *step) {
	if s.Pause.Prompt != nil {
		r.continuePrompt(s)
		return
	}
	end := s.status.Pause.Deadline.Time
	s.status.Outcome = api.Outcome{Phase: api.StepPending, Reason: api.ReasonSleeping, Message: "Waiting until " + formatTimestamp(end)}
	switch {
	case r.isHalted(s.frame):
		r.finishStep(s, r.buildCancelledOutcome(), r.now)
	case r.advanceSleep(s, s.status.StartTime.Time, end):
		r.isResumed = true
		r.finishWithOutput(s, "", nil, end)
	}
}

func isShortWait(from, until time.Time) bool { return until.Sub(from) <= plan.MaxShortWait }

// advanceSleep reports whether a wait or a backoff has elapsed. Until then a short one keeps the slot, and a long one is a
// pause.
func (r *reconciliation) advanceSleep(s *step, from, until time.Time) bool {
	switch {
	case r.checkDeadline(until):
		return true
	case isShortWait(from, until):
		r.requestSlot()
	default:
		r.recordPause(s, api.ReasonSleeping)
	}
	return false
}

// markPaused sets a step to Pending with a reason that needs no slot.
func (t *traversal) markPaused(s *step, reason api.Reason, message string) {
	s.status.Outcome = api.Outcome{Phase: api.StepPending, Reason: reason, Message: truncateMessage(message)}
	t.recordPause(s, reason)
}

// recordPause records a step as the reason why the run is Waiting. The first step takes precedence, except that
// AwaitingResponse overrides other reasons.
func (t *traversal) recordPause(s *step, reason api.Reason) {
	if t.pause == nil || reason == api.ReasonAwaitingResponse && t.pause.Reason != reason {
		t.pause = &api.Outcome{Reason: reason, Message: fmt.Sprintf("Step %q: %s", s.getPath(), s.status.Message)}
	}
}
