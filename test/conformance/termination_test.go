package conformance

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

func patchObject(ctx SpecContext, object client.Object, json string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(json)))).To(Succeed())
}

// addFinalizer adds a finalizer that keeps pod in the API after its deletion, as the Job controller's does.
func addFinalizer(pod *corev1.Pod) {
	pod.Finalizers = []string{"test.sluice.dev/hold"}
	DeferCleanup(patchObject, pod, `{"metadata": {"finalizers": null}}`)
}

var haveExceededDeadline = And(havePhase(corev1.PodFailed), HaveField("Status.Reason", "DeadlineExceeded"))

var _ = Describe("A pod's deadline", func() {
	It("can be lowered while it runs, and fails the pod although it exits 0, keeping its log", func(ctx SpecContext) {
		pod := newScriptPod(exitOnSIGTERMScript)
		pod.Spec.ActiveDeadlineSeconds = new(int64(3600))
		startPod(ctx, pod)
		patchObject(ctx, pod, `{"spec": {"activeDeadlineSeconds": 1}}`)
		waitForPod(ctx, pod, haveExceededDeadline)
		Expect(waitForTermination(ctx, pod).ExitCode).To(BeZero())
		Expect(readLog(ctx, pod)).To(Equal("ready\nterminated\n"))
	})

	It("kills a container that ignores SIGTERM, after the grace period", func(ctx SpecContext) {
		pod := newScriptPod(ignoreSIGTERMScript)
		pod.Spec.TerminationGracePeriodSeconds = new(int64(3))
		startPod(ctx, pod)
		patchObject(ctx, pod, `{"spec": {"activeDeadlineSeconds": 1}}`)
		waitForPod(ctx, pod, haveExceededDeadline)
		terminated := waitForTermination(ctx, pod)
		Expect(terminated).To(And(HaveField("ExitCode", int32(137)), HaveField("Reason", "Error")))
		Expect(terminated.FinishedAt.Sub(terminated.StartedAt.Time).Seconds()).To(BeNumerically(">=", 3))
		Expect(readLog(ctx, pod)).To(HavePrefix("ready\nignored\n"))
	})

	It("also counts the time before the container starts", func(ctx SpecContext) {
		pod := newScriptPod("true")
		pod.Spec.ActiveDeadlineSeconds = new(int64(1))
		addEnv(pod, "TOKEN", newSecretKeySource("none", "token"))
		createObjects(ctx, pod)
		waitForPod(ctx, pod, haveExceededDeadline)
		Expect(waitForTermination(ctx, pod)).To(And(HaveField("Reason", "ContainerStatusUnknown"), HaveField("ExitCode", int32(137))))
	})
})

var _ = Describe("Deleting a pod", func() {
	It("sends SIGTERM, and removes the pod as soon as it has ended", func(ctx SpecContext) {
		pod := newScriptPod(exitOnSIGTERMScript)
		startPod(ctx, pod)
		Expect(cluster.Client.Delete(ctx, pod)).To(Succeed())
		waitUntilDeleted(ctx, pod)
	})

	It("kills a container that ignores SIGTERM, after the grace period", func(ctx SpecContext) {
		pod := newScriptPod(ignoreSIGTERMScript)
		addFinalizer(pod)
		startPod(ctx, pod)
		Expect(cluster.Client.Delete(ctx, pod, client.GracePeriodSeconds(3))).To(Succeed())
		waitForPod(ctx, pod, havePhase(corev1.PodFailed))
		Expect(waitForTermination(ctx, pod).ExitCode).To(BeEquivalentTo(137))
	})

	It("with grace period 0 still stops its container", func(ctx SpecContext) {
		markerFile := filepath.Join(cluster.CreateSharedDir(), "mark")
		pod := newScriptPod(`trap 'echo stopped >"$MARK"; exit' TERM; echo ready; while :; do sleep 0.1; done`, "MARK", markerFile)
		startPod(ctx, pod)
		Expect(cluster.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
		Eventually(os.ReadFile).WithArguments(markerFile).Should(BeEquivalentTo("stopped\n"))
	})

	It("before its container has started fails it", func(ctx SpecContext) {
		pod := newScriptPod("true")
		addFinalizer(pod)
		addEnv(pod, "TOKEN", newSecretKeySource("none", "token"))
		createObjects(ctx, pod)
		waitForPod(ctx, pod, haveContainerStatus("State.Waiting", HaveField("Reason", "CreateContainerConfigError")))
		Expect(cluster.Client.Delete(ctx, pod)).To(Succeed())
		waitForPod(ctx, pod, havePhase(corev1.PodFailed))
		Expect(waitForTermination(ctx, pod).Reason).To(Equal("ContainerStatusUnknown"))
	})

	It("by eviction leaves it Succeeded if it exits 0, with a DisruptionTarget condition", func(ctx SpecContext) {
		pod := newScriptPod(exitOnSIGTERMScript)
		addFinalizer(pod)
		startPod(ctx, pod)
		Expect(cluster.Clientset.CoreV1().Pods(namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: newObjectMeta(pod.Name)})).To(Succeed())
		waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
		Expect(pod.Status.Conditions).To(ContainElement(And(HaveField("Type", corev1.DisruptionTarget), HaveField("Reason", "EvictionByEvictionAPI"))))
	})
})

var _ = Describe("A Job", func() {
	newJob := func(script string) *batchv1.Job {
		return &batchv1.Job{ObjectMeta: newObjectMeta("job"), Spec: batchv1.JobSpec{
			BackoffLimit: new(int32),
			Template:     corev1.PodTemplateSpec{Spec: newScriptPod(script).Spec},
		}}
	}
	listPods := func(ctx SpecContext) ([]corev1.Pod, error) {
		var list corev1.PodList
		err := cluster.Client.List(ctx, &list, client.InNamespace(namespace))
		return list.Items, err
	}
	haveFailedWithReason := func(reason string) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", batchv1.JobFailed), HaveField("Reason", reason))))
	}

	It("with backoffLimit 0 runs one pod, and retains it", func(ctx SpecContext) {
		job := newJob("exit 1")
		createObjects(ctx, job)
		Eventually(pollObject(ctx, job)).Should(haveFailedWithReason(batchv1.JobReasonBackoffLimitExceeded))
		Expect(listPods(ctx)).To(ConsistOf(havePhase(corev1.PodFailed)))
	})

	It("deletes its pod at its own deadline", func(ctx SpecContext) {
		job := newJob(exitOnSIGTERMScript)
		createObjects(ctx, job)
		Eventually(listPods).WithArguments(ctx).Should(ConsistOf(havePhase(corev1.PodRunning)))
		patchObject(ctx, job, `{"spec": {"activeDeadlineSeconds": 1}}`)
		Eventually(pollObject(ctx, job)).Should(haveFailedWithReason(batchv1.JobReasonDeadlineExceeded))
		Eventually(listPods).WithArguments(ctx).Should(BeEmpty())
	})

	It("orphans its pod when deleted with no propagation policy", func(ctx SpecContext) {
		job := newJob(exitOnSIGTERMScript)
		createObjects(ctx, job)
		Eventually(listPods).WithArguments(ctx).Should(ConsistOf(havePhase(corev1.PodRunning)))
		Expect(cluster.Client.Delete(ctx, job)).To(Succeed())
		waitUntilDeleted(ctx, job)
		Expect(listPods(ctx)).To(ConsistOf(And(HaveField("OwnerReferences", BeEmpty()), HaveField("DeletionTimestamp", BeNil()))))
	})

	It("reports a rejected pod only through a FailedCreate Event", func(ctx SpecContext) {
		namespace = cluster.CreateNamespace(harness.RestrictedLabel)
		job := newJob("true")
		createObjects(ctx, job)
		waitForEvent(ctx, "FailedCreate", "violates PodSecurity")
		Expect(pollObject(ctx, job)()).To(HaveField("Status.Conditions", BeEmpty()))
	})
})
