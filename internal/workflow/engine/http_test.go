package engine_test

import (
	"fmt"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

func failRequest(message, response string) action {
	report := executor.Report{State: executor.Ended, Reason: api.ReasonNonZeroExit, Message: message}
	if response != "" {
		report.Output = []byte(response)
	}
	return reportJob("a", report)
}

func TestFailedRequest(t *testing.T) {
	const spec = `steps: [{name: a, http: {url: "http://a.test"}, continueOnError: true},
  {name: b, set: "${{ [steps.a.output, steps.a.failure.reason, steps.a.failure.output.?body.error] }}"}]`
	const response = `{"body":{"error":"no such user"},"status":422}`
	scenarios{
		"the body is stored, starts the message, and can be read": {spec, []action{
			expectPhase("Running"), failRequest("HTTP 422", response), expectPhase("Succeeded", "a Failed/HTTPError"),
			expectOutput("a", response), expectOutput("b", `[null,"HTTPError","no such user"]`),
			func(r *testRun) {
				r.expectEqual("the message", r.findStep("a").Message, `{"error":"no such user"} (HTTP 422)`)
			}}},
		"no response":                          {spec, []action{expectPhase("Running"), failRequest("refused", ""), expectPhase("Succeeded"), expectOutput("b", `[null,"RequestFailed",null]`)}},
		"a step that succeeded has no failure": {`steps: [{name: a, print: x}, {name: b, set: ["${{ steps.a.failure }}"]}]`, []action{expectPhase("Succeeded"), expectOutput("b", "[null]")}},
		"the output of a failed step is not the iteration's result": {`steps: [{name: l, loop: {forEach: [1], steps: [{name: a, http: {url: "http://a.test"}, continueOnError: true}]}}]`, []action{
			expectPhase("Running"), failRequest("HTTP 422", response), expectPhase("Succeeded"), expectOutput("l", "[null]")}},
	}.runAll(t)
}

func TestRetryAfter(t *testing.T) {
	const spec = `steps: [{name: a, http: {url: "http://a.test"}, retry: {attempts: 3, maxBackoff: 10s}}]`
	reportThrottled := func(headers string) action {
		return failRequest("HTTP 429", fmt.Sprintf(`{"status":429,"headers":{%s},"body":""}`, headers))
	}
	cases := scenarios{"a wait of over 14d ends the attempts": {spec, []action{
		expectPhase("Running"), reportThrottled(`"retry-after":"99999999999999"`), expectPhase("Failed/StepFailed", "a Failed/HTTPError"), expectMessage("Retry-After")}}}
	for headers, seconds := range map[string]int{
		`"retry-after":"20"`: 20, `"retry-after":"20, 20"`: 20, `"retry-after":"600"`: 600, `"retry-after":"1"`: 5, `"retry-after":"soon"`: 5, `"retry-after":"-9"`: 5,
		`"retry-after":"Tue, 01 Jan 2030 00:00:30 GMT"`:                                        30,
		`"retry-after":"Sat, 01 Jan 2000 00:00:40 GMT","date":"Sat, 01 Jan 2000 00:00:00 GMT"`: 40,
	} {
		scenario := cases[headers]
		scenario.spec, scenario.actions = spec, []action{expectPhase("Running"), reportThrottled(headers), advanceTime(api.Duration(fmt.Sprint(seconds-1, "s"))), expectJobCount(1), advanceTime("1s"), expectJobCount(2)}
		cases[headers] = scenario
	}
	cases.runAll(t)
}

func TestQuery(t *testing.T) {
	const query = `{tag: "${{ ['a', 'b'] }}", id: [1, "${{ 2 }}"], limit: 50, all: true, none: [], filter: {a: 1}}`
	newTestRun(t, `steps: [{name: a, http: {url: "http://a.test", query: `+query+`}}]`).applyActions(expectPhase("Running"), func(r *testRun) {
		r.expectEqual("the query", r.jobs[0].Evaluated.Query.Encode(), "all=true&filter=%7B%22a%22%3A1%7D&id=1&id=2&limit=50&tag=a&tag=b")
	})
}
