package job

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

func getTestTime(second int) metav1.Time { return metav1.Unix(1_800_000_000+int64(second), 0) }

type podOption = func(*corev1.Pod)

// newPod returns a pod that a kubelet accepted at second 0, with a deadline at second 100. Its container starts at second 5.
func newPod(changes ...podOption) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "job-abcde"},
		Spec:       corev1.PodSpec{NodeName: "node", ActiveDeadlineSeconds: new(int64(100)), TerminationGracePeriodSeconds: new(int64(10))},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: new(getTestTime(0)), ContainerStatuses: []corev1.ContainerStatus{{Name: api.StepContainer}},
		},
	}
	for _, apply := range changes {
		apply(pod)
	}
	stripped, _ := stripObject(pod)
	return stripped.(*corev1.Pod)
}

func withStepState(state corev1.ContainerState) podOption {
	return func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].State = state }
}

func withWaitingStep(reason string) podOption {
	return withStepState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "kubelet message"}})
}

var withRunningStep = withStepState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: getTestTime(5)}})

func withTermination(second int, code int32, reason, message string) podOption {
	return withStepState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		StartedAt: getTestTime(5), FinishedAt: getTestTime(second), ExitCode: code, Reason: reason, Message: message,
	}})
}

func withExitCode(second int, code int32) podOption { return withTermination(second, code, "", "") }

func withDeletion(second int) podOption {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(getTestTime(second+10)), new(int64(10))
	}
}

func withKubeletDeletion(second int) podOption {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(getTestTime(second)), new(int64(0))
	}
}

func withFailedPhase(reason string) podOption {
	return func(pod *corev1.Pod) {
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, reason, "kubelet message"
	}
}

func withCondition(kind corev1.PodConditionType, status corev1.ConditionStatus, reason string) podOption {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: kind, Status: status, Reason: reason, Message: "kubelet message"}}
	}
}

func withDisruption(reason string) podOption {
	return withCondition(corev1.DisruptionTarget, corev1.ConditionTrue, reason)
}

func markUnschedulable(pod *corev1.Pod) {
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{}
	withCondition(corev1.PodScheduled, corev1.ConditionFalse, "Unschedulable")(pod)
}

func addSidecar(pod *corev1.Pod) {
	pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
		Name: "proxy", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	})
}

func TestBuildAttemptReport(t *testing.T) {
	job := &batchv1.Job{Spec: batchv1.JobSpec{ActiveDeadlineSeconds: new(int64(80))}, Status: batchv1.JobStatus{StartTime: new(getTestTime(0))}}
	for name, test := range map[string]struct {
		pod              *corev1.Pod
		noJob, permanent bool
		state            executor.State
		reason           api.Reason
		message          string
	}{
		"being created":                  {pod: newPod(withWaitingStep("ContainerCreating")), state: executor.Starting},
		"unschedulable":                  {pod: newPod(markUnschedulable), state: executor.Starting, reason: "Unschedulable", message: "kubelet message"},
		"a missing image":                {pod: newPod(withWaitingStep("ErrImagePull")), state: executor.Starting, reason: "ImagePullBackOff", message: "kubelet message"},
		"an invalid image":               {pod: newPod(withWaitingStep("InvalidImageName")), state: executor.Starting, reason: "InvalidImageName", permanent: true},
		"a missing Secret":               {pod: newPod(withWaitingStep("CreateContainerConfigError")), state: executor.Starting, reason: "CreateContainerConfigError"},
		"running":                        {pod: newPod(withRunningStep), state: executor.Running},
		"deleted and still running":      {pod: newPod(withRunningStep, withDeletion(20)), noJob: true, state: executor.Running},
		"exited, with a sidecar running": {pod: newPod(withExitCode(9, 0), addSidecar), state: executor.Ended},
		"a failure":                      {pod: newPod(withExitCode(9, 3)), state: executor.Ended, reason: api.ReasonNonZeroExit, message: "exit code 3"},
		"out of memory":                  {pod: newPod(withTermination(9, 137, "OOMKilled", "")), state: executor.Ended, reason: ReasonOOMKilled},
		"only a child out of memory":     {pod: newPod(withTermination(9, 0, "OOMKilled", "")), state: executor.Ended},
		"no such command":                {pod: newPod(withTermination(5, 128, "StartError", "not found")), state: executor.Ended, reason: ReasonStartError, message: "not found"},
		"exit 0 at the deadline":         {pod: newPod(withExitCode(100, 0)), state: executor.Ended, reason: api.ReasonTimedOut},
		"exited before the deadline":     {pod: newPod(withExitCode(99, 0), withFailedPhase("DeadlineExceeded")), state: executor.Ended},
		"not started by the deadline":    {pod: newPod(withWaitingStep("ErrImagePull"), withFailedPhase("DeadlineExceeded")), state: executor.Ended, reason: api.ReasonTimedOut},
		"the Job's deadline":             {pod: newPod(withExitCode(81, 0), withDeletion(80)), state: executor.Ended, reason: api.ReasonTimedOut},
		"exit 0 when deleted":            {pod: newPod(withExitCode(20, 0), withDeletion(20)), state: executor.Ended, reason: api.ReasonPodLost},
		"exit 0 when the Job is deleted": {pod: newPod(withExitCode(20, 0), withDeletion(20)), noJob: true, state: executor.Ended, reason: api.ReasonJobLost},
		"exit 0, then deleted again":     {pod: newPod(withExitCode(20, 0), withKubeletDeletion(21)), state: executor.Ended, reason: api.ReasonPodLost},
		"exited before it was deleted":   {pod: newPod(withExitCode(19, 0), withDeletion(20)), noJob: true, state: executor.Ended},
		"deleted before it had a node":   {pod: newPod(markUnschedulable, withDeletion(20)), state: executor.Ended, reason: api.ReasonPodLost},
		"exit 0 when preempted":          {pod: newPod(withExitCode(21, 0), withDeletion(20), withDisruption("PreemptionByScheduler")), state: executor.Ended, reason: ReasonEvicted, message: "kubelet message"},
		"exit 0 when evicted":            {pod: newPod(withExitCode(21, 0), withFailedPhase("Evicted")), state: executor.Ended, reason: ReasonEvicted, message: "kubelet message"},
		"exit 0 at a shutdown":           {pod: newPod(withExitCode(21, 0), withFailedPhase("Terminated"), withDisruption("TerminationByKubelet")), state: executor.Ended, reason: ReasonEvicted},
		"exit 0 under node pressure":     {pod: newPod(withExitCode(21, 0), withDisruption("TerminationByKubelet")), state: executor.Ended, reason: ReasonEvicted, message: "kubelet message"},
		"eviction not carried out":       {pod: newPod(withExitCode(21, 0), withDisruption("EvictionByEvictionAPI")), state: executor.Ended},
		"rejected by the kubelet":        {pod: newPod(withFailedPhase("OutOfcpu")), state: executor.Ended, reason: "OutOfcpu", message: "kubelet message"},
		"node deleted":                   {pod: newPod(withRunningStep, withFailedPhase(""), withDeletion(20), withDisruption("DeletionByPodGC")), state: executor.Ended, reason: api.ReasonNodeLost},
		"container status unknown":       {pod: newPod(withTermination(0, 137, reasonUnknown, "lost")), state: executor.Ended, reason: api.ReasonPodLost, message: "lost"},
	} {
		t.Run(name, func(t *testing.T) {
			g, job := NewWithT(t), job
			if test.noJob {
				job = nil
			}
			report := buildAttemptReport(job, test.pod)
			g.Expect(report).To(And(HaveField("State", test.state), HaveField("Reason", test.reason)))
			g.Expect(report.Permanent).To(Equal(test.permanent))
			g.Expect(report.Message).To(HavePrefix(test.message))
			if (report.Message == "") != (report.Reason == "") {
				t.Errorf("the reason %q and the message %q must be both set or both empty", report.Reason, report.Message)
			}
		})
	}
}

func TestForceDeletedPodRunsForGracePeriod(t *testing.T) {
	g := NewWithT(t)
	attempt := &trackedAttempt{job: &batchv1.Job{}, pod: newPod(withRunningStep)}
	attempt.deletedPod.Store(attempt.pod)
	g.Expect(attempt.observeMissingPod(executor.OpenAttempt{}, getTestTime(20).Time).State).To(Equal(executor.Running))
	g.Expect(attempt.requeueAt).To(Equal(getTestTime(30).Add(killMargin)))
	g.Expect(attempt.observeMissingPod(executor.OpenAttempt{}, attempt.requeueAt)).To(And(HaveField("State", executor.Ended), HaveField("Reason", api.ReasonPodLost)))
}

func TestComputePodDeadline(t *testing.T) {
	for name, test := range map[string]struct {
		job      executor.Job
		now      int
		expected int64
	}{
		"before deadlinePatchDelay": {executor.Job{Timeout: time.Minute}, 6, 0},
		"after deadlinePatchDelay":  {executor.Job{Timeout: time.Minute}, 8, 66},
		"a short timeout":           {executor.Job{Timeout: time.Second}, 5, 7},
		"never raised":              {executor.Job{Timeout: time.Hour}, 50, 0},
		"stop requested":            {executor.Job{Timeout: time.Hour, Stop: true}, 5, 1},
	} {
		pod := newPod(withRunningStep)
		if actual := (&trackedAttempt{pod: pod, report: buildAttemptReport(nil, pod)}).computePodDeadline(test.job, getTestTime(test.now).Time); actual != test.expected {
			t.Errorf("%s: got %d, expected %d", name, actual, test.expected)
		}
	}
}

func TestPodIsInactiveAfterNodeLostTimeout(t *testing.T) {
	g, pods := NewWithT(t), []corev1.Pod{*newPod(withRunningStep, withDeletion(20))}
	limit := getTestTime(110).Add(executor.NodeLostTimeout)
	g.Expect(filterActivePods(pods, limit.Add(-time.Second))).To(HaveLen(1))
	g.Expect(filterActivePods(pods, limit)).To(BeEmpty())
}

func TestBuildEventReport(t *testing.T) {
	g := NewWithT(t)
	event := func(second int, kind, reason, message string) corev1.Event {
		return corev1.Event{LastTimestamp: getTestTime(second), Type: kind, Reason: reason, Message: message}
	}
	first := event(1, corev1.EventTypeWarning, "FailedCreate", `Error creating: pods "job-abcde" is forbidden: exceeded quota`)
	later := event(2, corev1.EventTypeWarning, "FailedCreate", `(combined from similar events): Error creating: pods "job-fghij" is forbidden: exceeded quota`)
	g.Expect(buildEventReport([]corev1.Event{first, later}, "job")).To(And(
		Equal(buildEventReport([]corev1.Event{first}, "job")), HaveField("Reason", ReasonFailedCreate)))
	g.Expect(buildEventReport([]corev1.Event{first, later}, "job").Permanent).To(BeFalse())

	mount := []corev1.Event{event(1, corev1.EventTypeNormal, "Scheduled", ""), event(1, corev1.EventTypeWarning, "FailedMount", "no Secret")}
	recovered := append([]corev1.Event{event(9, corev1.EventTypeNormal, "Pulling", "")}, mount...)
	g.Expect(buildEventReport(mount, "job").Message).To(Equal("no Secret"))
	g.Expect(buildEventReport(recovered, "job").Reason).To(BeEmpty())
}
