package bench

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = It("10,000 paused executions", func() {
	const runCount, idle = 10_000, time.Minute
	tenant := cluster.CreateTenant()
	tenant.ApplyWorkflow("ask", `steps: [{name: approve, ask: {question: Go on}}, {name: work, print: done}]`)
	waitForPaused := watchPhase(tenant.Namespace, api.Waiting)
	harness.RunInParallel(runCount, 8, func(int) harness.Run { return tenant.StartRun("ask") })
	waitForPaused(runCount)
	waitUntilIdle()
	// The Workflow's status records its last run a few seconds later.
	time.Sleep(15 * time.Second)

	// Reading the metrics with a new token makes the operator send a TokenReview and a SubjectAccessReview.
	const reviewCount = 2
	used := measureUsage(func() { time.Sleep(idle) })
	checkTarget("Requests in an idle minute with 10,000 paused", max(used.reads+used.writes-reviewCount, 0), 0,
		fmt.Sprintf("%.0f reads and %.0f writes, excluding the lease and those reviews; %v of CPU", used.reads, used.writes-reviewCount, used.cpu))
})
