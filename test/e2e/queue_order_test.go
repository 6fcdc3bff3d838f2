package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A namespace's queue", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() { tenant, journal = cluster.CreateTenant(), cluster.NewJournal() })

	It("is ordered by priority, then by creation order", func() {
		tenant.ApplyQuota("maxConcurrent: 0")
		tenant.ApplyWorkflow("quick", journal.BuildSteps())
		low, first, second, high := tenant.StartRun("quick", "priority: -1"), tenant.StartRun("quick"), tenant.StartRun("quick"), tenant.StartRun("quick", "priority: 5")
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Queued: 4}))

		tenant.ApplyQuota("maxConcurrent: 1")
		low.WaitUntilFinished("Succeeded")
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(high, first, second, low)))
	})

	It("is not blocked by a retryOf that is not a valid name", func() {
		tenant.ApplyWorkflow("flow", "steps: [{name: work, print: hello}]")
		Expect(tenant.StartRun("flow", "retryOf: execution/flow-1").WaitUntilFinished("Failed/InvalidRetry").Status.Message).To(ContainSubstring("execution/flow-1"))
		tenant.StartRun("flow").WaitUntilFinished("Succeeded")
	})

	It("enforces a workflow's concurrency.limit without blocking other workflows", func() {
		tenant.ApplyQuota("maxConcurrent: 3")
		tenant.ApplyWorkflow("limited", "concurrency: {limit: 2}\n"+journal.BuildSteps("hold"))
		tenant.ApplyWorkflow("other", "steps: [{name: say, print: hello}]")
		runs := tenant.StartRuns(3, "limited")
		tenant.StartRun("other").WaitUntilFinished("Succeeded")
		Eventually(journal.ListActiveRuns).Should(ConsistOf(harness.GetRunNames(runs[:2]...)))
		Eventually(runs[2].GetState).Should(Equal("Pending/WorkflowLimit"))

		journal.ReleaseRuns(runs...)
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(journal.GetPeakConcurrency()).To(Equal(2))
	})
})
