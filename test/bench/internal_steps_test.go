package bench

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/test/harness"
)

// createAndUpdateStatus sends the minimum requests for runCount runs: one create and one status update each.
func createAndUpdateStatus(tenant harness.Tenant, runCount, clientCount int, status *api.ExecutionStatus) {
	GinkgoHelper()
	executions := kube.NewExecutions(cluster.Client)
	var statusUpdates errgroup.Group
	harness.RunInParallel(runCount, clientCount, func(int) bool {
		exe := &api.Execution{
			Namespace: tenant.Namespace, GenerateName: "three-",
			Spec: api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: "three"}},
		}
		Expect(cluster.Client.Create(context.Background(), exe)).To(Succeed())
		statusUpdates.Go(func() error {
			_, err := executions.UpdateStatus(context.Background(), exe, status)
			return err
		})
		return true
	})
	Expect(statusUpdates.Wait()).To(Succeed())
}

var _ = Describe("Steps without pods", func() {
	DescribeTable("500 runs of 3 print steps", func(clientCount int, target float64) {
		const runCount, rounds = 500, 3
		var baselines, minimums, totals []time.Duration
		var used resourceUsage
		for range rounds {
			tenant := cluster.CreateTenant()
			tenant.ApplyWorkflow("three", `steps: [{name: a, print: one}, {name: b, print: two}, {name: c, print: three}]`)
			createRuns := func() {
				harness.RunInParallel(runCount, clientCount, func(int) harness.Run { return tenant.StartRun("three") })
			}
			deleteExecutions := func() {
				Expect(cluster.Client.DeleteAllOf(context.Background(), &api.Execution{}, client.InNamespace(tenant.Namespace))).To(Succeed())
			}

			finished := tenant.StartRun("three").WaitUntilFinished("Succeeded")
			cluster.GetManager().StopProcess()
			baselines = append(baselines, measureDuration(createRuns))
			deleteExecutions()
			minimums = append(minimums, measureDuration(func() { createAndUpdateStatus(tenant, runCount, clientCount, &finished.Status) }))
			deleteExecutions()

			cluster.GetManager().StartProcess()
			tenant.StartRun("three").WaitUntilFinished("Succeeded")
			waitForSucceeded := watchPhase(tenant.Namespace, api.Succeeded)
			waitForSucceeded(1)
			round := measureUsage(func() {
				totals = append(totals, measureDuration(func() { createRuns(); waitForSucceeded(runCount) }))
				// History keeps 100 of them, and the measurement includes pruning the rest.
				Eventually(func() int { return len(tenant.ListExecutions()) }, workTimeout, time.Second).Should(BeNumerically("<=", 101))
			})
			used.cpu, used.writes, used.reads = used.cpu+round.cpu, used.writes+round.writes, used.reads+round.reads
			deleteExecutions()
		}
		description := fmt.Sprintf("500 runs of 3 print steps, created %d at a time", clientCount)
		checkRatio(description, computeMedian(totals), computeMedian(baselines), target)
		printMeasurement("With no operator, and a client that only writes each finished status: %.2f (%v)",
			float64(computeMedian(minimums))/float64(computeMedian(baselines)), computeMedian(minimums).Round(time.Millisecond))
		checkTarget("Operator CPU for each run, ms", used.cpu.Seconds()*1000/(runCount*rounds), 4, "pruning included")
		checkTarget("Operator writes for each run", used.writes/(runCount*rounds), 3, fmt.Sprintf("and %.2f reads", used.reads/(runCount*rounds)))
	}, Entry(nil, 1, 2.5), Entry(nil, 8, 3.6))

	It("a loop, at ten times the size", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("loop", `
inputs: [{name: count, type: Number}]
steps: [{name: each, loop: {forEach: "${{ range(inputs.count) }}", steps: [{name: double, set: "${{ item * 2 }}"}]}}]`)
		waitForSucceeded := watchPhase(tenant.Namespace, api.Succeeded)
		measureTimePerItem := func(count int) time.Duration {
			var times []time.Duration
			for range 5 {
				times = append(times, measureDuration(func() { tenant.StartRun("loop", fmt.Sprintf("inputs: {count: %d}", count)); waitForSucceeded(1) }))
			}
			printMeasurement("A loop of %d set steps: %v", count, computeMedian(times).Round(time.Millisecond))
			return computeMedian(times) / time.Duration(count)
		}
		small, large := measureTimePerItem(1000), measureTimePerItem(10_000)
		checkTarget("Time for each of 10,000 items, times that of 1,000", float64(large)/float64(small), 1.5, fmt.Sprintf("%v against %v", large, small))
	})
})
