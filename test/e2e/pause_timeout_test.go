package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An unanswered pause", func() {
	It("succeeds at its timeout, with its defaults, and the next step runs", func() {
		Expect(waitForOutput(applyAndStart(cluster.CreateTenant(), "unanswered", `
steps:
  - {name: ask, needs: [], timeout: 1s, ask: {question: "Why?"}}
  - {name: choose, needs: [], timeout: 1s, ask: {question: "Where?", answers: [eu, us], default: eu}}
  - {name: form, needs: [], timeout: 1s, form: {fields: [{name: replicas, type: Number, default: 2}, {name: note}]}}
  - {name: until, needs: [], wait: {until: '${{ now() + duration("2s") }}'}}
  - {name: next, set: ["${{ steps.ask.output }}", "${{ steps.choose.output }}", "${{ steps.form.output }}"]}
output: ${{ steps.next.output }}`))).To(MatchJSON(`[
			{"answer": "", "by": "", "timedOut": true},
			{"answer": "eu", "by": "", "timedOut": true},
			{"values": {"replicas": 2, "note": null}, "by": "", "timedOut": true}]`))
	})
})

var _ = Describe("An approval", func() {
	It("never reaches the next step after a timeout or a rejection", func() {
		const approval = `
steps:
  - {name: approve, timeout: %s, ask: {question: "Ship?", answers: [approve, reject], continueOn: [approve]}}
  - {name: ship, print: shipped}`
		tenant := cluster.CreateTenant()
		ignored, rejected := applyAndStart(tenant, "brief", fmt.Sprintf(approval, "1s")), applyAndStart(tenant, "long", fmt.Sprintf(approval, "14d"))
		answerAsAlice(rejected, "approve", "answer: reject")
		for run, message := range map[harness.Run]string{
			ignored: `Nobody answered step "approve" in time`, rejected: `alice answered step "approve" with "reject"`,
		} {
			Expect(run.WaitUntilFinished("Cancelled/Declined").Status.Message).To(Equal(message))
			Expect(run.GetStep("ship").Phase).To(Equal(api.StepNotStarted))
		}
	})

	It("whose answer is unused makes the Workflow not Ready", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("open", `steps: [{name: approve, ask: {question: "Ship?", answers: [approve, reject]}}, {name: ship, print: shipped}]`)
		Expect(waitForReadyCondition(tenant, "open").Message).To(ContainSubstring("add continueOn"))
	})
})
