package engine_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/engine"
)

// sendResponse responds to the pause of step a, and checks the status of the Response.
func sendResponse(fields, expected string) action {
	return func(r *testRun) {
		r.reconcileUntilIdle()
		response := api.Response{
			UID: types.UID(r.facts.Entropy + fields), CreationTimestamp: metav1.NewTime(r.facts.Now),
			Spec: api.ResponseSpec{PauseID: r.findStep("a").Pause.ID, By: "ada"},
		}
		r.expectNoError(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &response.Spec))
		r.facts.Responses = []api.Response{response}
		r.reconcileUntilIdle()
		status, err := engine.ValidateResponse(&response, r.exe, r.facts.Definition, r.records)
		r.expectNoError(err)
		r.expectEqual("the Response", strings.TrimSuffix(fmt.Sprintf("%s/%s", status.Phase, status.Reason), "/"), expected)
	}
}

func TestResponses(t *testing.T) {
	const ask = `{name: a, timeout: 1h, ask: {question: q, answers: [validé, reject], continueOn: [validé]}`
	const approval = `steps: [` + ask + `}, {name: b, print: x}]`
	scenarios{
		"the first answer is accepted, after normalization": {approval, []action{
			sendResponse(`answer: " VALIDE\u0301\r\n"`, "Accepted"), sendResponse(`answer: reject`, "Refused/AlreadyAnswered"),
			expectPhase("Succeeded"), expectOutput("a", `{"answer":"validé","by":"ada","timedOut":false}`)}},
		"an answer outside continueOn declines the run": {approval, []action{sendResponse(`answer: reject`, "Accepted"), expectPhase("Cancelled/Declined", "b NotStarted")}},
		"a timeout declines the run":                    {approval, []action{advanceTime("1h"), expectPhase("Cancelled/Declined", "b NotStarted"), sendResponse(`answer: validé`, "Refused/TooLate")}},
		"an invalid Response leaves the pause open": {approval, []action{
			sendResponse(`answer: maybe`, "Refused/InvalidAnswer"), sendResponse(`answer: validé, pauseID: guess`, "Refused/NoSuchPause"), expectPhase("Waiting/AwaitingResponse")}},
		"only responders answer": {`steps: [` + ask + `, responders: {groups: [ops]}}]`, []action{
			sendResponse(`answer: validé`, "Refused/NotAResponder"), sendResponse(`answer: validé, link: true, groups: [ops]`, "Refused/NotAResponder"),
			sendResponse(`answer: validé, groups: [ops]`, "Accepted")}},
		"responders are evaluated": {`{inputs: [{name: team, type: Array, default: [ada, bob]}], steps: [` + ask + `, responders: {users: ["${{ inputs.team }}"], groups: ["ops-${{ 1 }}"]}}]}`, []action{
			sendResponse(`answer: validé, by: eve, groups: [ops]`, "Refused/NotAResponder"), sendResponse(`answer: validé, by: bob`, "Accepted")}},
		"responders that evaluate to nobody fail the step": {`steps: [` + ask + `, responders: {users: ["${{ [] }}", "${{ null }}"]}}]`, []action{
			expectPhase("Failed/StepFailed", "a Failed/ExpressionError"), expectMessage("nobody could answer")}},
		"maxFailures does not tolerate a declined approval": {`steps: [{name: l, continueOnError: true, loop: {forEach: [1, 2], maxFailures: 2, steps: [` + ask + `}]}}, {name: b, print: x}]`, []action{
			sendResponse(`answer: validé`, "Accepted"), expectPhase("Waiting/AwaitingResponse"), sendResponse(`answer: reject`, "Accepted"), expectPhase("Cancelled/Declined", "b NotStarted")}},
		"a form checks its fields and fills in defaults": {`steps: [{name: a, form: {fields: [{name: count, type: Number}, {name: note, default: none}]}}]`, []action{
			sendResponse(`values: {count: many}`, "Refused/InvalidAnswer"), sendResponse(`values: {count: 2}`, "Accepted"),
			expectOutput("a", `{"by":"ada","timedOut":false,"values":{"count":2,"note":"none"}}`)}},
		"a failed notify fails the step": {`steps: [` + ask + `, notify: {bash: x}}]`, []action{expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed"), expectMessage("notify")}},
	}.runAll(t)
}

func TestResponseIsRefusedIfTheStepsRecordIsLost(t *testing.T) {
	r := newTestRun(t, `steps: [{name: a, ask: {question: q}}]`)
	r.exe.Status.StepsRecord = "deleted"
	status, err := engine.ValidateResponse(&api.Response{}, r.exe, r.facts.Definition, r.records)
	r.expectNoError(err)
	r.expectEqual("the reason", status.Reason, api.ReasonTooLate)
}
