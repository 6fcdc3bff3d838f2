package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// slotRetentionFixture holds a run whose container ignores SIGTERM until it is released, and a run queued for its slot.
type slotRetentionFixture struct {
	tenant         harness.Tenant
	journal        harness.Journal
	holder, queued harness.Run
}

func startSlotRetentionFixture() slotRetentionFixture {
	GinkgoHelper()
	l := slotRetentionFixture{tenant: cluster.CreateTenant(), journal: cluster.NewJournal()}
	l.tenant.ApplyQuota("maxConcurrent: 1")
	l.tenant.ApplyWorkflow("stubborn", "pod: {grace: 5m}\nfinally: [{name: last, bash: "+l.journal.BuildScript()+"}]\n"+l.journal.BuildSteps("trap '' TERM", "hold"))
	l.tenant.ApplyWorkflow("next", l.journal.BuildSteps())
	l.holder, l.queued = l.tenant.StartRun("stubborn"), l.tenant.StartRun("next")
	Eventually(l.journal.ListActiveRuns).Should(HaveLen(1))
	Eventually(l.holder.PollStepState("work")).Should(Equal("Running"))
	return l
}

// expectSlotHeldUntilReleased asserts that the deleted holder retains its slot until its container exits.
func (l slotRetentionFixture) expectSlotHeldUntilReleased() {
	GinkgoHelper()
	// Once a newer run has a status, the operator has observed the deletion.
	Eventually(l.tenant.StartRun("missing").GetState).Should(Equal("Pending/WorkflowNotFound"))
	Eventually(pollQuotaCounts(l.tenant)).Should(Equal(api.Counts{Running: 1, Queued: 2}))
	Expect(l.queued.GetState()).To(Equal("Pending/NamespaceQuota"))

	l.journal.ReleaseRuns(l.holder)
	l.queued.WaitUntilFinished("Succeeded")
	Expect(l.journal.FormatEntries(l.holder)).To(Equal("+work -work"), "no finally step runs")
	Expect(l.journal.GetPeakConcurrency()).To(Equal(1))
}

var _ = Describe("A deleted run", func() {
	DescribeTable("holds its slot until its container has stopped, and leaves no Job", func(cascade string) {
		l := startSlotRetentionFixture()
		Expect(cluster.RunKubectl("", "delete", "exe", l.holder.Name, "--namespace", l.tenant.Namespace, "--wait=false", "--cascade="+cascade)).
			To(ContainSubstring("deleted"))
		l.expectSlotHeldUntilReleased()
		Eventually(listJobs).WithArguments(l.tenant).Should(ConsistOf(HaveField("Name", l.queued.GetStep("work").Job)))
	},
		EntryDescription("with --cascade=%s"),
		Entry(nil, "background"),
		Entry(nil, "foreground"),
	)
})
