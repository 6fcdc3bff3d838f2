package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A pause, under maxConcurrent 1,", func() {
	const askWorkflow = `steps: [{name: before, print: x}, {name: ask, ask: {question: "Go?"}}, {name: after, print: x}]`
	var tenant harness.Tenant
	BeforeEach(func() {
		tenant = cluster.CreateTenant()
		tenant.ApplyQuota("maxConcurrent: 1")
	})

	It("releases its slot, and when answered queues if the quota is full or resumes immediately if not", func() {
		a, unblocked := applyAndStart(tenant, "asking", askWorkflow), tenant.StartRun("asking")
		Eventually(a.GetState).Should(Equal("Waiting/AwaitingResponse"))
		Eventually(unblocked.GetState).Should(Equal("Waiting/AwaitingResponse"))
		journal := cluster.NewJournal()
		b := applyAndStart(tenant, "working", `steps: [{name: work, `+buildBlockingStep(journal)+`}]`)
		Eventually(b.PollStepState("work")).Should(Equal("Running"))

		answerAsAlice(a, "ask", "answer: go")
		Eventually(a.GetState).Should(Equal("Pending/NamespaceQuota"))
		journal.ReleaseRuns(b)
		a.WaitUntilFinished("Succeeded")
		Expect(a.GetStep("after").StartTime.Time).To(BeTemporally(">=", b.WaitUntilFinished("Succeeded").Status.CompletionTime.Time))

		answerAsAlice(unblocked, "ask", "answer: go")
		unblocked.WaitUntilFinished("Succeeded")
		Expect(unblocked.GetStep("after").StartTime.Time).To(BeTemporally("==", unblocked.GetStep("ask").CompletionTime.Time))
	})

	It("as the first step starts although the quota is full, and queues only when answered", func() {
		slotHolder := occupySlot(tenant)
		early := applyAndStart(tenant, "gated", `steps: [{name: ask, ask: {question: "Go?"}}, {name: work, print: x}]`)
		Eventually(early.GetState).Should(Equal("Waiting/AwaitingResponse"))
		Expect(getAdmissionState(early)).To(Equal(api.AdmissionIdle))
		later := applyAndStart(tenant, "plain", `steps: [{name: work, print: x}]`)
		Eventually(later.GetState).Should(Equal("Pending/NamespaceQuota"))

		answerAsAlice(early, "ask", "answer: go")
		Eventually(early.GetState).Should(Equal("Pending/NamespaceQuota"))
		slotHolder.CancelExecution()
		early.WaitUntilFinished("Succeeded")
		later.WaitUntilFinished("Succeeded")
		Expect(early.GetStep("work").StartTime.Time).To(BeTemporally(">", later.GetStep("work").StartTime.Time))
	})

	It("releases its slot for a wait of 61s, and holds it for a wait of 60s", func() {
		long := applyAndStart(tenant, "long", `steps: [{name: before, print: x}, {name: wait, wait: {duration: 61s}}]`)
		Eventually(long.GetState).Should(Equal("Waiting/Sleeping"))
		Expect(long.GetExecution().Status.RunningSince).To(BeNil())

		short := applyAndStart(tenant, "short", `steps: [{name: wait, wait: {duration: 60s}}]`)
		Eventually(short.PollStepState("wait")).Should(Equal("Pending/Sleeping"))
		Expect(short.GetExecution().Status).To(And(HaveField("Phase", api.Running), HaveField("RunningSince", Not(BeNil()))))
		Eventually(tenant.StartRun("short").GetState).Should(Equal("Pending/NamespaceQuota"))
	})

	It("releases its slot during a long backoff", func() {
		tenant.ApplyWorkflow("failing", `steps: [{name: fail, stop: {result: Failed}}]`)
		run := applyAndStart(tenant, "retrying", `steps: [{name: call, call: {workflow: failing}, retry: {attempts: 2, backoff: 1h}}]`)
		Eventually(run.GetState).Should(Equal("Waiting/Sleeping"))
		Expect(run.PollStepState("call")()).To(Equal("Pending/Backoff"))
		applyAndStart(tenant, "other", `steps: [{name: work, print: x}]`).WaitUntilFinished("Succeeded")
	})

	It("of a Serial run keeps its position in the series and releases its slot", func() {
		first, second := applyAndStart(tenant, "serial", "concurrency: {mode: Serial}\n"+askWorkflow), tenant.StartRun("serial")
		Eventually(first.GetState).Should(Equal("Waiting/AwaitingResponse"))
		applyAndStart(tenant, "other", `steps: [{name: work, print: x}]`).WaitUntilFinished("Succeeded")
		Eventually(second.GetState).Should(Equal("Pending/SerialTurn"))

		answerAsAlice(first, "ask", "answer: go")
		waitForPause(second, "ask")
		Expect(second.GetExecution().Status.StartTime.Time).To(BeTemporally(">=", first.WaitUntilFinished("Succeeded").Status.CompletionTime.Time))
	})
})
