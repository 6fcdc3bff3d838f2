package engine

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/plan"
)

// maxObservationDelay is the normal delay before the operator observes a container's end, whose timestamp has a resolution
// of 1s.
const maxObservationDelay = 3 * time.Second

// syncJob updates a step's status from the report of its Job. It returns nil until the attempt has ended.
func (r *reconciliation) syncJob(s *step, task *plan.Task) *attemptResult {
	status, attempt := s.status, s.status.Attempt
	if r.facts.Jobs[status.Job].Expired && attempt.Stopping == nil && !r.isHalted(s.frame) {
		attempt.ExpiredJobs++
		attempt.StartTime = *toMicroTime(r.now)
		status.Job = buildChildName(r.exe, s.Name, fmt.Sprintf("%s#%d.%d", s.getPath(), status.Attempts, attempt.ExpiredJobs))
	}
	job := executor.Job{Name: status.Job, Step: s.Name, Settings: &task.Job.Settings, Timeout: min(task.Job.Timeout, r.clock.getTimeout())}
	report := r.facts.Jobs[job.Name]
	if report.State == executor.Ended {
		report = r.store.maskReport(s, task.Job, report)
		status.ExitCode, status.Log = report.ExitCode, report.Log
		result := buildJobResult(attempt, job, report, &r.clock)
		if job.Settings.Kind == executor.HTTP && result.Reason == api.ReasonNonZeroExit {
			r.store.describeRequestFailure(s, result)
		}
		return result
	}
	report.Message = r.store.GetSensitiveStrings().MaskText(report.Message)

	if r.shouldCancel(s) {
		s.stopAttempt(r.buildCancelledOutcome())
	}
	if report.State == executor.Running {
		if attempt.ContainerStartTime == nil {
			_ = r.store.addSecretValues(task.Job) // maskReport handles a permanent error.
		}
		attempt.Created = true
		attempt.ContainerStartTime = cmp.Or(attempt.ContainerStartTime, new(metav1.NewTime(report.Started)))
		status.Outcome = api.Outcome{Phase: api.StepRunning}
	} else if attempt.ContainerStartTime == nil {
		r.syncPendingContainer(s, job, report)
	}
	if report.State == executor.Absent && attempt.Stopping != nil {
		return &attemptResult{Outcome: *attempt.Stopping, endTime: r.now}
	}
	// A container whose output is being fetched has terminated, so its node is not lost.
	if report.State != executor.Absent && report.Finished.IsZero() && r.checkDeadline(computeKillDeadline(attempt, job).Add(executor.NodeLostTimeout)) {
		return &attemptResult{endTime: r.now, Phase: api.StepFailed, Reason: api.ReasonNodeLost,
			Message: fmt.Sprintf("The node has not reported the container's termination %s after its deadline", api.FormatDuration(executor.NodeLostTimeout))}
	}

	job.Stop, job.CanStart, job.Since = attempt.Stopping != nil, attempt.Created, attempt.StartTime.Time
	if r.requestSlot() && report.State == executor.Absent && !attempt.Created {
		rendered, err := r.renderAttempt(s, task, job.Name)
		if err != nil {
			return &attemptResult{Outcome: r.store.buildErrorOutcome(err), endTime: r.now}
		}
		job.Evaluated = rendered.job
	}
	r.jobs = append(r.jobs, job)
	return nil
}

// syncPendingContainer records why a container has not started. It stops the attempt on a permanent error, at startTimeout,
// or if it is blocked after its frame has halted.
func (r *reconciliation) syncPendingContainer(s *step, job executor.Job, report executor.Report) {
	attempt, isBlocked := s.status.Attempt, report.Reason != ""
	s.status.Outcome = api.Outcome{Phase: api.StepPending, Reason: cmp.Or(report.Reason, api.ReasonStarting), Message: truncateMessage(report.Message)}
	attempt.Created = attempt.Created || report.HasPod
	if report.State == executor.Absent && !isBlocked && !r.facts.Admission.HasSlot {
		return // The Job cannot be created without a slot, so set no timer. The grant triggers the next reconcile.
	}
	// Time spent waiting only for the operator does not count toward startTimeout.
	if since := getOperatorWaitStart(attempt, report); !since.IsZero() &&
		(r.checkDeadline(since.Add(maxObservationDelay)) || !r.now.Before(attempt.StartTime.Add(job.Settings.StartTimeout))) {
		attempt.StartTime = *toMicroTime(r.now)
	}
	switch isStartExpired := r.checkDeadline(attempt.StartTime.Add(job.Settings.StartTimeout)); {
	case report.Permanent:
		s.stopAttempt(api.Outcome{Phase: api.StepFailed, Reason: report.Reason, Message: report.Message})
	case isStartExpired:
		s.stopAttempt(buildStartTimeoutOutcome(job, report))
	case isBlocked && r.isHalted(s.frame):
		outcome := r.buildCancelledOutcome()
		outcome.Message += fmt.Sprintf(" before the container started: %s: %s", report.Reason, report.Message)
		s.stopAttempt(outcome)
	}
}

func buildStartTimeoutOutcome(job executor.Job, report executor.Report) api.Outcome {
	message := fmt.Sprintf("The container did not start within startTimeout %s", api.FormatDuration(job.Settings.StartTimeout))
	if report.Reason != "" {
		message += fmt.Sprintf(": %s: %s", report.Reason, report.Message)
	}
	return api.Outcome{Phase: api.StepFailed, Reason: api.ReasonStartTimeout, Message: message}
}

// computeKillDeadline returns the time by which a healthy node has stopped the container.
func computeKillDeadline(attempt *api.Attempt, job executor.Job) time.Time {
	start := attempt.StartTime.Add(job.Settings.StartTimeout)
	if attempt.ContainerStartTime != nil {
		start = attempt.ContainerStartTime.Time
	}
	return start.Add(job.Timeout + job.Settings.GracePeriod)
}

func buildJobResult(attempt *api.Attempt, job executor.Job, report executor.Report, clock *runClock) *attemptResult {
	result := &attemptResult{output: report.Output, endTime: clock.now}
	ran := !report.Started.IsZero() || attempt.ContainerStartTime != nil
	if !report.Finished.IsZero() && clock.now.Sub(report.Finished) > maxObservationDelay {
		result.endTime = report.Finished
	}
	// A container that exceeded its timeout has timed out, even if it exited with 0, unless it was terminated for another
	// reason.
	exceededTimeout := !report.Started.IsZero() && report.Finished.Sub(report.Started) > job.Timeout &&
		(report.Reason == "" || report.Reason == api.ReasonNonZeroExit)
	switch {
	case attempt.Stopping != nil:
		result.Outcome = *attempt.Stopping
	case report.Reason == api.ReasonTimedOut && !ran:
		result.Outcome = buildStartTimeoutOutcome(job, executor.Report{})
	case report.Reason == api.ReasonTimedOut || exceededTimeout:
		result.Outcome = api.Outcome{Phase: api.StepTimedOut, Reason: api.ReasonTimedOut,
			Message: "The container exceeded timeout " + clock.describeTimeout(job.Timeout, "step")}
	case report.Reason != "":
		result.Outcome = api.Outcome{Phase: api.StepFailed, Reason: report.Reason, Message: report.Message}
	default:
		result.Phase = api.StepSucceeded
	}
	return result
}
