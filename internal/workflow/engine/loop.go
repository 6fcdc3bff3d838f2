package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

func (r *reconciliation) startLoop(s *step) error {
	if !r.requestSlot() {
		return nil
	}
	state := &api.LoopStatus{Total: s.Loop.Max}
	if forEach := s.Loop.ForEach; forEach != nil {
		items, err := r.evaluator.evaluateField(s.frame, forEach, nil)
		if err != nil {
			return err
		}
		if items.Kind() == expr.KindString {
			return fmt.Errorf(`%s: must evaluate to a list, but is a String%s`, forEach.Field,
				cmp.Or(expr.ExplainUnparsedJSON(items.ToText()), `; split it into lines with .split("\n")`))
		} else if items.Kind() != expr.KindArray {
			return fmt.Errorf("%s: must evaluate to a list, but is of type %s%s", forEach.Field, items.Kind(), describeMissingOutput(s.frame, forEach))
		}
		if requiredRuns, remainingRuns := items.Len()*len(s.Loop.Body.Steps), int(max(MaxStepRuns-r.usage.computeTotal().StepRuns, 0)); requiredRuns > remainingRuns {
			return fmt.Errorf("%w: %d items require %d step runs, but only %d of %d remain; process more data in each iteration",
				errLimit, items.Len(), requiredRuns, remainingRuns, MaxStepRuns)
		}
		state.Items, state.Total = r.store.PutValue(items.ToJSON()), int32(items.Len())
		r.store.valueCache[state.Items] = items
	}
	r.markStepStarted(s)
	s.status.Loop = state
	return nil
}

func (r *reconciliation) continueLoop(s *step) {
	state := s.status.Loop
	active := state.Active
	state.Active = nil
	for i := range active {
		r.advanceIteration(s, &active[i])
	}
	for r.canStartIteration(s) && r.canStartStep() {
		iteration := &api.Iteration{Index: state.Started, Phase: api.StepRunning}
		for _, body := range s.Loop.Body.Steps {
			iteration.Steps = append(iteration.Steps, newStepStatus(body.Name, false))
		}
		state.Started++
		state.ResumeTime = nil
		r.advanceIteration(s, iteration)
	}

	switch idle := len(state.Active) == 0; {
	case idle && state.Stopping != nil:
		r.finishLoop(s, *state.Stopping)
	case idle && state.Succeeded+state.Failed == state.Total:
		r.finishLoop(s, api.Outcome{Phase: api.StepSucceeded})
	case idle && r.isHalted(s.frame):
		r.finishLoop(s, r.buildCancelledOutcome())
	case idle && state.ResumeTime != nil && r.now.Before(state.ResumeTime.Time):
		r.markPaused(s, api.ReasonBetweenBatches, fmt.Sprintf("%s; the next start at %s", describeLoopProgress(state), formatTimestamp(state.ResumeTime.Time)))
	default:
		s.status.Outcome = api.Outcome{Phase: api.StepRunning, Message: describeLoopProgress(state)}
	}
}

// canStartIteration reports whether parallelism, batchSize and the pause between batches allow another iteration.
func (r *reconciliation) canStartIteration(s *step) bool {
	loop, state := s.Loop, s.status.Loop
	if r.isHalted(s.frame) || state.Stopping != nil || state.Started == state.Total || len(state.Active) >= int(loop.Parallelism) {
		return false
	}
	if loop.BatchSize == 0 || state.Started == 0 || state.Started%loop.BatchSize != 0 {
		return true
	}
	if len(state.Active) > 0 {
		return false
	}
	if state.ResumeTime == nil {
		if loop.Pause == 0 || r.resultCache.isLastBatchReused(s) {
			return true
		}
		state.ResumeTime = toMicroTime(r.now.Add(loop.Pause))
	}
	return r.checkDeadline(state.ResumeTime.Time)
}

// advanceIteration advances one iteration, and appends it to the loop's active or finished list.
func (r *reconciliation) advanceIteration(s *step, iteration *api.Iteration) {
	state := s.status.Loop
	f := &frame{block: &s.Loop.Body, steps: iteration.Steps, outer: s.frame, loop: s, iteration: iteration}
	if !r.advanceBlock(f) {
		state.Active = append(state.Active, *iteration)
		return
	}
	isInterrupted := slices.ContainsFunc(iteration.Steps, func(step api.StepStatus) bool {
		return step.Phase == api.StepNotStarted || step.Phase == api.StepCancelled
	})
	switch {
	case iteration.Phase == api.StepFailed:
	case isInterrupted:
		iteration.Phase = api.StepCancelled
	default:
		iteration.Phase = api.StepSucceeded
		state.Succeeded++
	}
	state.Finished = append(state.Finished, *iteration)
	if s.Loop.Until != nil && iteration.Phase != api.StepCancelled {
		r.checkUntilCondition(s, f)
	}
}

func (r *reconciliation) checkUntilCondition(s *step, f *frame) {
	var isTrue bool
	var err error
	if f.iteration.Phase == api.StepSucceeded {
		isTrue, err = r.evaluator.evaluateCondition(f, s.Loop.Until, nil)
	}
	switch state := s.status.Loop; {
	case err != nil:
		r.stopLoop(s, r.store.buildErrorOutcome(err), r.now)
	case isTrue:
		r.stopLoop(s, api.Outcome{Phase: api.StepSucceeded}, r.now)
	case state.Started == state.Total:
		r.stopLoop(s, r.store.buildErrorOutcome(fmt.Errorf("%w: loop.until is still false after %d iterations, which is loop.max", errLimit, state.Total)), r.now)
	}
}

// failIteration fails the iteration of a failed step, and the loop if that exceeds maxListedFailures.
func (r *reconciliation) failIteration(s *step, outcome api.Outcome, at time.Time) {
	iteration, loop := s.frame.iteration, s.frame.loop
	if iteration.Phase == api.StepFailed {
		return
	}
	iteration.Phase = api.StepFailed
	state := loop.status.Loop
	if state.Failed++; state.Failed <= loop.Loop.MaxFailures {
		return
	}
	message := fmt.Sprintf("%s: %s", s.getPath(), outcome.Message)
	if loop.Loop.MaxFailures > 0 {
		message = fmt.Sprintf("%d iterations failed, which exceeds maxFailures; the last failure was %s", state.Failed, message)
	}
	reason := api.ReasonIterationFailed
	if outcome.Reason == api.ReasonLimitExceeded {
		reason = outcome.Reason
	}
	r.stopLoop(loop, api.Outcome{Phase: api.StepFailed, Reason: reason, Message: truncateMessage(message)}, at)
}

// stopLoop sets the outcome with which a loop will end. A failure propagates immediately, even while iterations are active.
func (r *reconciliation) stopLoop(s *step, outcome api.Outcome, at time.Time) {
	if s.status.Loop.Stopping != nil {
		return
	}
	s.status.Loop.Stopping = &outcome
	if outcome.Phase.IsFailure() {
		r.propagateFailure(s, outcome, at)
	}
}

func (r *reconciliation) finishLoop(s *step, outcome api.Outcome) {
	state := s.status.Loop
	state.Stopping, state.ResumeTime = nil, nil
	if outcome.Phase != api.StepSucceeded {
		r.finishStep(s, outcome, r.now)
		return
	}
	output, end, err := r.store.collectLoopResults(s)
	if err != nil {
		r.finishStep(s, r.store.buildErrorOutcome(err), r.now)
		return
	}
	r.status.ToleratedFailures += state.Failed
	r.finishWithOutput(s, "", output.ToJSON(), end)
	s.status.Message = describeLoopProgress(state)
}

func describeLoopProgress(state *api.LoopStatus) string {
	text := fmt.Sprintf("%d of %d iterations done", state.Succeeded+state.Failed, state.Total)
	if state.Failed > 0 {
		text += fmt.Sprintf(", %d failed", state.Failed)
	}
	return text
}
