package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Duplicate protection", func() {
	It("rejects a second Manual run, naming the first, until that has finished", func() {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("deploy", journal.BuildSteps("hold"))
		runs := tenant.StartRuns(2, "deploy", "trigger: Manual")
		Expect(runs[1].WaitUntilFinished("Rejected/AlreadyActive").Status.Message).To(ContainSubstring(runs[0].Name))

		journal.ReleaseRuns(runs[0])
		runs[0].WaitUntilFinished("Succeeded")
		nextRun := tenant.StartRun("deploy", "trigger: Manual")
		Eventually(journal.ListStartedRuns).Should(HaveExactElements(runs[0].Name, nextRun.Name))
	})

	DescribeTable("evaluates a new run against a queued one", func(first, second string, sideEffects bool, expected string) {
		tenant := cluster.CreateTenant()
		tenant.ApplyQuota("maxConcurrent: 0")
		tenant.ApplyWorkflow("deploy", fmt.Sprintf("steps: [{name: work, bash: 'true', sideEffects: %t}]", sideEffects))
		earlier, later := tenant.StartRun("deploy", "trigger: "+first), tenant.StartRun("deploy", "trigger: "+second)
		Eventually(later.GetState).Should(Equal(expected))
		Eventually(earlier.GetState).Should(Equal("Pending/NamespaceQuota"))
	},
		func(first, second string, sideEffects bool, expected string) string {
			return fmt.Sprintf("%s after %s, sideEffects %t: %s", second, first, sideEffects, expected)
		},
		Entry(nil, "Preview", "Preview", false, "Rejected/AlreadyActive"),
		Entry(nil, "Manual", "Preview", true, "Rejected/AlreadyActive"),
		Entry(nil, "Preview", "Manual", true, "Rejected/AlreadyActive"),
		Entry(nil, "Manual", "Preview", false, "Pending/NamespaceQuota"),
		Entry(nil, "Manual", "API", true, "Pending/NamespaceQuota"),
		Entry(nil, "API", "Manual", true, "Pending/NamespaceQuota"),
	)
})
