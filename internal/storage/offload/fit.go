package offload

import (
	"cmp"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// maxStatusBytes bounds the encoded status. The rest of 256 KiB is reserved for the result of an aborted run, which cannot
// store a Record.
const maxStatusBytes = 224 << 10

// ReadSteps returns a run's complete step statuses, from status.stepsRecord if it is set. The caller must not change them.
func (a *Archive) ReadSteps(status *api.ExecutionStatus) ([]api.StepStatus, error) {
	if status.StepsRecord == "" {
		return status.Steps, nil
	}
	var steps []api.StepStatus
	err := a.decodeRecord(status.StepsRecord, &steps)
	return steps, err
}

// FitStatus offloads finished iterations, and then step details, to Records until status fits in maxStatusBytes. status.Steps must
// be complete.
func (a *Archive) FitStatus(status *api.ExecutionStatus) {
	status.StepsRecord = ""
	var excess int
	for _, limit := range []int{pageSize, 0} {
		for step := range steppath.WalkStatuses(status.Steps, steppath.SelectActive) {
			a.offloadIterations(step.Loop, limit)
		}
		if excess = len(encodeJSON(status)) - maxStatusBytes; excess <= 0 {
			return
		}
	}
	status.StepsRecord = a.addOwnedRecord("steps", encodeJSON(status.Steps))
	summarizeLargestSteps(status.Steps, excess)
}

// summarizeLargestSteps replaces the largest steps with summaries until it has removed excess bytes.
func summarizeLargestSteps(steps []api.StepStatus, excess int) {
	sizes := make([]int, len(steps))
	largest := make([]int, len(steps))
	for i := range steps {
		sizes[i], largest[i] = len(encodeJSON(&steps[i])), i
	}
	slices.SortStableFunc(largest, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	for _, i := range largest {
		if excess <= 0 {
			return
		}
		steps[i] = buildStepSummary(&steps[i])
		excess -= sizes[i] - len(encodeJSON(&steps[i]))
	}
}

// buildStepSummary returns the fields of a step's status whose size does not depend on user data.
func buildStepSummary(step *api.StepStatus) api.StepStatus {
	reduced := api.StepStatus{
		Name: step.Name, Finally: step.Finally,
		Outcome:   api.Outcome{Phase: step.Phase, Reason: step.Reason, Message: "The details are in the Record that status.stepsRecord names"},
		StartTime: step.StartTime, CompletionTime: step.CompletionTime, Duration: step.Duration,
		Attempts: step.Attempts, Job: step.Job, ExitCode: step.ExitCode,
	}
	if pause := step.Pause; pause != nil {
		reduced.Pause = &api.PauseStatus{Deadline: pause.Deadline, ID: pause.ID}
	}
	if loop := step.Loop; loop != nil {
		reduced.Loop = &api.LoopStatus{Total: loop.Total, Started: loop.Started, Succeeded: loop.Succeeded, Failed: loop.Failed}
	}
	return reduced
}
