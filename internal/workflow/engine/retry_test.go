package engine_test

import (
	"testing"

	"sluice.dev/sluice/internal/workflow/engine"
)

// startRetry replaces the run with its retry.
func startRetry(r *testRun) {
	r.facts.RetrySource = engine.RetrySource{Execution: r.exe}
	r.createExecution(r.exe.Name + "-again")
	r.exe.Spec.RetryOf = r.facts.RetrySource.Execution.Name
}

func TestRetryOf(t *testing.T) {
	const steps = `steps: [{name: a, bash: x}, {name: b, bash: x}, {name: c, set: ["${{ inputs.v }}", "${{ steps.a.output }}"]}]`
	const spec = `{inputs: [{name: v}], ` + steps + `}`
	failSecondStep := func(r *testRun) {
		r.applyActions(patchSpec(`inputs: {v: given}`), expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), failJob("b"), expectPhase("Failed/StepFailed"))
	}
	const dependent = `{inputs: [{name: v, default: x}], steps: [{name: a, ask: {question: q}},
  {name: b, bash: x, env: [{name: V, value: "${{ [steps.a.output, inputs.v, execution.name, now()] }}"}]},
  {name: l, loop: {forEach: [1], steps: [{name: c, bash: x, env: [{name: V, value: "${{ [item, steps.b.output] }}"}]}]}}, {name: d, bash: x}]}`
	failAfterAnswer := func(r *testRun) {
		r.applyActions(sendResponse(`answer: eu`, "Accepted"), succeedJob("b", "1"), expectPhase("Running"), succeedJob("c", ""), expectPhase("Running"), failJob("d"), expectPhase("Failed/StepFailed"), simulateOutage("1h"))
	}
	scenarios{
		"a retry inherits the inputs, and runs only the steps that did not succeed": {spec, []action{
			failSecondStep, startRetry, expectPhase("Running", "a Succeeded/Reused"), succeedJob("b", ""), expectPhase("Succeeded"), expectJobCount(1), expectOutput("c", `["given",1]`)}},
		"a retry that never started preserves its inherited results": {spec, []action{
			failSecondStep, startRetry, patchSpec(`cancel: true`), expectPhase("Cancelled/Cancelled"), startRetry, expectPhase("Running", "a Succeeded/Reused")}},
		"only the failed iterations run": {buildLoopSpec(`forEach: [1, 2, 3], maxFailures: 1`), []action{
			expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), failJob("a"), expectPhase("Running"), succeedJob("a", "3"), expectPhase("Succeeded"),
			startRetry, expectPhase("Running"), succeedJob("a", "2"), expectPhase("Succeeded"), expectJobCount(1), expectOutput("l", "[1,2,3]")}},
		"an approval is asked again": {`steps: [{name: a, ask: {question: q, continueOn: [go]}}, {name: b, bash: x}]`, []action{
			sendResponse(`answer: go`, "Accepted"), failJob("b"), expectPhase("Failed/StepFailed"), startRetry, expectPhase("Waiting/AwaitingResponse")}},
		"the source run's answer is not reused": {`steps: [{name: a, ask: {question: q}}, {name: b, set: "${{ steps.a.output.answer }}"},
  {name: c, print: "${{ steps.b.output }}"}, {name: d, if: "steps.c.output == 'go'", bash: x}]`, []action{
			sendResponse(`answer: go`, "Accepted"), failJob("d"), expectPhase("Failed/StepFailed"),
			startRetry, sendResponse(`answer: halt`, "Accepted"), expectPhase("Succeeded", "d Skipped/ConditionFalse"), expectJobCount(0)}},
		"a step that read the old answer runs again, as does a dependent whose inputs change": {dependent, []action{
			failAfterAnswer, startRetry, sendResponse(`answer: us`, "Accepted"), expectPhase("Running", "b Running"), succeedJob("b", "2"), expectPhase("Running", "c Running")}},
		"a step whose values stay the same is reused": {dependent, []action{
			failAfterAnswer, startRetry, sendResponse(`answer: us`, "Accepted"), succeedJob("b", "1"), expectPhase("Running", "d Running"), expectJobCount(2)}},
		"the same answer from another user repeats nothing": {dependent, []action{
			failAfterAnswer, startRetry, sendResponse(`answer: eu, by: bob`, "Accepted"), expectPhase("Running", "b Succeeded/Reused", "d Running"), expectJobCount(1)}},
		"a step that failed with the new answer runs again": {dependent, []action{
			failAfterAnswer, startRetry, sendResponse(`answer: us`, "Accepted"), failJob("b"), expectPhase("Failed/StepFailed"),
			startRetry, sendResponse(`answer: us`, "Accepted"), expectPhase("Running", "b Running")}},
		"a result that a later attempt replaced is not reused": {dependent, []action{
			failAfterAnswer, startRetry, sendResponse(`answer: us`, "Accepted"), failJob("b"), expectPhase("Failed/StepFailed"),
			startRetry, sendResponse(`answer: eu`, "Accepted"), expectPhase("Running", "b Running")}},
		"the outdated output of a loop is not reused": {`steps: [{name: l, loop: {forEach: [1, 2], maxFailures: 1, steps: [{name: a, bash: x}]}},
  {name: b, set: "${{ steps.l.output }}"}]`, []action{
			expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), failJob("a"), expectPhase("Succeeded"), expectOutput("b", "[1,null]"),
			startRetry, expectPhase("Running"), succeedJob("a", "2"), expectPhase("Succeeded"), expectOutput("b", "[1,2]")}},
		"a set step is reused if all the steps that it reads are": {`steps: [{name: l, loop: {forEach: [1], steps: [{name: a, print: x}]}},
  {name: b, set: "${{ [execution.name, steps.l.output] }}"}, {name: c, bash: x}]`, []action{
			expectPhase("Running"), failJob("c"), expectPhase("Failed/StepFailed"), startRetry, expectPhase("Running", "b Succeeded/Reused")}},
		"an unfinished run cannot be retried":         {spec, []action{expectPhase("Running"), startRetry, expectPhase("Failed/InvalidRetry"), expectMessage("not finished")}},
		"a Preview cannot be retried as a normal run": {spec, []action{patchSpec(`trigger: Preview`), expectPhase("Succeeded"), startRetry, expectPhase("Failed/InvalidRetry")}},
		"a retry fails if the steps changed": {spec, []action{
			failSecondStep, defineWorkflow(`{inputs: [{name: v}], steps: [{name: a, bash: other}]}`), startRetry, expectPhase("Failed/InvalidRetry"), expectMessage("changed")}},
		"a retry fails if the workspace was deleted": {`{workspace: {}, inputs: [{name: v}], ` + steps + `}`, []action{failSecondStep, startRetry, expectPhase("Failed/InvalidRetry"), expectMessage("workspace")}},
	}.runAll(t)
}
