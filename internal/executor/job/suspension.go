package job

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/internal/executor"
)

const (
	// firstResumeGeneration is the generation of a Job that was created suspended and then resumed. A resumed Job of a
	// later generation may have had a pod before it was suspended.
	firstResumeGeneration = 2

	suspendedAfterSchedulingMessage = "the Job was suspended after its pod was created, as on preemption by Kueue, which deletes the pod"
)

func isSuspended(job *batchv1.Job) bool { return job != nil && ptr.Deref(job.Spec.Suspend, false) }

// findSuspendedCondition returns nil for a Job that was never suspended. Resuming sets the condition's status to False.
func findSuspendedCondition(job *batchv1.Job) *batchv1.JobCondition {
	i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobSuspended })
	if i < 0 {
		return nil
	}
	return &job.Status.Conditions[i]
}

// wasSuspendedSince reports whether the Job is suspended, or was resumed at or after the given time.
func wasSuspendedSince(job *batchv1.Job, since time.Time) bool {
	condition := findSuspendedCondition(job)
	return isSuspended(job) || condition != nil && !condition.LastTransitionTime.Time.Before(since.Truncate(time.Second))
}

// observeSuspension reports an attempt whose Job is or was suspended. It returns false if the suspension does not affect the report.
//
// Suspending a Job deletes its pod without counting a failure, and resuming it creates another. The attempt continues
// in that pod only if no earlier pod was scheduled, so that the step starts at most once.
func (t *trackedAttempt) observeSuspension(o executor.OpenAttempt, job *batchv1.Job, pod *corev1.Pod, now time.Time) (executor.Report, bool) {
	if job == nil || job.DeletionTimestamp != nil || isJobFinished(job) || o.Started || !isSuspended(job) && findSuspendedCondition(job) == nil {
		return executor.Report{}, false
	}
	if deleted := t.deletedPod.Load(); deleted != nil {
		if deleted.Spec.NodeName != "" || deleted.DeletionTimestamp == nil {
			return executor.Report{}, false
		}
		t.deletedPod.Store(nil)
		t.pod, pod, t.gateRemoved, t.gateErr, t.podHistoryKnown = nil, nil, false, nil, true
		t.requeueAt = now.Add(minRequeueDelay) // The next pod may exist already.
	}
	if known := cmp.Or(pod, t.pod); known != nil && (known.Spec.NodeName != "" || pod != nil && pod.DeletionTimestamp == nil) {
		if o.Created && isGated(known) && t.canHaveMissedPod(job) {
			return executor.Report{State: executor.Ended, Reason: ReasonEvicted,
				Message: "the Job was suspended and resumed while the operator was down, so an earlier pod may have run the step"}, true
		}
		return executor.Report{}, false
	}
	t.job, t.pod = job, cmp.Or(pod, t.pod)
	if t.pod != nil { // The informer has yet to deliver the deleted pod's final state.
		t.requeueAt = now.Add(time.Second)
	}
	if !isSuspended(job) && t.pod == nil && !hasCreatedPod(job) {
		return executor.Report{}, false
	}
	return buildSuspensionReport(job), true
}

// canHaveMissedPod reports whether a suspension may have deleted a pod that this process never observed.
func (t *trackedAttempt) canHaveMissedPod(job *batchv1.Job) bool {
	return t.pod == nil && job.Generation > firstResumeGeneration && t.createdAt.IsZero() && !t.podHistoryKnown
}

// buildSuspensionReport reports a Job that has no pod, with its Suspended condition if it is suspended.
func buildSuspensionReport(job *batchv1.Job) executor.Report {
	if !isSuspended(job) {
		return executor.Report{State: executor.Starting}
	}
	return executor.Report{State: executor.Starting, Reason: ReasonSuspended,
		Message: "Job " + job.Name + " is suspended: it starts when Kueue, or whatever else set its spec.suspend, resumes it"}
}
