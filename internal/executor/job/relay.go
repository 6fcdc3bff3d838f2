package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/supervisor/bootstrap"
)

// relayContainer is the second container of a script's pod. It installs the supervisor that runs the script, and its log
// holds the frame. See package bootstrap.
const relayContainer = "step-relay"

// addRelay adds the relay container, which shares the step container's mount at sharedDirectory.
func (m *manifest) addRelay(image, sharedDirectory string) {
	index := slices.IndexFunc(m.container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == sharedDirectory })
	m.pod.Containers = append(m.pod.Containers, corev1.Container{
		Name:                     relayContainer,
		Image:                    image,
		Command:                  bootstrap.BuildRelayCommand(sharedDirectory),
		VolumeMounts:             []corev1.VolumeMount{m.container.VolumeMounts[index]},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	})
	m.container = &m.pod.Containers[0] // The append may have moved it.
}

// findContainerState returns nil if pod has no status for the named container.
func findContainerState(pod *corev1.Pod, name string) *corev1.ContainerState {
	for i := range pod.Status.ContainerStatuses {
		if status := &pod.Status.ContainerStatuses[i]; status.Name == name {
			return &status.State
		}
	}
	return nil
}

// isBlockedOnRelay reports whether the relay prevents the script from starting, regardless of the step container's state.
func isBlockedOnRelay(pod *corev1.Pod) bool {
	relay := findContainerState(pod, relayContainer)
	switch exit := getStepExit(pod); {
	case relay == nil || relay.Running != nil:
		return false
	case exit != nil && exit.Message != "": // The status of the relay is stale.
		return false
	case relay.Terminated == nil:
		return true
	}
	return hasRelaySetupFailed(relay.Terminated) || relay.Terminated.Reason == reasonUnknown && getStepExit(pod) != nil
}

// hasSupervisorRun reports whether the step's container wrote a frame or was killed. Otherwise the relay may wait forever.
func hasSupervisorRun(pod *corev1.Pod) bool {
	const exitKilled = 137
	exit := getStepExit(pod)
	return exit != nil && !isStartError(exit) && (exit.Message != "" || exit.ExitCode == exitKilled)
}

func hasRelaySetupFailed(exit *corev1.ContainerStateTerminated) bool {
	// A container runtime exits with one of these if it cannot execute the command, as on another architecture.
	return isStartError(exit) || slices.Contains([]int32{bootstrap.ExitSetupFailed, 126, 127, 255}, exit.ExitCode)
}

// buildRelayFailureReport returns false unless the relay has ended without installing the supervisor.
func buildRelayFailureReport(pod *corev1.Pod) (executor.Report, bool) {
	relay := findContainerState(pod, relayContainer)
	if relay == nil || relay.Terminated == nil || !hasRelaySetupFailed(relay.Terminated) {
		return executor.Report{}, false
	}
	cause := cmp.Or(strings.TrimSpace(relay.Terminated.Message), fmt.Sprint("exit code ", relay.Terminated.ExitCode))
	return executor.Report{State: executor.Starting, Reason: ReasonStartError, Message: formatRelayMessage(cause), Permanent: true}, true
}

func formatRelayMessage(cause string) string {
	return fmt.Sprintf("container %s, which runs Sluice's own image (--runner-image) next to every script, cannot start: %s", relayContainer, cause)
}
