package engine

import (
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// excludeOperatorDelay stops the run's clock for the time in which the run waited only for the operator, as in an outage.
func (c *runClock) excludeOperatorDelay(reports map[string]executor.Report) {
	if c.status.RunningSince == nil {
		return
	}
	idleSince := c.status.RunningSince.Time
	for step := range WalkLiveSteps(c.status.Steps) {
		if busy := getBusyUntil(step, reports[step.Job], c.now); busy.After(idleSince) {
			idleSince = busy
		}
	}
	if expiry, _ := c.computeExpiry(); c.now.Sub(idleSince) >= maxObservationDelay && idleSince.Before(expiry) {
		c.restartTiming(idleSince)
	}
}

// getBusyUntil returns the end of the time in which a step used the run's clock.
func getBusyUntil(step *api.StepStatus, report executor.Report, now time.Time) time.Time {
	switch {
	case step.CompletionTime != nil:
		return step.CompletionTime.Time
	case step.StartTime == nil:
		return time.Time{}
	case step.Attempt != nil && step.Job != "":
		if since := getOperatorWaitStart(step.Attempt, report); !since.IsZero() {
			return since
		}
		return now
	case step.RetryTime != nil:
		return getSleepEnd(step.Failures[len(step.Failures)-1].Time.Time, step.RetryTime.Time)
	case step.Pause != nil && step.Pause.ID == "":
		return getSleepEnd(step.StartTime.Time, step.Pause.Deadline.Time)
	default:
		return step.StartTime.Time
	}
}

// getSleepEnd returns until for a short wait, which counts as running time, and from for a pause.
func getSleepEnd(from, until time.Time) time.Time {
	if isShortWait(from, until) {
		return until
	}
	return from
}

// getOperatorWaitStart returns the time since which an attempt has waited only for the operator, or zero.
func getOperatorWaitStart(attempt *api.Attempt, report executor.Report) time.Time {
	switch {
	case report.Expired, report.State == executor.Absent && report.Reason == "":
		return attempt.StartTime.Time
	case report.GatedSince.IsZero():
		return report.Finished
	case report.GatedSince.After(attempt.StartTime.Time):
		return report.GatedSince
	default:
		return attempt.StartTime.Time
	}
}
