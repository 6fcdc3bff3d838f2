package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
)

var _ = Describe("The running time of a paused run", func() {
	It("increases while a parallel branch is running", func() {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		run := applyAndStart(tenant, "branches", `steps: [{name: ask, ask: {question: "Go?"}}, {name: work, needs: [], `+buildBlockingStep(journal)+`}]`)
		Eventually(run.PollStepState("work")).Should(Equal("Running"))
		waitForPause(run, "ask")
		Expect(run.GetExecution().Status).To(And(HaveField("Phase", api.Running), HaveField("RunningSince", Not(BeNil()))))
		journal.ReleaseRuns(run)
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		step := run.GetStep("work")
		Expect(run.GetExecution().Status).To(And(HaveField("RunningSince", BeNil()),
			HaveField("RunningTime.Duration", BeNumerically(">=", step.CompletionTime.Sub(step.StartTime.Time)-time.Millisecond))))

		short := applyAndStart(tenant, "short", `{timeout: 1s, steps: [{name: ask, ask: {question: "Go?"}}, {name: wait, needs: [], wait: {duration: 60s}}]}`)
		short.WaitUntilFinished("Failed/TimedOut")
		Expect(short.GetStep("ask").Phase).To(Equal(api.StepCancelled))
	})

	// The durations model a 2h timeout, 1h of running and a 3h pause, scaled to seconds with a margin for a loaded machine.
	It("does not increase during a pause longer than the timeout, or across an operator restart", Serial, func() {
		const timeout = 5 * time.Second
		tenant := cluster.CreateTenant()
		run := applyAndStart(tenant, "patient", `{timeout: 5s, steps: [{name: work, wait: {duration: 1s}}, {name: ask, ask: {question: "Go?"}}, {name: after, print: x}]}`)
		expiringRun := applyAndStart(tenant, "sleeper", `{timeout: 5s, steps: [{name: ask, timeout: 6s, ask: {question: "Go?"}}, {name: after, print: x}]}`)
		pause := waitForPause(run, "ask")
		runningTime := run.GetExecution().Status.RunningTime.Duration
		Expect(runningTime).To(BeNumerically(">=", time.Second))

		DeferCleanup(cluster.GetManager().StartProcess)
		cluster.GetManager().StopProcess()
		cluster.GetManager().StartProcess()
		Expect(expiringRun.WaitUntilFinished("Succeeded").Status.RunningTime.Duration).To(BeZero())
		Eventually(time.Since).WithArguments(run.GetStep("ask").StartTime.Time).Should(BeNumerically(">", timeout))
		Expect(waitForPause(run, "ask")).To(Equal(pause))

		answerAsAlice(run, "ask", "answer: go")
		Expect(run.WaitUntilFinished("Succeeded").Status.RunningTime.Duration).To(Equal(runningTime))
	})
})
