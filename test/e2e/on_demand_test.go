package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An on-demand run", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() { tenant, journal = cluster.CreateTenant(), cluster.NewJournal() })

	It("starts when maxConcurrent is reached, uses none of its slots, and is limited by maxOnDemand", func() {
		tenant.ApplyQuota("{maxConcurrent: 1, maxOnDemand: 1}")
		tenant.ApplyWorkflow("batch", journal.BuildSteps("hold"))
		tenant.ApplyWorkflow("urgent", "onDemand: true\n"+journal.BuildSteps("hold"))
		batch, urgent := tenant.StartRuns(2, "batch"), tenant.StartRuns(2, "urgent")
		Eventually(journal.ListActiveRuns).Should(ConsistOf(batch[0].Name, urgent[0].Name))
		Eventually(urgent[1].GetState).Should(Equal("Pending/OnDemandLimit"))

		journal.ReleaseRuns(batch[0])
		Eventually(journal.ListActiveRuns).Should(ConsistOf(batch[1].Name, urgent[0].Name))
		journal.ReleaseRuns(urgent[0])
		Eventually(journal.ListActiveRuns).Should(ConsistOf(batch[1].Name, urgent[1].Name))
		Expect(journal.GetPeakConcurrency()).To(Equal(2))
	})

	It("is subject to maxConcurrent if its workflow is Serial", func() {
		tenant.ApplyQuota("maxConcurrent: 0")
		tenant.ApplyWorkflow("urgent", "onDemand: true\n"+serialMode+journal.BuildSteps())
		Eventually(tenant.StartRun("urgent").GetState).Should(Equal("Pending/NamespaceQuota"))
	})
})
