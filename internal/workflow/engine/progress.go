package engine

import (
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
)

// stepProgress holds the parts of a step's status whose change requires another traversal.
type stepProgress struct {
	isActive, isTerminal                bool
	attemptCount, expiredJobCount       int32
	startedIterations, activeIterations int32
	// attemptStartMicros is 0 without an open attempt.
	attemptStartMicros int64
}

// appendProgress appends a snapshot of the run's progress: one entry for its result, and one for each live step.
func appendProgress(snapshot []stepProgress, status *api.ExecutionStatus) []stepProgress {
	snapshot = append(slices.Grow(snapshot, 1+len(status.Steps)), stepProgress{isTerminal: status.Result != nil})
	for step := range WalkLiveSteps(status.Steps) {
		entry := stepProgress{isActive: step.Phase.IsActive(), isTerminal: step.Phase.IsTerminal(), attemptCount: step.Attempts}
		if attempt := step.Attempt; attempt != nil {
			entry.expiredJobCount, entry.attemptStartMicros = attempt.ExpiredJobs, attempt.StartTime.UnixMicro()
		}
		if loop := step.Loop; loop != nil {
			entry.startedIterations, entry.activeIterations = loop.Started, int32(len(loop.Active))
		}
		snapshot = append(snapshot, entry)
	}
	return snapshot
}
