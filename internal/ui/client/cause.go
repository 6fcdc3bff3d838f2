package client

import (
	"regexp"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

var (
	// quotedName matches a quoted Execution name or step path in a message of the operator.
	quotedName = regexp.MustCompile(`"([\w.\[\]-]+)"`)
	// iterationStepPath matches a path such as rollout[3].deploy.
	iterationStepPath = regexp.MustCompile(`(?:[\w-]+\[\d+\]\.)+[\w-]+`)
)

func findFirstQuotedName(message string) string {
	if match := quotedName.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// FindBlockingRun returns the name of the Execution because of which exe was Rejected, or "".
func FindBlockingRun(exe *api.Execution) string {
	if reason := exe.Status.Reason; reason != api.ReasonAlreadyActive && reason != api.ReasonDeadlock {
		return ""
	}
	return findFirstQuotedName(exe.Status.Message)
}

// isTolerated reports whether the step failed under continueOnError.
func (s Step) isTolerated(compiled *plan.Plan) bool {
	definition := compiled.FindStep(s.Path)
	return s.Phase.IsFailure() && definition != nil && definition.ContinueOnError
}

// IsTolerated reports whether a step failed under continueOnError.
func (r *Run) IsTolerated(step Step) (bool, error) {
	if !step.Phase.IsFailure() || r.Status.ToleratedFailures == 0 {
		return false, nil
	}
	compiled, err := r.GetPlan()
	return step.isTolerated(compiled), err
}

// FindCause returns the step that ended a run which did not succeed. For a loop, it is the step of the iteration that
// failed the loop. ok is false if no step is the cause.
func (r *Run) FindCause() (cause Step, ok bool, err error) {
	if r.Status.Phase != api.Failed && r.Status.Reason != api.ReasonDeclined || r.Status.StartTime == nil {
		return Step{}, false, nil
	}
	compiled, err := r.GetPlan()
	if err != nil {
		return Step{}, false, err
	}
	isFatal := func(step Step) bool { return step.Phase.IsFailure() && !step.isTolerated(compiled) }
	// Several parallel steps may have failed. The run's message names the one that decided its result.
	steps, path := r.ListRecentSteps(), findFirstQuotedName(r.Status.Message)
	index := slices.IndexFunc(steps, func(step Step) bool { return step.Path == path })
	if index < 0 {
		steps = r.Steps
		index = slices.IndexFunc(steps, isFatal)
	}
	if index < 0 {
		return Step{}, false, nil
	}
	cause = steps[index]
	// The message of a failed loop has the path of the step that exceeded maxFailures.
	if path := iterationStepPath.FindString(cause.Message); cause.Loop != nil && isWithinPath(path, cause.Path) {
		if inner, err := r.FindStep(path); err == nil {
			return inner, true, nil
		}
	}
	return cause, true, nil
}
