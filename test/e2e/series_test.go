package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

const serialMode = "concurrency: {mode: Serial}\n"

var _ = Describe("A serial workflow", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() { tenant, journal = cluster.CreateTenant(), cluster.NewJournal() })

	It("runs in creation order regardless of priority, and its queued runs hold no slot", func() {
		tenant.ApplyQuota("maxConcurrent: 2")
		tenant.ApplyWorkflow("deploy", serialMode+journal.BuildSteps("hold"))
		tenant.ApplyWorkflow("other", "steps: [{name: say, print: hello}]")
		// Including the last run: 50 processes or 6 real containers.
		runs := append(tenant.StartRuns(cluster.SelectLoadSize(49, 5), "deploy"), tenant.StartRun("deploy", "priority: 100"))
		Eventually(runs[len(runs)-1].GetState).Should(Equal("Pending/SerialTurn"))
		tenant.StartRun("other").WaitUntilFinished("Succeeded")
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Running: 1, Queued: int32(len(runs) - 1)}))

		journal.ReleaseRuns(runs...)
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(runs...)))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	})

	It("has one series for each value of its key", func() {
		tenant.ApplyWorkflow("deploy", `
concurrency: {mode: Serial, key: "${{ inputs.env }}"}
inputs: [{name: env, default: staging}]
`+journal.BuildSteps("hold"))
		prod, staging := tenant.StartRun("deploy", "inputs: {env: prod}"), tenant.StartRun("deploy")
		next := tenant.StartRun("deploy", "inputs: {env: staging}")
		Eventually(journal.ListActiveRuns).Should(ConsistOf(prod.Name, staging.Name))
		Eventually(next.GetState).Should(Equal("Pending/SerialTurn"))
		Expect(next.GetExecution().Status.Message).To(ContainSubstring(`series "staging"`))

		journal.ReleaseRuns(staging)
		Eventually(journal.ListActiveRuns).Should(ConsistOf(prod.Name, next.Name))
		Expect(journal.GetPeakConcurrency()).To(Equal(2))
	})

	It("blocks the next run until a cancelled run's container has stopped", func() {
		tenant.ApplyWorkflow("deploy", serialMode+"pod: {grace: 5m}\n"+journal.BuildSteps("trap '' TERM", "echo ready", "hold"))
		runs := tenant.StartRuns(2, "deploy")
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))
		Eventually(runs[0].PollStepState("work")).Should(Equal("Running"))
		runs[0].CancelExecution()
		Eventually(runs[0].GetState).Should(Equal("Cancelled/Cancelled"))
		Consistently(runs[1].GetState, "1s").Should(Equal("Pending/SerialTurn"))

		journal.ReleaseRuns(runs...)
		runs[1].WaitUntilFinished("Succeeded")
		Expect(runs[0].GetStep("work").Log).To(Equal("ready\n"))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	})
})
