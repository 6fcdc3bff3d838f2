package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A Response", func() {
	const approval = `
steps:
  - name: approve
    timeout: 3d
    ask: {question: "Ship ${{ execution.workflow }}?", answers: [approve, reject], continueOn: [approve]}
    responders: {users: [alice], groups: [oncall]}
output: ${{ steps.approve.output }}`
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })

	It("can be created with kubectl and the responder role, and status records the responder and the time", func() {
		run := applyAndStart(tenant, "release", approval)
		pause := waitForPause(run, "approve")
		Expect(pause).To(And(HaveField("Question", "Ship release?"), HaveField("Answers", []string{"approve", "reject"})))
		Expect(pause.Deadline.Sub(run.GetStep("approve").StartTime.Time)).To(Equal(3 * api.Day))

		runKubectl := func(stdin, args string) (string, error) {
			return cluster.RunKubectl(stdin, strings.Fields(args+" --namespace "+tenant.Namespace)...)
		}
		Expect(runKubectl("", "create rolebinding answers --clusterrole sluice-responder --user alice")).Error().NotTo(HaveOccurred())
		Eventually(runKubectl).WithArguments("", "get execution "+run.Name+" --as alice --output jsonpath={..pauseID}").Should(Equal(pause.ID))
		respondAs := func(user string) (string, error) {
			return runKubectl(fmt.Sprintf(`
apiVersion: sluice.dev/v1alpha1
kind: Response
metadata: {generateName: answer-}
spec: {execution: %s, pauseID: %s, answer: " Approve", by: %s}`, run.Name, pause.ID, user), "create --as alice --filename - --output jsonpath={.metadata.name}")
		}
		Expect(respondAs("bob")).Error().To(MatchError(ContainSubstring("you can answer only as yourself")))
		name, err := respondAs("alice")
		Expect(err).NotTo(HaveOccurred())

		Expect(waitForOutput(run)).To(MatchJSON(`{"answer": "approve", "by": "alice", "timedOut": false}`))
		response := &api.Response{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: name}}
		Expect(waitForResponseStatus(response).Phase).To(Equal(api.Accepted))
		Expect(run.GetStep("approve").Pause.Response).To(HaveValue(Equal(
			api.AcceptedResponse{Name: name, UID: response.UID, By: "alice", Time: response.CreationTimestamp})))
	})

	It("is refused with a reason when early, invalid, from a non-responder, or late", func() {
		Expect(waitForResponseStatus(sendResponse(tenant.GetRun("future"), "guess", "alice", "answer: approve"))).To(haveReasonAndMessage(api.ReasonNoSuchExecution))
		queued := tenant.StartRun("release")
		Expect(waitForResponseStatus(sendResponse(queued, "guess", "alice", "answer: approve"))).To(haveReasonAndMessage(api.ReasonNoSuchPause))
		run := applyAndStart(tenant, "release", approval)
		id := waitForPause(run, "approve").ID
		Expect(waitForResponseStatus(sendResponse(queued, id, "alice", "answer: approve"))).To(haveReasonAndMessage(api.ReasonNoSuchPause))
		Expect(waitForResponseStatus(sendResponse(run, id, "alice", "answer: maybe"))).To(haveReasonAndMessage(api.ReasonInvalidAnswer, `"approve" "reject"`))
		Expect(waitForResponseStatus(sendResponse(run, id, "bob", "answer: approve"))).To(haveReasonAndMessage(api.ReasonNotAResponder, "bob"))
		Expect(run.GetState()).To(Equal("Waiting/AwaitingResponse"))

		Expect(waitForResponseStatus(sendResponse(run, id, "bob", "{answer: approve, groups: [oncall]}")).Phase).To(Equal(api.Accepted))
		Expect(waitForResponseStatus(sendResponse(run, id, "alice", "answer: reject"))).To(haveReasonAndMessage(api.ReasonAlreadyAnswered, "bob"))
		run.WaitUntilFinished("Succeeded")

		expired := applyAndStart(tenant, "brief", strings.Replace(approval, "3d", "1s", 1))
		expired.WaitUntilFinished("Cancelled/Declined")
		Expect(waitForResponseStatus(sendResponse(expired, expired.GetStep("approve").Pause.ID, "alice", "answer: approve"))).To(haveReasonAndMessage(api.ReasonTooLate))
	})

	It("applies to one iteration only", func() {
		run := applyAndStart(tenant, "regions", `
steps: [{name: each, loop: {forEach: [eu, us], steps: [{name: ask, ask: {question: "${{ item }}"}}]}}]
output: ${{ steps.each.output.map(o, o.answer) }}`)
		waitForPauseID := func(region string) string {
			Eventually(func() *api.LoopStatus { return run.GetStep("each").Loop }).Should(HaveValue(HaveField("Active",
				ConsistOf(HaveField("Steps", ConsistOf(HaveField("Pause.Question", region)))))))
			return run.GetStep("each").Loop.Active[0].Steps[0].Pause.ID
		}
		first := waitForPauseID("eu")
		sendResponse(run, first, "alice", "answer: one")
		second := waitForPauseID("us")
		Expect(waitForResponseStatus(sendResponse(run, first, "alice", "answer: again"))).To(haveReasonAndMessage(api.ReasonAlreadyAnswered))
		sendResponse(run, second, "alice", "answer: two")
		Expect(waitForOutput(run)).To(MatchJSON(`["one", "two"]`))
	})

	It("is the only one accepted among concurrent Responses", func() {
		run := applyAndStart(tenant, "race", `{steps: [{name: ask, ask: {question: "Who?"}}], output: "${{ steps.ask.output.answer }}"}`)
		id := waitForPause(run, "ask").ID
		var acceptedAnswers []string
		for _, response := range harness.RunInParallel(8, 8, func(i int) *api.Response { return sendResponse(run, id, "alice", fmt.Sprint("answer: number ", i)) }) {
			if waitForResponseStatus(response).Phase == api.Accepted {
				acceptedAnswers = append(acceptedAnswers, marshalJSON(response.Spec.Answer))
			} else {
				Expect(response.Status).To(haveReasonAndMessage(api.ReasonAlreadyAnswered))
			}
		}
		Expect(acceptedAnswers).To(ConsistOf(waitForOutput(run)))
	})

	It("to a form is validated against its fields", func() {
		run := applyAndStart(tenant, "scale", `
steps: [{name: form, form: {fields: [{name: replicas, type: Number, required: true}, {name: env, enum: [staging, prod], default: staging}]}}]
output: ${{ steps.form.output.values }}`)
		pause := waitForPause(run, "form")
		Expect(pause.Fields).To(HaveExactElements(HaveField("Name", "replicas"), HaveField("Name", "env")))
		Expect(waitForResponseStatus(sendResponse(run, pause.ID, "alice", "values: {env: dev}"))).To(
			haveReasonAndMessage(api.ReasonInvalidAnswer, `field "replicas": is required`, `field "env": must be one of`))
		answerAsAlice(run, "form", "values: {replicas: 3}")
		Expect(waitForOutput(run)).To(MatchJSON(`{"replicas": 3, "env": "staging"}`))
	})
})
