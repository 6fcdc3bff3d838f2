package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

const (
	reasonDeadlineExceeded = "DeadlineExceeded"
	// reasonUnknown is the reason that the kubelet reports, with a synthetic exit code, for a container that it never ran or cannot find.
	reasonUnknown = "ContainerStatusUnknown"

	reasonImagePull api.Reason = "ImagePullBackOff"
)

// buildAttemptReport derives a report, without log and output, from the pod's status. job is nil if it was deleted.
func buildAttemptReport(job *batchv1.Job, pod *corev1.Pod) executor.Report {
	report := executor.Report{Started: getStepStartTime(pod)}
	switch {
	case canStepRun(pod) && getStepState(pod).Running != nil && !isBlockedOnRelay(pod):
		report.State = executor.Running
		return report
	case canStepRun(pod):
		return buildStartingReport(pod)
	}
	report.State = executor.Ended
	if exit := getStepExit(pod); exit != nil {
		report.ExitCode, report.Finished = &exit.ExitCode, exit.FinishedAt.Time
	}
	if report.Reason, report.Message = classifyInterruption(job, pod, report.Finished); report.Reason == "" {
		report.Reason, report.Message = classifyExit(pod)
	}
	return report
}

// getStepStartTime is zero if the step has not started. A script starts once both of its containers have.
func getStepStartTime(pod *corev1.Pod) time.Time {
	started := getContainerStartTime(getStepState(pod))
	if started.IsZero() || isBlockedOnRelay(pod) {
		return time.Time{}
	}
	if relay := findContainerState(pod, relayContainer); relay != nil && getContainerStartTime(*relay).After(started) {
		return getContainerStartTime(*relay)
	}
	return started
}

func getContainerStartTime(state corev1.ContainerState) time.Time {
	switch exit := state.Terminated; {
	case state.Running != nil:
		return state.Running.StartedAt.Time
	// A container that failed to start has the Unix epoch as its start time.
	case exit != nil && exit.Reason != reasonUnknown && exit.StartedAt.Unix() > 0:
		return exit.StartedAt.Time
	}
	return time.Time{}
}

func isStartError(exit *corev1.ContainerStateTerminated) bool {
	return exit.Reason == string(ReasonStartError) || exit.Reason == "ContainerCannotRun"
}

// classifyInterruption returns the external cause that terminated pod, unless its container had already finished.
func classifyInterruption(job *batchv1.Job, pod *corev1.Pod, finished time.Time) (api.Reason, string) {
	reached := func(moment time.Time) bool { return finished.IsZero() || !finished.Before(moment) }
	deadline, deleted := getPodDeadline(pod), getDeletionTime(pod)
	expired := pod.Status.Reason == reasonDeadlineExceeded
	// The kubelet may report the container's termination before the pod's reason, so timestamps take precedence if set.
	if !finished.IsZero() && !deadline.IsZero() {
		expired = reached(deadline) && (deleted.IsZero() || !deleted.Before(deadline))
	}
	switch {
	case expired:
		return api.ReasonTimedOut, "the container was stopped at its deadline"
	// After a deleted pod stops, the kubelet deletes it again with a grace period of 0, which resets the deletion time.
	case !deleted.IsZero() && (reached(deleted) || convertToDuration(pod.DeletionGracePeriodSeconds) == 0):
		return classifyDeletion(job, pod, deleted)
	case pod.Status.Reason != "" && pod.Status.Reason != reasonDeadlineExceeded:
		reason := api.Reason(pod.Status.Reason)
		if findPodCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue) != nil {
			reason = ReasonEvicted
		}
		return reason, cmp.Or(pod.Status.Message, "the node stopped the pod")
	}
	// A pod whose container exits 0 as the kubelet stops it loses its reason, and keeps only this condition.
	if c := findPodCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil && c.Reason == corev1.PodReasonTerminationByKubelet {
		return ReasonEvicted, cmp.Or(c.Message, c.Reason)
	}
	return "", ""
}

// classifyDeletion returns why pod was deleted at the given time. pod is nil if it was never observed.
func classifyDeletion(job *batchv1.Job, pod *corev1.Pod, at time.Time) (api.Reason, string) {
	switch {
	case job == nil || job.DeletionTimestamp != nil:
		return api.ReasonJobLost, "the Job was deleted before the step had ended"
	case isJobExpired(job, at):
		return api.ReasonTimedOut, "the Job was active longer than its deadline"
	case wasSuspendedSince(job, at):
		return ReasonEvicted, suspendedAfterSchedulingMessage
	case pod == nil:
		return api.ReasonPodLost, "the pod was deleted before its result was read"
	}
	switch disruption := findPodCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); {
	case disruption == nil:
		return api.ReasonPodLost, fmt.Sprintf("pod %s was deleted before the step had ended", pod.Name)
	case disruption.Reason == "DeletionByPodGC":
		return api.ReasonNodeLost, cmp.Or(disruption.Message, disruption.Reason)
	default:
		return ReasonEvicted, cmp.Or(disruption.Message, disruption.Reason)
	}
}

// classifyExit returns the failure reason and message of a pod that terminated without an interruption.
func classifyExit(pod *corev1.Pod) (api.Reason, string) {
	switch exit := getStepExit(pod); {
	case exit == nil:
		return classifyMissingExit(pod)
	case exit.ExitCode == 0: // Even with reason OOMKilled: then only a child process was killed, and the step succeeded.
		return "", ""
	case exit.Reason == string(ReasonOOMKilled):
		return ReasonOOMKilled, "the container ran out of memory: raise resources.limits.memory"
	case isStartError(exit):
		return ReasonStartError, exit.Message
	default:
		return api.ReasonNonZeroExit, fmt.Sprintf("exit code %d; see kubectl logs -n %s job/%s", exit.ExitCode, pod.Namespace, getJobName(pod))
	}
}

func classifyMissingExit(pod *corev1.Pod) (api.Reason, string) {
	for _, status := range pod.Status.InitContainerStatuses {
		if exit := status.State.Terminated; exit != nil && exit.ExitCode != 0 && exit.Reason != reasonUnknown {
			return ReasonStartError, fmt.Sprintf("init container %s ended with exit code %d", status.Name, exit.ExitCode)
		}
	}
	message := pod.Status.Message
	if unknown := getStepState(pod).Terminated; unknown != nil {
		message = cmp.Or(message, unknown.Message)
	}
	return api.ReasonPodLost, cmp.Or(message, "the pod ended with no result from the step's container")
}

// buildStartingReport reports a pod whose container has not started, with the reason that blocks it, if any.
func buildStartingReport(pod *corev1.Pod) executor.Report {
	if report, failed := buildRelayFailureReport(pod); failed {
		return report
	}
	report := executor.Report{State: executor.Starting}
	if c := findPodCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil && pod.Spec.NodeName == "" {
		// After schedulingGate is removed, the condition remains until the scheduler processes the pod.
		hasOtherGate := slices.ContainsFunc(pod.Spec.SchedulingGates, func(g corev1.PodSchedulingGate) bool { return g != schedulingGate })
		if c.Reason != corev1.PodReasonSchedulingGated || hasOtherGate {
			report.Reason, report.Message = api.Reason(c.Reason), c.Message
		}
		return report
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting == nil || slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			continue
		}
		report.Reason, report.Message = api.Reason(waiting.Reason), waiting.Message
		if status.Name == relayContainer {
			report.Message = formatRelayMessage(waiting.Message)
		}
		report.Permanent = waiting.Reason == "InvalidImageName"
		if waiting.Reason == "ErrImagePull" { // The kubelet alternates between the two reasons.
			report.Reason = reasonImagePull
		}
		break
	}
	return report
}

func getStepState(pod *corev1.Pod) corev1.ContainerState {
	return ptr.Deref(findContainerState(pod, api.StepContainer), corev1.ContainerState{})
}

// getStepExit returns the terminated state of the step's container, or nil if it is unknown.
func getStepExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	if exit := getStepState(pod).Terminated; exit != nil && exit.Reason != reasonUnknown {
		return exit
	}
	return nil
}

// isPodFinished is also true for a pod that was deleted before it was scheduled, because it can no longer be scheduled.
func isPodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed ||
		pod.DeletionTimestamp != nil && pod.Spec.NodeName == ""
}

func canStepRun(pod *corev1.Pod) bool {
	return !isPodFinished(pod) && getStepState(pod).Terminated == nil
}

// canAnyContainerRun ignores sidecar init containers, which the kubelet stops. It also ignores the relay of a supervisor
// that has run, because that relay exits by itself.
func canAnyContainerRun(pod *corev1.Pod) bool {
	isActive := func(status corev1.ContainerStatus) bool {
		return status.State.Terminated == nil && (status.Name != relayContainer || !hasSupervisorRun(pod))
	}
	return canStepRun(pod) || !isPodFinished(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, isActive)
}

func findPodCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	for i, c := range pod.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// getPodDeadline returns when the kubelet stops pod, or the zero time until a kubelet has accepted it.
func getPodDeadline(pod *corev1.Pod) time.Time {
	if pod.Status.StartTime == nil || pod.Spec.ActiveDeadlineSeconds == nil {
		return time.Time{}
	}
	return pod.Status.StartTime.Add(convertToDuration(pod.Spec.ActiveDeadlineSeconds))
}

// getDeletionTime returns when the pod's deletion was requested. Its deletionTimestamp is the end of the grace period.
func getDeletionTime(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.Add(-convertToDuration(pod.DeletionGracePeriodSeconds))
}

// getNodeLostTime returns when the node of a pod that has not terminated is considered lost.
func getNodeLostTime(pod *corev1.Pod) time.Time {
	start := ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp)
	return start.Add(convertToDuration(pod.Spec.ActiveDeadlineSeconds) + convertToDuration(pod.Spec.TerminationGracePeriodSeconds) + executor.NodeLostTimeout)
}

// findTerminalCondition returns the first condition that implies that job will create no more pods, or nil.
func findTerminalCondition(job *batchv1.Job) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type != batchv1.JobSuspended {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func isJobFinished(job *batchv1.Job) bool { return findTerminalCondition(job) != nil }

// isJobExpired compares timestamps until there is a terminal condition, which is written only after the pod is deleted.
func isJobExpired(job *batchv1.Job, at time.Time) bool {
	if end := findTerminalCondition(job); end != nil {
		return end.Reason == batchv1.JobReasonDeadlineExceeded
	}
	start := job.Status.StartTime
	return start != nil && job.Spec.ActiveDeadlineSeconds != nil && !at.Before(start.Add(convertToDuration(job.Spec.ActiveDeadlineSeconds)))
}

func hasCreatedPod(job *batchv1.Job) bool {
	return job.Status.Active+ptr.Deref(job.Status.Terminating, 0) > 0 || hasTerminatedPod(job)
}

func hasTerminatedPod(job *batchv1.Job) bool {
	uncounted := ptr.Deref(job.Status.UncountedTerminatedPods, batchv1.UncountedTerminatedPods{})
	return job.Status.Succeeded+job.Status.Failed > 0 || len(uncounted.Succeeded)+len(uncounted.Failed) > 0
}

func convertToDuration(seconds *int64) time.Duration {
	return time.Duration(ptr.Deref(seconds, 0)) * time.Second
}

// roundUpToSeconds converts d to whole seconds.
func roundUpToSeconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
