// Package chaos runs a mixed load while the operator, the gateway, the API server and pods are killed, and validates the
// result against the journal that the steps write. SLUICE_CHAOS_RUNS sets the number of executions.
package chaos

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var cluster = harness.SetupSuite(harness.Options{})

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chaos")
}

const (
	namespaceCount = 10
	namespaceLimit = 2
	clusterLimit   = 8
	suiteTimeout   = 20 * time.Minute
)

var _ = It("enforces quotas and loses no acknowledged request under faults", func(ctx context.Context) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("SLUICE_CHAOS_RUNS"), "2000"))
	Expect(err).NotTo(HaveOccurred())
	journal := filepath.Join(cluster.CreateSharedDir(), "journal")
	load := newLoadGenerator(journal)
	faults := newFaultInjector()

	loadDone := make(chan struct{})
	go func() {
		defer GinkgoRecover()
		defer close(loadDone)
		load.submitRuns(ctx, runs)
		load.waitUntilAllFinished(ctx)
	}()
	var podDeleter sync.WaitGroup
	podDeleter.Go(func() { faults.deletePods(ctx, loadDone) })
	faults.injectUntilDone(loadDone)
	podDeleter.Wait()

	executions := load.listExecutions(ctx)
	summary := readJournal(journal)
	phases := map[api.Phase]int{}
	for _, exe := range executions {
		phases[exe.Status.Phase]++
		summary.expectConsistentStatus(exe, faults.disruptedJobs)
	}
	Expect(summary.peakInCluster).To(BeNumerically("<=", clusterLimit), "executions that ran at once in the cluster")
	Expect(summary.peakInNamespace).To(BeNumerically("<=", namespaceLimit), "executions that ran at once in a namespace")
	Expect(summary.duplicateStarts).To(BeEmpty(), "steps that started twice")
	Expect(summary.serialViolations).To(BeEmpty(), "serial runs that overlapped or started out of order")
	load.expectNothingLost(ctx, executions)
	load.expectNoSlotLeaked(ctx)

	fmt.Printf("\n  %d executions %v, %d step processes, at most %d at once and %d in a namespace\n  %d deliveries, %d answers\n  faults: %v, %d pods deleted\n",
		len(executions), phases, len(summary.started), summary.peakInCluster, summary.peakInNamespace,
		len(load.delivered), len(load.answered), faults.countByKind, len(faults.disruptedJobs))
}, NodeTimeout(suiteTimeout))
