package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("The Workflow of a run", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() { tenant, journal = cluster.CreateTenant(), cluster.NewJournal() })

	It("can be edited or deleted without affecting its running and queued executions", func() {
		buildWorkflowPrinting := func(text string) string {
			return "steps: [{name: work, timeout: 10m, bash: " + journal.BuildScript("hold") + "}, {name: say, print: " + text + "}]"
		}
		tenant.ApplyQuota("maxConcurrent: 1")
		tenant.ApplyWorkflow("flow", buildWorkflowPrinting("old"))
		runs := tenant.StartRuns(2, "flow")
		Eventually(runs[1].GetState).Should(Equal("Pending/NamespaceQuota"))
		tenant.ApplyWorkflow("flow", buildWorkflowPrinting("new"))
		runs = append(runs, tenant.StartRun("flow"))
		Eventually(runs[2].GetState).Should(Equal("Pending/NamespaceQuota"))
		Expect(cluster.RunKubectl("", "delete", "swf", "flow", "--namespace", tenant.Namespace)).To(ContainSubstring("deleted"))

		journal.ReleaseRuns(runs...)
		harness.WaitUntilAllFinished("Succeeded", runs...)
		for i, expected := range []string{`"old"`, `"old"`, `"new"`} {
			Expect(runs[i].GetStep("say").Output.Raw).To(MatchJSON(expected))
		}
	})

	It("can be created after its executions, which still run in series order", func() {
		runs := tenant.StartRuns(3, "flow")
		Eventually(runs[2].GetState).Should(Equal("Pending/WorkflowNotFound"))
		Expect(runs[2].GetExecution().Status.Message).To(ContainSubstring(`Workflow "flow"`))

		tenant.ApplyWorkflow("flow", serialMode+journal.BuildSteps())
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(runs...)))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	})

	It("is awaited at workflowRef.version, and the run then joins the series in creation order", func() {
		tenant.ApplyWorkflow("flow", "version: '1'\n"+serialMode+journal.BuildSteps("hold"))
		head := tenant.StartRun("flow", "workflowRef: {name: flow, version: '1'}")
		early, later := tenant.StartRun("flow", "workflowRef: {name: flow, version: '2'}"), tenant.StartRun("flow")
		Eventually(later.GetState).Should(Equal("Pending/SerialTurn"))
		Eventually(early.GetState).Should(Equal("Pending/WorkflowNotFound"))
		Expect(early.GetExecution().Status.Message).To(ContainSubstring(`version "2"`))

		tenant.ApplyWorkflow("flow", "version: '2'\n"+serialMode+journal.BuildSteps("echo second"))
		Eventually(early.GetState).Should(Equal("Pending/SerialTurn"))
		journal.ReleaseRuns(head, later)
		later.WaitUntilFinished("Succeeded")
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(head, early, later)))
		Expect(early.GetStep("work").Log).To(Equal("second\n"))
	})

	It("does not have to exist for the run to be cancelled", func() {
		run := tenant.StartRun("missing")
		Eventually(run.GetState).Should(Equal("Pending/WorkflowNotFound"))
		run.CancelExecution()
		run.WaitUntilFinished("Cancelled/Cancelled")
	})
})
