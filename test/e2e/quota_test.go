package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A namespace's quota", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() {
		tenant, journal = cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("held", journal.BuildSteps("hold"))
	})

	It("admits a burst of runs two at a time", highPriority, func() {
		tenant.ApplyQuota("maxConcurrent: 2")
		tenant.ApplyWorkflow("quick", "history: {limit: 200}\n"+journal.BuildSteps("sleep 0.02"))
		runs := harness.RunInParallel(cluster.SelectLoadSize(200, 10), 20, func(int) harness.Run { return tenant.StartRun("quick") })

		// Wait for each run separately, so that the timeout is independent of the burst size.
		for index := range runs {
			Eventually(func() int { return len(journal.ListStartedRuns()) }).Should(BeNumerically(">", index))
		}
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(journal.ListStartedRuns()).To(ConsistOf(harness.GetRunNames(runs...)))
		Expect(journal.GetPeakConcurrency()).To(BeNumerically("<=", 2))
	})

	It("regains exactly one slot after a success, a failure, a cancel, a deletion and a timeout", highPriority, func() {
		tenant.ApplyQuota("maxConcurrent: 1")
		tenant.ApplyWorkflow("late", "steps: [{name: work, timeout: 2s, bash: "+journal.BuildScript("hold")+"}]")
		runs := slices.Concat(tenant.StartRuns(4, "held"), tenant.StartRuns(1, "late"), tenant.StartRuns(2, "held"))
		lastQueued := runs[6]
		waitUntilOnlyActive := func(run harness.Run) {
			GinkgoHelper()
			Eventually(journal.ListActiveRuns).Should(ConsistOf(run.Name))
			Eventually(lastQueued.GetState).Should(Equal("Pending/NamespaceQuota"))
		}

		waitUntilOnlyActive(runs[0])
		journal.ReleaseRuns(runs[0])
		waitUntilOnlyActive(runs[1])
		journal.ReleaseWithExitCode(runs[1], 1)
		waitUntilOnlyActive(runs[2])
		runs[2].CancelExecution()
		waitUntilOnlyActive(runs[3])
		runs[3].DeleteExecution()
		waitUntilOnlyActive(runs[5])

		runs[0].WaitUntilFinished("Succeeded")
		runs[1].WaitUntilFinished("Failed/StepFailed")
		runs[2].WaitUntilFinished("Cancelled/Cancelled")
		Expect(runs[2].PollStepState("work")()).To(Equal("Cancelled/Cancelled"))
		runs[4].WaitUntilFinished("Failed/StepFailed")
		Expect(runs[4].PollStepState("work")()).To(Equal("TimedOut/TimedOut"))
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(runs[:6]...)))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	})

	It("regains no slot when a queued run is cancelled, and admits immediately when it is raised", func() {
		tenant.ApplyQuota("maxConcurrent: 1")
		runs := tenant.StartRuns(4, "held")
		Eventually(runs[3].GetState).Should(Equal("Pending/NamespaceQuota"))
		Expect(runs[3].GetExecution().Status.Message).To(ContainSubstring(`ExecutionQuota "default"`))

		runs[1].CancelExecution()
		Expect(runs[1].WaitUntilFinished("Cancelled/Cancelled").Status.StartTime).To(BeNil())
		Expect(runs[1].PollStepState("work")()).To(Equal("NotStarted"))
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Running: 1, Queued: 2}))

		tenant.ApplyQuota("maxConcurrent: 2")
		Eventually(journal.ListActiveRuns).Should(ConsistOf(runs[0].Name, runs[2].Name))
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Running: 2, Queued: 1}))
	})

	It("stops no run when it is lowered, and admits none at 0", func() {
		running := tenant.StartRun("held")
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))
		tenant.ApplyQuota("maxConcurrent: 0")
		queued := tenant.StartRun("held")
		Eventually(queued.GetState).Should(Equal("Pending/NamespaceQuota"))

		journal.ReleaseRuns(running, queued)
		running.WaitUntilFinished("Succeeded")
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Queued: 1}))
		Expect(journal.ListStartedRuns()).To(HaveLen(1))

		Expect(cluster.RunKubectl("", "delete", "equota", "default", "--namespace", tenant.Namespace)).To(ContainSubstring("deleted"))
		queued.WaitUntilFinished("Succeeded")
	})

	It("is enforced together with every other quota in the namespace", func() {
		tenant.ApplyQuota("maxConcurrent: 5")
		cluster.ApplyManifests(tenant.Namespace, "{apiVersion: sluice.dev/v1alpha1, kind: ExecutionQuota, metadata: {name: freeze}, spec: {maxConcurrent: 0}}")
		run := tenant.StartRun("held")
		Eventually(run.GetState).Should(Equal("Pending/NamespaceQuota"))
		Expect(run.GetExecution().Status.Message).To(ContainSubstring(`ExecutionQuota "freeze"`))
	})

	It("rejects only newly created runs above maxQueued", func() {
		tenant.ApplyQuota("{maxConcurrent: 0, maxQueued: 2}")
		runs := tenant.StartRuns(3, "held")
		Expect(runs[2].WaitUntilFinished("Rejected/QueueFull").Status.Message).To(ContainSubstring(`ExecutionQuota "default"`))

		tenant.ApplyQuota("{maxConcurrent: 0, maxQueued: 1}")
		tenant.StartRun("held").WaitUntilFinished("Rejected/QueueFull")
		Eventually(pollQuotaCounts(tenant)).Should(Equal(api.Counts{Queued: 2}))
		Expect(journal.ListStartedRuns()).To(BeEmpty())
	})

	It("bounds the Jobs of one run by maxParallelSteps", func() {
		tenant.ApplyQuota("maxParallelSteps: 2")
		tenant.ApplyWorkflow("wide", fmt.Sprintf(`
steps:
  - {name: a, needs: [], timeout: 10m, bash: %[1]s}
  - {name: b, needs: [], timeout: 10m, bash: %[1]s}
  - {name: c, needs: [], timeout: 10m, bash: %[1]s}`, journal.BuildScript("hold")))
		run := tenant.StartRun("wide")
		Eventually(journal.ListActiveRuns).Should(HaveLen(2))
		Expect(run.PollStepState("c")()).To(Equal("NotStarted/ParallelLimit"))

		journal.ReleaseRuns(run)
		run.WaitUntilFinished("Succeeded")
		Expect(run.PollStepState("c")()).To(Equal("Succeeded"))
		Expect(journal.GetPeakConcurrency()).To(Equal(2))
	})

	It("counts running, on-demand, queued and paused runs for kubectl", func() {
		tenant.ApplyQuota("maxConcurrent: 1")
		tenant.ApplyWorkflow("busy", "steps: [{name: keep-slot, wait: {duration: 60s}}, {name: longer, wait: {duration: 60s}}]")
		tenant.ApplyWorkflow("urgent", "onDemand: true\nsteps: [{name: keep-slot, wait: {duration: 60s}}, {name: longer, wait: {duration: 60s}}]")
		tenant.ApplyWorkflow("paused", "steps: [{name: rest, wait: {duration: 1h}}]")
		tenant.StartRuns(5, "busy")
		tenant.StartRuns(2, "urgent")
		tenant.StartRuns(3, "paused")
		Eventually(func() ([]string, error) {
			table, err := cluster.RunKubectl("", "get", "equota", "--namespace", tenant.Namespace)
			return strings.Fields(table), err
		}).WithPolling(kubectlPollInterval).Should(HaveExactElements(
			"NAME", "LIMIT", "RUNNING", "ON-DEMAND", "QUEUED", "WAITING", "AGE",
			"default", "1", "1", "2", "4", "3", Not(BeEmpty())))
	})
})
