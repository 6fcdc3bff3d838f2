package client

import (
	"cmp"
	"errors"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// Iteration is one execution of a loop's body.
type Iteration struct {
	Index int32
	Phase api.StepPhase
	Steps []Step
}

// HasFailure reports whether a step of the iteration failed, also under continueOnError.
func (it Iteration) HasFailure() bool {
	return slices.ContainsFunc(it.Steps, func(step Step) bool { return step.Phase.IsFailure() })
}

func (s Step) wrapIterations(stored []api.Iteration) []Iteration {
	iterations := make([]Iteration, len(stored))
	for i, it := range stored {
		path, steps := steppath.Path(s.Path).JoinIteration(it.Index), slices.Repeat([]Step{s.newChild(it)}, len(it.Steps))
		for j := range steps {
			steps[j].StepStatus, steps[j].Path = &it.Steps[j], string(path.JoinStep(it.Steps[j].Name))
		}
		iterations[i] = Iteration{Index: it.Index, Phase: it.Phase, Steps: steps}
	}
	return iterations
}

// ListIterations returns all the iterations of loop in index order, or nil if the step is not a loop.
func (r *Run) ListIterations(loop Step) ([]Iteration, error) {
	if loop.Loop == nil {
		return nil, nil
	}
	stored, err := r.archive.ReadIterations(loop.Loop)
	return loop.wrapIterations(stored), err
}

// ListFailedIterations returns all the iterations of a loop in which a step failed, in order.
func (r *Run) ListFailedIterations(loop Step) ([]Iteration, error) {
	iterations, err := r.ListIterations(loop)
	return slices.DeleteFunc(iterations, func(it Iteration) bool { return !it.HasFailure() }), err
}

// SampleIterations returns all the iterations of a short loop, and otherwise the latest few of each phase, in index
// order. Its cost is independent of the loop's length.
func (r *Run) SampleIterations(loop Step) ([]Iteration, error) {
	const maxUnsampled, maxFailed, maxPages = 10, 10, 16
	if loop.Loop == nil || loop.Loop.Started <= maxUnsampled {
		return r.ListIterations(loop)
	}
	toleratedCount, err := r.countToleratedInBody(loop)
	if err != nil {
		return nil, err
	}
	// tolerated is the category of iterations that succeeded although a step failed under continueOnError.
	const tolerated api.StepPhase = "Tolerated"
	remaining := map[api.StepPhase]int{
		api.StepRunning: 5, api.StepFailed: min(int(loop.Loop.Failed), maxFailed), tolerated: min(toleratedCount, maxFailed),
		api.StepCancelled: 1, api.StepSucceeded: 2,
	}
	var sample []Iteration
	pages := 0
	for page, err := range r.archive.ReadIterationPages(loop.Loop) {
		if err != nil {
			return nil, err
		}
		for _, it := range slices.Backward(loop.wrapIterations(page)) {
			category := it.Phase
			if it.Phase == api.StepSucceeded && it.HasFailure() {
				category = tolerated
			}
			if remaining[category] > 0 {
				remaining[category]--
				sample = append(sample, it)
			}
		}
		if pages++; remaining[api.StepFailed]+remaining[tolerated] == 0 && len(sample) > 0 || pages == maxPages {
			break
		}
	}
	slices.SortFunc(sample, func(a, b Iteration) int { return cmp.Compare(a.Index, b.Index) })
	return sample, nil
}

// CountFailures returns the number of failures in a loop: its failed iterations, and the steps of its body that failed
// under continueOnError. It is 0 for a step that is not a loop.
func (r *Run) CountFailures(loop Step) (int, error) {
	if loop.Loop == nil {
		return 0, nil
	}
	toleratedCount, err := r.countToleratedInBody(loop)
	return int(loop.Loop.Failed) + toleratedCount, err
}

// countToleratedInBody derives the count from status.toleratedFailures, which covers the whole run. It reads the loop's
// Records only if several loops can have contributed to that.
func (r *Run) countToleratedInBody(loop Step) (int, error) {
	remainder := int(r.Status.ToleratedFailures)
	if remainder == 0 {
		return 0, nil
	}
	compiled, err := r.GetPlan()
	if compiled == nil {
		return 0, err
	}
	var candidates []string
	for _, step := range r.Steps {
		if step.isTolerated(compiled) {
			remainder--
		}
		if step.Loop != nil && step.Phase == api.StepSucceeded {
			remainder -= int(step.Loop.Failed)
		}
		if step.Loop != nil && slices.ContainsFunc(compiled.FindStep(step.Path).Loop.Body.Steps, func(body *plan.Step) bool { return body.ContinueOnError }) {
			candidates = append(candidates, step.Name)
		}
	}
	switch {
	case remainder <= 0 || !slices.Contains(candidates, loop.Name):
		return 0, nil
	case len(candidates) == 1:
		return remainder, nil
	}
	steps, err := r.SelectSteps(loop.Path)
	return len(slices.DeleteFunc(steps, func(step Step) bool { return step.parent == nil || !step.isTolerated(compiled) })), err
}

// ReadItem returns the item of the iteration that a step belongs to. ok is false outside a forEach loop, and if the
// Record of the items is lost.
func (r *Run) ReadItem(step Step) (item expr.Value, ok bool, err error) {
	if step.parent == nil {
		return expr.Value{}, false, nil
	}
	items, err := r.archive.GetValue(step.parent.Loop.Items)
	if errors.Is(err, offload.ErrLost) {
		return expr.Value{}, false, nil
	}
	return items.GetItem(int(step.index)), items.Kind() == expr.KindArray, err
}

// DescribeItem returns that item as one line, or "" if there is none.
func (r *Run) DescribeItem(step Step) (string, error) {
	const maxLength = 120
	item, ok, err := r.ReadItem(step)
	if !ok {
		return "", err
	}
	// A blank string or null would otherwise be displayed as nothing.
	return cmp.Or(TruncateLine(item.ToText(), maxLength), TruncateLine(string(item.ToJSON()), maxLength)), err
}
