package engine

import (
	"iter"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// frame pairs a block of the plan with its statuses: spec.steps, spec.finally, or one iteration.
type frame struct {
	block *plan.Block
	steps []api.StepStatus
	// outer is the enclosing frame, whose steps are visible to expressions in this one.
	outer   *frame
	finally bool
	// loop and iteration are set for an iteration.
	loop      *step
	iteration *api.Iteration
}

// step pairs a step of the plan with its status.
type step struct {
	*plan.Step
	status *api.StepStatus
	frame  *frame
}

func (r *reconciliation) buildStepsFrame() *frame {
	return &frame{block: &r.plan.Steps, steps: r.status.Steps[:len(r.plan.Steps.Steps)]}
}

func (r *reconciliation) buildFinallyFrame(steps *frame) *frame {
	return &frame{block: &r.plan.Finally, steps: r.status.Steps[len(r.plan.Steps.Steps):], outer: steps, finally: true}
}

// getPath returns the step's path within its run: build, or rollout[3].deploy.
func (s *step) getPath() steppath.Path {
	var parent steppath.Path
	if loop := s.frame.loop; loop != nil {
		parent = loop.getPath().JoinIteration(s.frame.iteration.Index)
	}
	return parent.JoinStep(s.Name)
}

// isHalted reports whether f must start no further step, because its iteration, its loop or the run has ended.
func (r *reconciliation) isHalted(f *frame) bool {
	if f.loop != nil && (f.iteration.Phase == api.StepFailed || f.loop.status.Loop.Stopping != nil) {
		return true
	}
	return r.status.Result != nil && !f.finally
}

// advanceBlock starts or continues each step of f, and reports whether no step is active or can still start.
func (r *reconciliation) advanceBlock(f *frame) (done bool) {
	for _, i := range f.block.Order {
		if f.steps[i].Phase.IsTerminal() {
			continue
		}
		s := &step{Step: f.block.Steps[i], status: &f.steps[i], frame: f}
		if s.status.Phase == api.StepNotStarted && !r.isObserving {
			r.startStep(s)
		}
		if s.status.Phase.IsActive() {
			r.continueStep(s)
		}
	}
	halted := r.isHalted(f)
	return !slices.ContainsFunc(f.block.Order, func(i int) bool {
		return f.steps[i].Phase.IsActive() || f.steps[i].Phase == api.StepNotStarted && !halted
	})
}

func (f *frame) areAllTerminal(indexes []int) bool {
	// The last step is the most likely to be unfinished.
	for _, i := range slices.Backward(indexes) {
		if !f.steps[i].Phase.IsTerminal() {
			return false
		}
	}
	return true
}

// WalkLiveSteps yields each top-level step, and each step of the running iterations.
func WalkLiveSteps(steps []api.StepStatus) iter.Seq[*api.StepStatus] {
	return steppath.WalkStatuses(steps, steppath.SelectActive)
}

// WalkOpenTasks yields each step that has an open attempt, with the task that the attempt executes.
func WalkOpenTasks(p *plan.Plan, steps []api.StepStatus) iter.Seq2[*api.StepStatus, *plan.Task] {
	return func(yield func(*api.StepStatus, *plan.Task) bool) {
		for path, step := range steppath.WalkSteps(steps, steppath.SelectActive) {
			if step.Attempt != nil && !yield(step, p.FindStep(string(path)).GetAttemptTask()) {
				return
			}
		}
	}
}

// WalkOpenAttempts yields each step that has an open attempt.
func WalkOpenAttempts(steps []api.StepStatus) iter.Seq[*api.StepStatus] {
	return func(yield func(*api.StepStatus) bool) {
		WalkLiveSteps(steps)(func(step *api.StepStatus) bool { return step.Attempt == nil || yield(step) })
	}
}

// findStatus returns the status of the named step. The compiler has checked that it is visible from f.
func (f *frame) findStatus(name string) *api.StepStatus {
	if i, ok := f.block.FindIndex(name); ok {
		return &f.steps[i]
	}
	return f.outer.findStatus(name)
}
