// Package steppath identifies the steps of a run by path, and traverses step statuses through loops of any depth.
package steppath

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Path identifies a step (build, rollout[3].deploy) or an iteration (rollout[3]). The empty Path is the run itself.
// Child names, idempotency keys and pause IDs hash this text, so its format must not change.
type Path string

// JoinStep returns the path of the named step in the run or iteration p.
func (p Path) JoinStep(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "." + Path(name)
}

// JoinIteration returns the path of one iteration of the loop p.
func (p Path) JoinIteration(index int32) Path {
	return p + "[" + Path(strconv.Itoa(int(index))) + "]"
}

// GetParent returns the iteration that contains a step, or the loop that contains an iteration. It is empty for a
// top-level step.
func (p Path) GetParent() Path {
	return p[:max(strings.LastIndexAny(string(p), ".["), 0)]
}

// ParseNames returns the step names in p, outermost first: rollout and deploy for rollout[3].deploy. For the path of
// an iteration, the last name is empty.
func (p Path) ParseNames() []string {
	name, rest, inLoop := strings.Cut(string(p), "[")
	if !inLoop {
		return []string{name}
	}
	_, rest, _ = strings.Cut(rest, "].")
	return append([]string{name}, Path(rest).ParseNames()...)
}

// IterationSelector returns the iterations of a loop that WalkSteps descends into.
type IterationSelector func(*api.LoopStatus) []api.Iteration

// SelectActive selects the running iterations.
func SelectActive(loop *api.LoopStatus) []api.Iteration { return loop.Active }

// SelectInline selects the iterations that are stored in status and not in a Record: finished, then running.
func SelectInline(loop *api.LoopStatus) []api.Iteration {
	return slices.Concat(loop.Finished, loop.Active)
}

// WalkSteps yields each step with its path, depth first. It yields a loop before it selects that loop's iterations.
func WalkSteps(steps []api.StepStatus, selector IterationSelector) iter.Seq2[Path, *api.StepStatus] {
	return func(yield func(Path, *api.StepStatus) bool) { walkBlock("", steps, selector, true, yield) }
}

// WalkStatuses is WalkSteps without the paths, which cost an allocation for each step in a loop.
func WalkStatuses(steps []api.StepStatus, selector IterationSelector) iter.Seq[*api.StepStatus] {
	return func(yield func(*api.StepStatus) bool) {
		walkBlock("", steps, selector, false, func(_ Path, step *api.StepStatus) bool { return yield(step) })
	}
}

func walkBlock(parent Path, steps []api.StepStatus, selector IterationSelector, needsPaths bool, yield func(Path, *api.StepStatus) bool) bool {
	for i := range steps {
		step, path := &steps[i], parent.JoinStep(steps[i].Name)
		if !yield(path, step) {
			return false
		}
		if step.Loop == nil {
			continue
		}
		for _, iteration := range selector(step.Loop) {
			var iterationPath Path
			if needsPaths {
				iterationPath = path.JoinIteration(iteration.Index)
			}
			if !walkBlock(iterationPath, iteration.Steps, selector, needsPaths, yield) {
				return false
			}
		}
	}
	return true
}

// FindPause returns the step whose open or closed pause has pauseID, and its path. The step is nil if there is none.
func FindPause(steps []api.StepStatus, selector IterationSelector, pauseID string) (*api.StepStatus, Path) {
	for path, step := range WalkSteps(steps, selector) {
		// The pause of a wait step has no ID.
		if step.Pause != nil && step.Pause.ID == pauseID && pauseID != "" {
			return step, path
		}
	}
	return nil, ""
}
