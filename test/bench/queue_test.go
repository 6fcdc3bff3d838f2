package bench

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

func checkMemory(stage string) {
	used := readOperatorUsage()
	checkTarget("Operator's resident memory with 10,000 queued, MiB", used.residentMiB, 100, fmt.Sprintf("%s; %.0f held by the Go runtime", stage, used.goMiB))
}

var _ = It("10,000 queued over 100 namespaces", func(ctx context.Context) {
	const namespaces, transferCount = 100, 41
	setLimit := func(slots string) {
		cluster.ApplyManifests("", `{apiVersion: sluice.dev/v1alpha1, kind: ClusterExecutionQuota, metadata: {name: all}, spec: {maxConcurrent: `+slots+`}}`)
	}
	setLimit("1")
	var tenants []harness.Tenant
	for range namespaces {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("hold", `steps: [{name: a, wait: {duration: 60s}}, {name: b, wait: {duration: 60s}}, {name: c, wait: {duration: 60s}}]`)
		tenants = append(tenants, tenant)
	}
	waitForPending, waitForRunning := watchPhase("", api.Pending), watchPhase("", api.Running)
	enqueueRuns := func(count int) {
		harness.RunInParallel(count, 8, func(i int) harness.Run { return tenants[i%namespaces].StartRun("hold") })
	}
	var holder harness.Run
	measureSlotTransfer := func() time.Duration {
		waitUntilIdle()
		var times []time.Duration
		for range transferCount {
			times = append(times, measureDuration(func() { holder.CancelExecution(); holder = waitForRunning(1) }))
		}
		return computeMedian(times)
	}

	enqueueRuns(1 + 100 + transferCount/2)
	waitForPending(100 + transferCount/2)
	holder = waitForRunning(1)
	shortQueueDuration := measureSlotTransfer()

	const additionalCount = 10_000 - 100 + transferCount
	enqueueRuns(additionalCount)
	waitForPending(additionalCount)
	waitUntilIdle()
	checkMemory("right after they arrived")
	checkRatio("From a cancel to the next run Running, with 10,000 queued against 100", measureSlotTransfer(), shortQueueDuration, 1.5)

	var lists, restarts []time.Duration
	for _, slots := range []string{"2", "3", "4", "5", "6"} {
		cluster.GetManager().StopProcess()
		setLimit(slots)
		lists = append(lists, measureDuration(func() { Expect(cluster.Client.List(ctx, &api.ExecutionList{})).To(Succeed()) }))
		started := make(chan struct{})
		restarts = append(restarts, measureDuration(func() {
			go func() {
				defer GinkgoRecover()
				defer close(started)
				cluster.GetManager().StartProcess()
			}()
			waitForRunning(1)
		}))
		<-started
	}
	checkRatio("From the operator's start to its first grant, against listing the 10,000", computeMedian(restarts), computeMedian(lists), 2)
	waitUntilIdle()
	checkMemory("after a restart")
}, NodeTimeout(2*workTimeout))
