package client

import (
	"cmp"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// Step is a step of a run, or of one iteration of a loop.
type Step struct {
	*api.StepStatus
	// Path is the step's name, prefixed inside a loop with its iteration, as in rollout[3].deploy.
	Path string

	// parent is the loop that contains the step, or nil. index is then the index of its iteration.
	parent *api.StepStatus
	index  int32
	// blockEnded is true once the step's run or iteration starts no more steps.
	blockEnded bool
}

// FormatElapsed returns the duration of a finished step, or the time since an unfinished one started.
func (s Step) FormatElapsed() string { return formatElapsed(s.Duration, s.StartTime) }

// IsUnreached reports whether the step has not started and never will.
func (s Step) IsUnreached() bool { return s.Phase == api.StepNotStarted && s.blockEnded }

// IsReused reports whether a retry took the step's result from the retried run.
func (s Step) IsReused() bool { return s.Reason == api.ReasonReused }

// HasOutput reports whether the step stored an output. A failed step may have one, such as an HTTP response.
func (s Step) HasOutput() bool { return s.Output != nil || s.OutputRecord != "" }

// IsOpenQuestion reports whether the step is an ask or a form that can still be answered.
func (s Step) IsOpenQuestion() bool {
	return s.Phase.IsActive() && s.Pause != nil && s.Pause.ID != "" && s.Pause.Response == nil
}

// HasLog reports whether the step has a container log to display. A notify container's log is excluded, because it may
// contain the answer link.
func (s Step) HasLog() bool { return s.Job != "" && s.Pause == nil }

// FormatDetail returns the one-line text to display next to the step's phase.
func (s Step) FormatDetail() string {
	switch {
	case s.IsOpenQuestion():
		return cmp.Or(s.Pause.Question, "Waiting for a form to be submitted")
	case s.IsUnreached():
		return "did not run"
	default:
		return cmp.Or(s.Message, string(s.Reason))
	}
}

// matchesPath reports whether path selects the step, its loop or its iteration. A bare step name matches every
// iteration.
func (s Step) matchesPath(path string) bool {
	return path == "" || s.Name == path || isWithin(s.Path, path)
}

// isWithin reports whether path is ancestor, or lies inside that loop or iteration.
func isWithin(path, ancestor string) bool {
	return path != "" && (path == ancestor || isWithin(string(steppath.Path(path).GetParent()), ancestor))
}

// flattenStep returns the top-level step root, followed by the steps of the iterations that selector returns.
func flattenStep(root Step, selector steppath.IterationSelector) (steps []Step) {
	// prototypes holds, by iteration path, the fields that the steps of that iteration share.
	prototypes := map[steppath.Path]Step{"": root}
	for path, status := range steppath.WalkSteps([]api.StepStatus{*root.StepStatus}, func(loop *api.LoopStatus) []api.Iteration {
		parent, iterations := steps[len(steps)-1], selector(loop)
		for _, iteration := range iterations {
			prototypes[steppath.Path(parent.Path).JoinIteration(iteration.Index)] = parent.newChild(iteration)
		}
		return iterations
	}) {
		step := prototypes[path.GetParent()]
		step.StepStatus, step.Path = status, string(path)
		steps = append(steps, step)
	}
	return steps
}

// newChild returns a Step without a status or a path, for the given iteration of the loop s.
func (s Step) newChild(iteration api.Iteration) Step {
	return Step{parent: s.StepStatus, index: iteration.Index, blockEnded: s.blockEnded || iteration.Phase.IsTerminal()}
}

// ListRecentSteps returns the steps in status, each loop followed by the steps of its inline iterations. It reads no
// Record.
func (r *Run) ListRecentSteps() []Step {
	var steps []Step
	for _, step := range r.Steps {
		steps = append(steps, flattenStep(step, steppath.SelectInline)...)
	}
	return steps
}

// SelectSteps returns the steps that match path, including offloaded iterations. An empty path matches all.
func (r *Run) SelectSteps(path string) (steps []Step, err error) {
	topLevelName := steppath.Path(path).ParseNames()[0]
	declared := slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Name == topLevelName })
	selectAll := func(loop *api.LoopStatus) (iterations []api.Iteration) {
		if err == nil {
			iterations, err = r.archive.ReadIterations(loop)
		}
		return iterations
	}
	for _, step := range r.Steps {
		if !declared || step.Name == topLevelName {
			steps = append(steps, flattenStep(step, selectAll)...)
		}
	}
	return slices.DeleteFunc(steps, func(s Step) bool { return !s.matchesPath(path) }), err
}

// FindStep returns the step that matches path, or a NotFoundError unless exactly one does.
func (r *Run) FindStep(path string) (Step, error) {
	recent := r.ListRecentSteps()
	if i := slices.IndexFunc(recent, func(s Step) bool { return s.Path == path }); i >= 0 {
		return recent[i], nil
	}
	steps, err := r.SelectSteps(path)
	switch {
	case err != nil:
		return Step{}, err
	case len(steps) == 0:
		return Step{}, r.newStepNotFoundError(path)
	case len(steps) > 1:
		return Step{}, newNotFoundError("%q matches %d steps of %s: specify one, such as %s", path, len(steps), r.Name, steps[0].Path)
	}
	return steps[0], nil
}

func (r *Run) newStepNotFoundError(path string) error {
	if len(r.Steps) == 0 {
		return newNotFoundError("%s has not started, so it has no step %q yet: kubectl sluice get %[1]s shows the reason", r.Name, path)
	}
	if nearest, ok := expr.FindNearestName(path, ListPaths(r.ListRecentSteps())); ok {
		return newNotFoundError("%s has no step %q: did you mean %s?", r.Name, path, nearest)
	}
	return newNotFoundError("%s has no step %q: kubectl sluice get %[1]s lists its steps", r.Name, path)
}

// ListPaths returns the path of each step.
func ListPaths(steps []Step) []string {
	paths := make([]string, len(steps))
	for i, step := range steps {
		paths[i] = step.Path
	}
	return paths
}

// ListOpenQuestions returns the steps that wait for an answer.
func (r *Run) ListOpenQuestions() []Step {
	if r.Spec.Cancel {
		return nil
	}
	return slices.DeleteFunc(r.ListRecentSteps(), func(s Step) bool { return !s.IsOpenQuestion() })
}

// FindOpenQuestion returns the open question that matches path, or a NotFoundError unless exactly one does.
func (r *Run) FindOpenQuestion(path string) (Step, error) {
	open := r.ListOpenQuestions()
	matching := slices.DeleteFunc(slices.Clone(open), func(s Step) bool { return !s.matchesPath(path) })
	formatPaths := func(steps []Step) string { return TruncateLine(strings.Join(ListPaths(steps), ", "), 200) }
	switch {
	case len(open) == 0:
		return Step{}, newNotFoundError("%s is %s and has no open question: kubectl sluice get %[1]s shows its status", r.Name, GetPhase(r.Execution))
	case len(matching) == 0:
		return Step{}, newNotFoundError("%s has no open question at step %q: specify one of %s", r.Name, path, formatPaths(open))
	case len(matching) > 1:
		return Step{}, newNotFoundError("%s has %d open questions: specify the step, one of %s", r.Name, len(matching), formatPaths(matching))
	}
	return matching[0], nil
}
