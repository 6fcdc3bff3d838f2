package processnode

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func isTerminalPhase(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// computePhase derives the pod phase from the container states, ignoring sidecars.
func (w *podWorker) computePhase() corev1.PodPhase {
	var waiting, running, failed bool
	for _, c := range w.containers {
		state := c.status.State
		switch {
		case c.isSidecar():
		case state.Terminated != nil:
			if failed = failed || state.Terminated.ExitCode != 0; failed && c.isInit {
				return corev1.PodFailed
			}
		case c.isInit || state.Waiting != nil && c.status.LastTerminationState.Terminated == nil:
			waiting = true
		default:
			running = true
		}
	}
	switch {
	case waiting:
		return corev1.PodPending
	case running:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func (w *podWorker) buildStatus() corev1.PodStatus {
	ip := w.node.Address.Addr().String()
	status := corev1.PodStatus{Phase: w.computePhase(), StartTime: &metav1.Time{Time: w.startTime}, HostIP: ip, PodIP: ip}
	switch {
	case isTerminalPhase(status.Phase) && w.hasRunningContainer():
		status.Phase = corev1.PodRunning
	case isTerminalPhase(status.Phase) && w.deadlineExceeded:
		status.Phase, status.Reason = corev1.PodFailed, "DeadlineExceeded"
		status.Message = "Pod was active on the node longer than the specified deadline"
	}
	initialized, ready := true, true
	for _, c := range w.containers {
		initialized = initialized && !c.isBlockingStartup()
		current := *c.status.DeepCopy()
		current.Ready = current.State.Running != nil
		current.Started = new(current.Ready)
		if c.isInit {
			status.InitContainerStatuses = append(status.InitContainerStatuses, current)
		} else {
			status.ContainerStatuses = append(status.ContainerStatuses, current)
			ready = ready && current.Ready
		}
	}
	status.Conditions = []corev1.PodCondition{
		w.buildCondition(corev1.PodInitialized, initialized),
		w.buildCondition(corev1.ContainersReady, ready),
		w.buildCondition(corev1.PodReady, ready),
	}
	return status
}

func (w *podWorker) buildCondition(conditionType corev1.PodConditionType, isTrue bool) corev1.PodCondition {
	condition := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if isTrue {
		condition.Status = corev1.ConditionTrue
	}
	for _, old := range w.reportedStatus.Conditions {
		if old.Type == conditionType && old.Status == condition.Status {
			return old
		}
	}
	return condition
}

// patchStatus uses a strategic merge patch, which preserves conditions owned by others, such as DisruptionTarget.
func (w *podWorker) patchStatus(ctx context.Context) error {
	status := w.buildStatus()
	if isTerminalPhase(w.reportedStatus.Phase) || equality.Semantic.DeepEqual(status, w.reportedStatus) {
		return nil
	}
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status"`
	}{metav1.ObjectMeta{UID: w.pod.UID}, status})
	if err != nil {
		return err
	}
	_, err = w.node.Client.CoreV1().Pods(w.pod.Namespace).
		Patch(ctx, w.pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil {
		w.reportedStatus = status
	}
	return err
}
