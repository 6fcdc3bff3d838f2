package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("The workspace of a run that can be retried", func() {
	// The step check fails in the first run, and succeeds in a retry that has the same workspace.
	const failsOnce = `
workspace: {}
steps:
  - {name: build, bash: 'echo built > "$WORKSPACE/artifact"'}
  - {name: check, continueOnError: %t, bash: 'cd "$WORKSPACE"; cat artifact; test -e marker || { touch marker; exit 1; }'}`

	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })
	listClaims := func() []string {
		return strings.Fields(runKubectlIn(tenant, "get", "persistentvolumeclaims", "--output", "jsonpath={.items[*].metadata.name}"))
	}
	// runToFailure returns the name of the run's claim.
	runToFailure := func() string {
		return applyAndStart(tenant, "fails", "{workspace: {}, steps: [{name: work, bash: exit 1}]}").WaitUntilFinished("Failed/StepFailed").Status.Workspace
	}

	It("survives a restart of the operator, and the retry uses it", Serial, func() {
		DeferCleanup(cluster.GetManager().StartProcess)
		failed := applyAndStart(tenant, "failed", fmt.Sprintf(failsOnce, false))
		tolerated := applyAndStart(tenant, "tolerated", fmt.Sprintf(failsOnce, true))
		cancelled := applyAndStart(tenant, "cancelled", "{workspace: {}, steps: [{name: build, bash: 'true'}, {name: review, ask: {question: Continue}}]}")
		waitForPause(cancelled, "review")
		cancelled.CancelExecution()
		cancelled.WaitUntilFinished("Cancelled/Cancelled")
		failed.WaitUntilFinished("Failed/StepFailed")
		tolerated.WaitUntilFinished("Succeeded")
		cluster.GetManager().StopProcess()
		cluster.GetManager().StartProcess()

		for workflow, earlier := range map[string]harness.Run{"failed": failed, "tolerated": tolerated} {
			retry := tenant.StartRun(workflow, "retryOf: "+earlier.Name)
			retry.WaitUntilFinished("Succeeded")
			Expect(getStepStates(retry)).To(Equal(map[string]string{"build": "Succeeded/Reused", "check": "Succeeded"}))
		}
		Expect(listClaims()).To(ContainElement(cancelled.GetExecution().Status.Workspace))
	})

	It("is deleted after --keep-failed-jobs, unless an unfinished retry needs it", Serial, func() {
		DeferCleanup(cluster.GetManager().StartProcess)
		earlier := applyAndStart(tenant, "flow", `
workspace: {}
steps:
  - {name: build, bash: 'true'}
  - {name: review, ask: {question: Continue}}
  - {name: check, bash: 'cd "$WORKSPACE"; test -e marker || { touch marker; exit 1; }'}`)
		answerAsAlice(earlier, "review", "answer: go")
		claim := earlier.WaitUntilFinished("Failed/StepFailed").Status.Workspace
		retry := tenant.StartRun("flow", "retryOf: "+earlier.Name)
		waitForPause(retry, "review")

		cluster.GetManager().StartWithFlags("--keep-failed-jobs=2s")
		Eventually(runKubectlIn).WithArguments(tenant, "get", "pvc", claim, "--output", "jsonpath={.metadata.ownerReferences[*].name}").
			WithPolling(kubectlPollInterval).Should(Equal(retry.Name))
		answerAsAlice(retry, "review", "answer: go")
		retry.WaitUntilFinished("Succeeded")
		runToFailure()
		Eventually(listClaims).WithPolling(kubectlPollInterval).Should(BeEmpty())
	})

	It("is deleted, oldest first, above --max-kept-jobs", Serial, func() {
		DeferCleanup(cluster.GetManager().StartProcess)
		cluster.GetManager().StartWithFlags("--max-kept-jobs=1")
		runToFailure()
		newest := runToFailure()
		Eventually(listClaims).WithPolling(kubectlPollInterval).Should(ConsistOf(newest))
	})

	DescribeTable("is deleted, oldest first, when a new run needs its share of a ResourceQuota", func(hard string) {
		createResourceQuota(tenant, hard)
		runToFailure()
		second, third := runToFailure(), runToFailure()
		Expect(listClaims()).To(ConsistOf(second, third))
	},
		Entry("on claims", "persistentvolumeclaims=2"),
		Entry("on storage", "requests.storage=2Gi"),
	)
})
