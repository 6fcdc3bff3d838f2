package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("make demo", func() {
	It("shows runs that queue, succeed and time out, also after an earlier demo", highPriority, func() {
		if cluster.Node == harness.ExternalNode {
			Skip("the demo is for a local cluster")
		}
		tenant := cluster.CreateTenant()
		// Create the state that an earlier demo and its suggested commands leave.
		tenant.ApplyQuota("maxConcurrent: 0")
		Expect(cluster.RunKubectl("", "apply", "--namespace", tenant.Namespace, "--filename", harness.ResolvePath("config/samples/timeout.yaml"))).
			To(ContainSubstring("created"))
		earlier := tenant.GetRun("slow-1")
		earlier.CancelExecution()
		earlier.WaitUntilFinished("Cancelled/Cancelled")

		// --old-file=up prevents make from rebuilding the cluster that other specs are using.
		output, err := cluster.NewCommand("make", "-C", harness.ResolvePath(), "--old-file=up", "demo", "DIR="+cluster.Dir, "DEMO_NAMESPACE="+tenant.Namespace).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		Expect(string(output)).To(And(
			MatchRegexp(`nap-\d +nap +API +Pending +NamespaceQuota`),
			MatchRegexp(`nap-5 +nap +API +Succeeded`),
			MatchRegexp(`slow-1 +slow +API +Failed +StepFailed`),
			ContainSubstring(`Step "download" timed out`),
			ContainSubstring("Fetched part 1"),
			ContainSubstring("make down")))
	})
})
