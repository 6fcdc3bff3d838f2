package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

func newLeaderLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: harness.SystemNamespace, Name: "sluice"}}
}

// twoStepLoad is a set of two-step runs under maxConcurrent 2. Each first step blocks until it is released.
type twoStepLoad struct {
	journal harness.Journal
	runs    []harness.Run
}

func startTwoStepLoad(count int) twoStepLoad {
	GinkgoHelper()
	tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
	tenant.ApplyQuota("maxConcurrent: 2")
	tenant.ApplyWorkflow("flow", fmt.Sprintf("steps: [{name: a, timeout: 10m, bash: %s}, {name: b, bash: %s}]", journal.BuildScript("hold"), journal.BuildScript()))
	load := twoStepLoad{journal, tenant.StartRuns(count, "flow")}
	Eventually(journal.ListActiveRuns).Should(HaveLen(2))
	return load
}

func (l twoStepLoad) expectEachStepOnceWithinQuota() {
	GinkgoHelper()
	harness.WaitUntilAllFinished("Succeeded", l.runs...)
	for _, run := range l.runs {
		Expect(l.journal.FormatEntries(run)).To(Equal("+a -a +b -b"))
	}
	Expect(l.journal.GetPeakConcurrency()).To(Equal(2))
}

// createSpoofedPods creates pods in a new namespace that have the execution UID label but belong to no run there.
func createSpoofedPods(original harness.Run) {
	GinkgoHelper()
	const pod = `---
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {%s: %s}, annotations: {%s: %q, %s: '{"state": "Holding"}'}}
spec: {schedulingGates: [{name: example.com/never}], containers: [{name: step, image: "busybox:1"}]}
`
	formatPod := func(name string, uid types.UID, execution string) string {
		return fmt.Sprintf(pod, name, api.LabelExecutionUID, uid, api.AnnotationExecution, execution, api.AnnotationAdmission)
	}
	cluster.ApplyManifests(cluster.CreateNamespace(),
		formatPod("nameless", "one", "")+formatPod("misnamed", "two", "a/b")+formatPod("copy", original.GetExecution().UID, original.Name))
}

// These specs share one outage, because no other spec can run during it.
var _ = Describe("After kill -9 of the operator, a restart", Serial, Ordered, ContinueOnFailure, func() {
	var load twoStepLoad
	var deletedBefore, deletedDuring slotRetentionFixture
	var seriesJournal, journal harness.Journal
	var series []harness.Run
	var finished, ignoringSIGTERM, podDeleted harness.Run

	BeforeAll(func(ctx SpecContext) {
		DeferCleanup(cluster.GetManager().StartProcess)
		tenant := cluster.CreateTenant()
		seriesJournal, journal = cluster.NewJournal(), cluster.NewJournal()
		tenant.ApplyWorkflow("serial", serialMode+seriesJournal.BuildSteps())
		tenant.ApplyWorkflow("held", journal.BuildSteps("hold"))
		tenant.ApplyWorkflow("stubborn", buildSIGTERMIgnoringSpec("4s"))
		tenant.ApplyWorkflow("quick", "steps: [{name: work, bash: 'true'}]")
		finished, podDeleted = tenant.StartRun("quick"), tenant.StartRun("held")
		deletedBefore, deletedDuring = startSlotRetentionFixture(), startSlotRetentionFixture()
		deletedBefore.holder.DeleteExecution()
		load = startTwoStepLoad(cluster.SelectLoadSize(8, 3)) // Fewer real containers.
		finished.WaitUntilFinished("Succeeded")
		ignoringSIGTERM = tenant.StartRun("stubborn")
		Eventually(ignoringSIGTERM.PollStepPods("work")).Should(ConsistOf(HaveField("Spec.ActiveDeadlineSeconds", HaveValue(BeNumerically("<", 600)))))
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))

		load.journal.ReleaseRuns(load.runs[1:]...)
		cluster.GetManager().KillProcess()

		load.journal.ReleaseRuns(load.runs[0])
		series = tenant.StartRuns(cluster.SelectLoadSize(50, 5), "serial") // Fewer real containers.
		deletedDuring.holder.DeleteExecution()
		createSpoofedPods(deletedDuring.queued)
		Expect(cluster.Client.Delete(ctx, podDeleted.WaitForStepPod("work"))).To(Succeed())
		Eventually(podDeleted.PollStepPods("work")).Should(BeEmpty())
		Eventually(ignoringSIGTERM.PollStepPods("work")).Should(ConsistOf(HaveField("Status.Phase", corev1.PodFailed)), "the kubelet enforces the deadline without the operator")

		// The leader is known to be killed, so delete its lease instead of waiting for expiry.
		Expect(cluster.Client.Delete(ctx, newLeaderLease())).To(Succeed())
		Expect(finished.PollStepPods("work")()).To(HaveLen(1))
		cluster.GetManager().StartWithFlags("--keep-jobs", "1s")
	})

	It("still counts the container of a run that was deleted before the outage", func() { deletedBefore.expectSlotHeldUntilReleased() })

	It("still counts the container of a run that was deleted during the outage, and ignores spoofed pods", func() { deletedDuring.expectSlotHeldUntilReleased() })

	It("finishes every run, with no step run twice", func() { load.expectEachStepOnceWithinQuota() })

	It("records a step that timed out during the outage", func() { expectKilledAfterGrace(ignoringSIGTERM, 4) })

	It("fails a step whose pod was deleted during the outage, and does not run it again", func() {
		podDeleted.WaitUntilFinished("Failed/StepFailed")
		Expect(podDeleted.PollStepState("work")()).To(Equal("Failed/PodLost"))
		Expect(journal.ListStartedRuns()).To(HaveLen(1))
	})

	It("deletes a Job that finished before the outage once --keep-jobs expires", func() { Eventually(finished.PollStepPods("work")).Should(BeEmpty()) })

	It("runs a series that was created during the outage in creation order", func() {
		harness.WaitUntilAllFinished("Succeeded", series...)
		Expect(seriesJournal.ListStartedRuns()).To(Equal(harness.GetRunNames(series...)))
		Expect(seriesJournal.GetPeakConcurrency()).To(Equal(1))
	})
})

var _ = Describe("Deleting the leader's pod under load", Serial, Label("kubelet"), func() {
	It("exceeds no quota and loses no run", func(ctx SpecContext) {
		getLeaderPod := func() string {
			lease := newLeaderLease()
			Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease)).To(Succeed())
			pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
			return pod
		}
		DeferCleanup(cluster.GetManager().StartProcess)
		load := startTwoStepLoad(4)
		first := getLeaderPod()
		load.journal.ReleaseRuns(load.runs[1:]...)
		Expect(cluster.Clientset.CoreV1().Pods(harness.SystemNamespace).Delete(ctx, first, metav1.DeleteOptions{})).To(Succeed())

		// The first run holds one slot while the new leader admits the other runs to the second.
		load.runs[2].WaitUntilFinished("Succeeded")
		Expect(getLeaderPod()).NotTo(Equal(first))
		load.journal.ReleaseRuns(load.runs[0])
		load.expectEachStepOnceWithinQuota()
	})
})
