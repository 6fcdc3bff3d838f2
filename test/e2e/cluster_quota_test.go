package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A cluster quota", func() {
	var name string
	var journal harness.Journal
	BeforeEach(func() {
		name, journal = "tenant-"+rand.String(8), cluster.NewJournal()
		DeferCleanup(cluster.Client.Delete, context.Background(), &api.ClusterExecutionQuota{ObjectMeta: metav1.ObjectMeta{Name: name}})
	})
	setClusterLimit := func(slots int) {
		GinkgoHelper()
		cluster.ApplyManifests("default", fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: ClusterExecutionQuota
metadata: {name: %[1]s}
spec: {maxConcurrent: %d, namespaceSelector: {matchLabels: {tenant: %[1]s}}}`, name, slots))
	}
	// enqueueRuns creates count runs in a new namespace. Each run name has workflow as its prefix.
	enqueueRuns := func(workflow string, count int) []harness.Run {
		GinkgoHelper()
		tenant := cluster.CreateTenant("tenant=" + name)
		tenant.ApplyWorkflow(workflow, journal.BuildSteps("sleep 0.02"))
		return tenant.StartRuns(count, workflow)
	}
	listStartedWorkflows := func() (order []string) {
		for _, run := range journal.ListStartedRuns() {
			workflow, _, _ := strings.Cut(run, "-")
			order = append(order, workflow)
		}
		return order
	}

	It("is shared by three namespaces without starvation", func() {
		setClusterLimit(0)
		// Real containers get a smaller backlog.
		big, small := enqueueRuns("big", cluster.SelectLoadSize(198, 7)), slices.Concat(enqueueRuns("b", 1), enqueueRuns("c", 1))
		runs := slices.Concat(big, small)
		Eventually(pollClusterQuotaCounts(name)).Should(Equal(api.Counts{Queued: int32(len(runs))}))
		Eventually(small[0].GetState).Should(Equal("Pending/ClusterQuota"))
		Expect(small[0].GetExecution().Status.Message).To(ContainSubstring("ClusterExecutionQuota %q", name))

		setClusterLimit(2)
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(journal.ListStartedRuns()).To(ConsistOf(harness.GetRunNames(runs...)))
		Expect(journal.GetPeakConcurrency()).To(BeNumerically("<=", 2))
		for _, run := range small {
			Expect(run.GetExecution().Status.StartTime.Time).To(BeTemporally("<", big[len(big)-1].GetExecution().Status.StartTime.Time))
		}
		Eventually(pollClusterQuotaCounts(name)).Should(BeZero())
	})

	It("serves its namespaces round robin", func() {
		setClusterLimit(0)
		runs := slices.Concat(enqueueRuns("a", 3), enqueueRuns("b", 2), enqueueRuns("c", 1))
		Eventually(pollClusterQuotaCounts(name)).Should(Equal(api.Counts{Queued: 6}))
		setClusterLimit(1)
		harness.WaitUntilAllFinished("Succeeded", runs...)
		Expect(listStartedWorkflows()).To(HaveExactElements("a", "b", "c", "a", "b", "a"))
	})

	It("skips a namespace blocked by its own quota, and stops applying to one whose label is removed", func() {
		setClusterLimit(1)
		zeroQuotaTenant := cluster.CreateTenant("tenant=" + name)
		zeroQuotaTenant.ApplyQuota("maxConcurrent: 0")
		zeroQuotaTenant.ApplyWorkflow("note", "steps: [{name: say, print: hello}]")
		blocked := zeroQuotaTenant.StartRun("note")
		harness.WaitUntilAllFinished("Succeeded", enqueueRuns("free", 1)...)
		Expect(blocked.GetState()).To(Equal("Pending/NamespaceQuota"))

		setClusterLimit(0)
		zeroQuotaTenant.ApplyQuota("maxConcurrent: 1")
		Eventually(blocked.GetState).Should(Equal("Pending/ClusterQuota"))
		Expect(cluster.RunKubectl("", "label", "namespace", zeroQuotaTenant.Namespace, "tenant-")).To(ContainSubstring("unlabeled"))
		blocked.WaitUntilFinished("Succeeded")
	})
})
