package job

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

func withRelay(state corev1.ContainerState) podOption {
	return func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: relayContainer, State: state})
	}
}

func withWaitingRelay(reason string) podOption {
	return withRelay(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "the cause"}})
}

func withRunningRelay(second int) podOption {
	return withRelay(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: getTestTime(second)}})
}

func withRelayExit(exitCode int32, reason string) podOption {
	return withRelay(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{StartedAt: getTestTime(5), ExitCode: exitCode, Reason: reason, Message: "the cause"}})
}

func TestRelayStates(t *testing.T) {
	for name, test := range map[string]struct {
		step, relay podOption
		state       executor.State
		reason      api.Reason
		message     string
		started     time.Time
		permanent   bool
		// needsStop is whether the pod must be stopped once the attempt is closed.
		needsStop bool
	}{
		"the relay is being created": {step: withRunningStep, relay: withWaitingRelay("ContainerCreating"), state: executor.Starting, needsStop: true},
		"its image cannot be pulled": {
			step: withRunningStep, relay: withWaitingRelay("ErrImagePull"), state: executor.Starting, needsStop: true,
			reason: reasonImagePull, message: formatRelayMessage("the cause"),
		},
		"its image has no runner": {
			step: withRunningStep, relay: withRelayExit(128, "StartError"), state: executor.Starting, needsStop: true,
			reason: ReasonStartError, message: formatRelayMessage("the cause"), permanent: true,
		},
		"it cannot install the supervisor": {
			step: withRunningStep, relay: withRelayExit(1, "Error"), state: executor.Starting, needsStop: true,
			reason: ReasonStartError, message: formatRelayMessage("the cause"), permanent: true,
		},
		"it starts late":        {step: withRunningStep, relay: withRunningRelay(40), state: executor.Running, started: getTestTime(40).Time, needsStop: true},
		"it is killed first":    {step: withRunningStep, relay: withRelayExit(137, "Error"), state: executor.Running, started: getTestTime(5).Time, needsStop: true},
		"it is about to exit":   {step: withTermination(9, 0, "", "header"), relay: withRunningRelay(5), state: executor.Ended, started: getTestTime(5).Time},
		"its status is stale":   {step: withTermination(9, 0, "", "header"), relay: withWaitingRelay(""), state: executor.Ended, started: getTestTime(5).Time},
		"it never starts":       {step: withExitCode(100, 143), relay: withRelayExit(137, reasonUnknown), state: executor.Ended, reason: api.ReasonTimedOut},
		"the step is killed":    {step: withTermination(9, 137, "OOMKilled", ""), relay: withRunningRelay(5), state: executor.Ended, reason: ReasonOOMKilled, started: getTestTime(5).Time},
		"the step cannot start": {step: withTermination(9, 128, "StartError", "no bash"), relay: withRunningRelay(5), state: executor.Ended, reason: ReasonStartError, started: getTestTime(5).Time, needsStop: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, pod := NewWithT(t), newPod(test.step, test.relay)
			report := buildAttemptReport(&batchv1.Job{}, pod)
			g.Expect(report).To(And(HaveField("State", test.state), HaveField("Reason", test.reason),
				HaveField("Message", HavePrefix(test.message)), HaveField("Started", test.started)))
			g.Expect(report.Permanent).To(Equal(test.permanent))
			g.Expect(canAnyContainerRun(pod)).To(Equal(test.needsStop))
		})
	}
}

func TestRelayThatCannotExecuteFailsTheAttempt(t *testing.T) {
	for exitCode, expected := range map[int32]bool{0: false, 1: true, 3: false, 126: true, 137: false, 255: true} {
		_, failed := buildRelayFailureReport(newPod(withRelayExit(exitCode, "")))
		NewWithT(t).Expect(failed).To(Equal(expected), "exit code %d", exitCode)
	}
}
