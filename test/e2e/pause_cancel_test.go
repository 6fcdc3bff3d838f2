package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A cancel", func() {
	It("works from every phase, and runs finally if the run had started", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyQuota("maxConcurrent: 1")
		startAndWaitForState := func(name, step, state string) harness.Run {
			run := applyAndStart(tenant, name, `{steps: [{name: first, `+step+`}, {name: next, print: x}], finally: [{name: last, print: x}]}`)
			Eventually(run.GetState).Should(Equal(state))
			return run
		}
		const ask = `ask: {question: "Go?"}`
		resumed := startAndWaitForState("resumed", ask, "Waiting/AwaitingResponse")
		started := []harness.Run{
			resumed,
			startAndWaitForState("asking", ask, "Waiting/AwaitingResponse"),
			startAndWaitForState("sleeping", `wait: {duration: 14d}`, "Waiting/Sleeping"),
			startAndWaitForState("batches", `loop: {forEach: [1, 2], pause: 1h, steps: [{name: each, print: x}]}`, "Waiting/BetweenBatches"),
			startAndWaitForState("calling", `call: {workflow: absent}`, "Waiting/AwaitingCall"),
			startAndWaitForState("running", buildBlockingStep(cluster.NewJournal()), "Running"),
		}
		answerAsAlice(resumed, "first", "answer: go")
		Eventually(resumed.GetState).Should(Equal("Pending/NamespaceQuota"))
		queued, orphan := startAndWaitForState("queued", "print: x", "Pending/NamespaceQuota"), tenant.StartRun("absent")
		Eventually(orphan.GetState).Should(Equal("Pending/WorkflowNotFound"))

		for _, run := range []harness.Run{queued, orphan} {
			run.CancelExecution()
			Expect(run.WaitUntilFinished("Cancelled/Cancelled").Status.Steps).NotTo(ContainElement(HaveField("StartTime", Not(BeNil()))))
		}
		for _, run := range started {
			run.CancelExecution()
			Eventually(run.GetState).Should(Equal("Cancelled/Cancelled"))
		}
		for _, run := range started {
			run.WaitUntilFinished("Cancelled/Cancelled")
			Expect(getStepStates(run)).To(And(HaveKeyWithValue("next", "NotStarted"), HaveKeyWithValue("last", "Succeeded")))
		}

		done := tenant.StartRun("queued")
		done.WaitUntilFinished("Succeeded")
		done.CancelExecution()
		Eventually(done.GetExecution).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)))
		Expect(done.GetState()).To(Equal("Succeeded"))
	})
})
