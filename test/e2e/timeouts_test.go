package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// buildSIGTERMIgnoringSpec returns the spec of a Workflow whose step ignores SIGTERM and is killed after a 2s grace period.
func buildSIGTERMIgnoringSpec(timeout string) string {
	return fmt.Sprintf(`
pod: {grace: 2s}
steps: [{name: work, timeout: %s, bash: "trap '' TERM; echo still here; sleep 600"}]`, timeout)
}

func expectKilledAfterGrace(run harness.Run, timeoutSeconds int) {
	GinkgoHelper()
	run.WaitUntilFinished("Failed/StepFailed")
	Expect(run.GetStep("work")).To(And(
		HaveField("Phase", api.StepTimedOut), HaveField("Log", "still here\n"), HaveField("ExitCode", HaveValue(BeEquivalentTo(137)))))
	Eventually(run.PollStepPods("work")).Should(ConsistOf(HaveField("Status.Phase", corev1.PodFailed)))
	pod := run.WaitForStepPod("work")
	terminated := pod.Status.ContainerStatuses[0].State.Terminated
	Expect(terminated.FinishedAt.Sub(terminated.StartedAt.Time).Seconds()).To(BeNumerically(">=", timeoutSeconds+2))
	// The kubelet's latency depends on load, so assert on activeDeadlineSeconds, which does not.
	var startedAfter float64 // A script starts when the last of its containers starts.
	for _, status := range pod.Status.ContainerStatuses {
		if exit := status.State.Terminated; exit != nil {
			startedAfter = max(startedAfter, exit.StartedAt.Sub(pod.Status.StartTime.Time).Seconds())
		}
	}
	Expect(float64(*pod.Spec.ActiveDeadlineSeconds) - startedAfter).To(BeNumerically("<=", timeoutSeconds+1))
}

var _ = Describe("A step that exceeds its timeout", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })
	const slow = `
steps:
  - {name: slow, timeout: 1s, continueOnError: %t, bash: "echo working; sleep 600"}
  - {name: after, print: reached}`

	It("is TimedOut with its log, and fails the run", func() {
		tenant.ApplyWorkflow("flow", fmt.Sprintf(slow, false))
		run := tenant.StartRun("flow")
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(And(ContainSubstring(`Step "slow" timed out`), ContainSubstring("1s")))
		Expect(run.GetStep("slow")).To(And(HaveField("Phase", api.StepTimedOut), HaveField("Log", HavePrefix("working\n"))))
		Expect(run.PollStepState("after")()).To(Equal("NotStarted"))
		Expect(run.WaitForStepJob("slow").Spec.ActiveDeadlineSeconds).To(HaveValue(BeEquivalentTo(600+1+10)), "startTimeout, timeout and grace")
	})

	It("is tolerated under continueOnError", func() {
		tenant.ApplyWorkflow("flow", fmt.Sprintf(slow, true))
		run := tenant.StartRun("flow")
		Expect(run.WaitUntilFinished("Succeeded").Status.Message).To(Equal("1 failure was tolerated"))
		Expect(run.PollStepState("slow")()).To(Equal("TimedOut/TimedOut"))
		Expect(run.PollStepState("after")()).To(Equal("Succeeded"))
	})

	It("is TimedOut although it exits 0 on SIGTERM", func() {
		tenant.ApplyWorkflow("flow", `steps: [{name: work, timeout: 2s, bash: "trap 'exit 0' TERM; sleep 600 & wait"}]`)
		run := tenant.StartRun("flow")
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("work")).To(And(HaveField("Phase", api.StepTimedOut), HaveField("ExitCode", HaveValue(BeZero()))))
	})

	It("is killed after the grace period if it ignores SIGTERM", func() {
		tenant.ApplyWorkflow("flow", buildSIGTERMIgnoringSpec("2s"))
		expectKilledAfterGrace(tenant.StartRun("flow"), 2)
	})
})

var _ = Describe("A workflow's timeout", func() {
	var tenant harness.Tenant
	var journal harness.Journal
	BeforeEach(func() { tenant, journal = cluster.CreateTenant(), cluster.NewJournal() })

	It("fails the run immediately in step 2 of 3, which continues in its slot and is recorded", func() {
		tenant.ApplyQuota("maxConcurrent: 1")
		// The second step's timeout cannot exceed the workflow's, so the first step must consume part of the workflow's.
		tenant.ApplyWorkflow("flow", fmt.Sprintf(`
timeout: 10s
steps:
  - {name: one, wait: {duration: 6s}}
  - {name: two, bash: %s}
  - {name: three, bash: %s}`, journal.BuildScript("hold", `echo late >"$OUTPUT"`), journal.BuildScript()))
		tenant.ApplyWorkflow("next", journal.BuildSteps())
		run, next := tenant.StartRun("flow"), tenant.StartRun("next")

		Eventually(run.GetState).Should(Equal("Failed/TimedOut"))
		Expect(run.GetExecution().Status.IsFinished()).To(BeFalse())
		Expect(next.GetState()).To(Equal("Pending/NamespaceQuota"))
		journal.ReleaseRuns(run)

		Expect(run.WaitUntilFinished("Failed/TimedOut").Status.RunningTime.Seconds()).To(BeEquivalentTo(10))
		Expect(run.GetStep("two")).To(And(HaveField("Phase", api.StepSucceeded), HaveField("Output.Raw", MatchJSON(`"late"`))))
		Expect(run.PollStepState("three")()).To(Equal("NotStarted"))
		next.WaitUntilFinished("Succeeded")
		Expect(journal.ListStartedRuns()).To(Equal(harness.GetRunNames(run, next)))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	})

	It("does not count time in the queue", func() {
		tenant.ApplyQuota("maxConcurrent: 0")
		tenant.ApplyWorkflow("flow", "{timeout: 1s, steps: [{name: say, print: hello}]}")
		run := tenant.StartRun("flow")
		Eventually(run.GetState).Should(Equal("Pending/NamespaceQuota"))
		Consistently(run.GetState, "1500ms").Should(Equal("Pending/NamespaceQuota"))
		tenant.ApplyQuota("maxConcurrent: 1")
		run.WaitUntilFinished("Succeeded")
	})

	It("is capped by a quota's maxTimeout, as are its steps' timeouts", func() {
		tenant.ApplyQuota("maxTimeout: 2s")
		tenant.ApplyWorkflow("flow", "timeout: 1h\n"+journal.BuildSteps("hold"))
		run := tenant.StartRun("flow")
		Expect(run.WaitUntilFinished("Failed/TimedOut").Status).To(And(
			HaveField("Timeout", BeEquivalentTo("2s")), HaveField("Message", ContainSubstring("maxTimeout"))))
		Expect(run.GetStep("work")).To(And(
			HaveField("Phase", api.StepTimedOut), HaveField("Message", And(ContainSubstring("2s"), ContainSubstring("maxTimeout")))))
	})
})
