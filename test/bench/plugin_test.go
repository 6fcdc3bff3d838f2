package bench

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = It("The plugin and its page, with 10,000 executions and a loop of 10,000", func(ctx context.Context) {
	const count = 10_000
	tenant := cluster.CreateTenant()
	tenant.ApplyWorkflow("loop", `steps: [{name: each, loop: {forEach: "${{ lists.range(10000) }}", steps: [{name: a, set: "${{ item }}"}]}}]`)
	tenant.ApplyWorkflow("work", `{history: {limit: 10000}, steps: [{name: a, print: a}, {name: b, print: b}, {name: c, print: c}]}`)
	loop := tenant.StartRun("loop")
	loop.WaitUntilFinished("Succeeded")

	measureMedian := func(work func()) time.Duration {
		work()
		return computeMedian([]time.Duration{measureDuration(work), measureDuration(work), measureDuration(work), measureDuration(work), measureDuration(work)})
	}
	measureKubectl := func(args ...string) time.Duration {
		return measureMedian(func() {
			Expect(cluster.RunKubectl("", append(args, "--namespace", tenant.Namespace)...)).NotTo(BeEmpty())
		})
	}
	measureViews := func(state string) {
		waitUntilIdle()
		baseline := measureKubectl("get", "executions")
		checkRatio("history, "+state, measureKubectl("sluice", "history"), baseline, 1)
		checkRatio("queue, "+state, measureKubectl("sluice", "queue"), baseline, 1)
		checkRatio("get of the loop, "+state, measureKubectl("sluice", "get", loop.Name), baseline, 0.1)
		root, run := tenant.StartWebUI(), "executions/"+tenant.Namespace+"/"+loop.Name
		for _, page := range [][2]string{
			{"workflows", ""}, {"a workflow", "workflows/" + tenant.Namespace + "/work"}, {"history", "executions?page=100"}, {"the queue", "queue"},
			{"the inbox", "inbox"}, {"the loop", run}, {"its iterations", run + "?loop=each&page=100"},
		} {
			checkRatio("Page of "+page[0]+", "+state, measureMedian(func() {
				Expect(harness.SendRequest(http.MethodGet, root+page[1], "")).To(HaveField("Code", http.StatusOK))
			}), baseline, 0.1)
		}
	}

	// Poll the quota's counts, because the API server closes a watch that falls behind.
	readCounts := func() (api.Counts, error) {
		var quota api.ExecutionQuota
		err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: tenant.Namespace, Name: "default"}, &quota)
		return quota.Status.Counts, err
	}
	tenant.ApplyQuota("maxConcurrent: 0")
	harness.RunInParallel(count, 8, func(int) harness.Run { return tenant.StartRun("work") })
	Eventually(readCounts, workTimeout).Should(Equal(api.Counts{Queued: count}))
	measureViews("all queued")

	tenant.ApplyQuota("maxConcurrent: 40")
	Eventually(readCounts, workTimeout).Should(BeZero())
	measureViews("all finished")
}, NodeTimeout(2*workTimeout))
