package engine

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// runClock measures a run's running time in status, and computes when its timeout or its lifetime expires.
type runClock struct {
	status       *api.ExecutionStatus
	creationTime time.Time
	now          time.Time
	// workflowTimeout is spec.timeout, before a quota's maxTimeout caps it.
	workflowTimeout time.Duration
}

// computeExpiry returns when the run's timeout or lifetime expires, whichever is first, and the matching reason.
func (c *runClock) computeExpiry() (time.Time, api.Reason) {
	lifetime := c.creationTime.Add(MaxLifetime)
	if since := c.status.RunningSince; since != nil {
		if timeout := since.Add(c.getTimeout() - c.getRunningTime()); timeout.Before(lifetime) {
			return timeout, api.ReasonTimedOut
		}
	}
	return lifetime, api.ReasonLifetimeExceeded
}

func (c *runClock) buildExpiryResult(reason api.Reason) api.Result {
	message := fmt.Sprintf("The run exceeded its maximum lifetime of %s", api.FormatDuration(MaxLifetime))
	if reason == api.ReasonTimedOut {
		message = "The run exceeded timeout " + c.describeTimeout(c.getTimeout(), "Workflow")
	}
	return api.Result{Phase: api.Failed, Reason: reason, Message: message}
}

// describeTimeout formats an exceeded timeout, and names the field that sets it.
func (c *runClock) describeTimeout(timeout time.Duration, owner string) string {
	if timeout == c.getTimeout() && timeout < c.workflowTimeout {
		return fmt.Sprintf("%s, which a quota's maxTimeout sets", api.FormatDuration(timeout))
	}
	return fmt.Sprintf("%s: raise the %s's timeout if it needs longer", api.FormatDuration(timeout), owner)
}

// getTimeout returns the run's timeout, which also caps those of its steps.
func (c *runClock) getTimeout() time.Duration { return c.status.Timeout.ParseOrDefault(0) }

func (c *runClock) getRunningTime() time.Duration {
	if c.status.RunningTime == nil {
		return 0
	}
	return c.status.RunningTime.Duration
}

func (c *runClock) startTiming() {
	if c.status.RunningSince == nil {
		c.status.RunningSince = toMicroTime(c.now)
	}
}

func (c *runClock) stopTiming(at time.Time) {
	if c.status.StartTime == nil {
		return
	}
	used := c.getRunningTime()
	if since := c.status.RunningSince; since != nil {
		used += max(at.Sub(since.Time), 0).Round(time.Millisecond)
	}
	c.status.RunningTime, c.status.RunningSince = &metav1.Duration{Duration: used}, nil
}

func toMicroTime(t time.Time) *metav1.MicroTime {
	return &metav1.MicroTime{Time: t.Truncate(time.Microsecond)}
}

// formatElapsed formats the duration between two times, with less precision for a longer one.
func formatElapsed(from, to time.Time) string {
	switch length := to.Sub(from); {
	case length < time.Second:
		return max(length, 0).Round(time.Millisecond).String()
	case length < time.Minute:
		return length.Round(100 * time.Millisecond).String()
	default:
		return string(api.FormatDuration(length))
	}
}

func formatTimestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// restartTiming adds the running time up to countedUntil, and resumes counting from now.
func (c *runClock) restartTiming(countedUntil time.Time) {
	if c.status.RunningSince != nil {
		c.stopTiming(countedUntil)
		c.startTiming()
	}
}
