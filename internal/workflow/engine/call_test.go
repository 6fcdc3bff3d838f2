package engine_test

import (
	"fmt"
	"strings"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/workflow/engine"
)

func TestCalls(t *testing.T) {
	const caller = `steps: [{name: a, call: {workflow: w, inputs: {v: "${{ 1 + 1 }}"}}}]`
	// runChild creates the called run with the given Workflow spec, and reconciles it until it is idle.
	runChild := func(spec string) action {
		return func(r *testRun) {
			r.reconcileUntilIdle()
			called := newTestRun(r.TB, `{inputs: [{name: v, type: Number}], output: "${{ inputs.v }}", `+spec+`}`)
			called.exe = r.result.Calls[0].Create
			called.exe.CreationTimestamp = r.exe.CreationTimestamp
			called.reconcileUntilIdle()
			r.facts.Calls[called.exe.Name] = called.exe
		}
	}
	// reportUsage runs spec as the child of each open call, and sets its status.usage.
	reportUsage := func(usage api.Usage, spec string) action {
		return func(r *testRun) {
			r.reconcileUntilIdle()
			for _, call := range r.result.Calls {
				called := newTestRun(r.TB, spec)
				called.exe.Name, called.exe.Spec.Caller = call.Name, &api.Caller{UID: r.exe.UID}
				called.exe.Spec.Cancel = call.Cancel
				called.reconcileUntilIdle()
				called.exe.Status.Usage = usage
				r.facts.Calls[call.Name] = called.exe
			}
		}
	}
	expectCancel := func(expected bool) action {
		return func(r *testRun) {
			r.expectEqual("the cancels", []bool{r.result.Calls[0].Cancel, r.result.Calls[1].Cancel}, []bool{expected, expected})
		}
	}
	const twoSteps, immediate = `steps: [{name: a, call: {workflow: w}}, {name: b, needs: [], call: {workflow: w}}]`, `steps: [{name: b, print: x}]`
	allSteps, moreSteps := api.Usage{StepRuns: engine.MaxStepRuns/2 - 1}, api.Usage{StepRuns: engine.MaxStepRuns / 2}
	moreBytes := api.Usage{OutputBytes: engine.MaxOutputBytes/2 + 1}
	const paused = `steps: [{name: b, wait: {duration: 1h}}]`
	scenarios{
		"the caller holds no slot":                     {caller, []action{runChild(paused), expectPhase("Waiting/AwaitingCall"), expectDemand(admission.NoSlot)}},
		"the step's output is the called run's output": {caller, []action{runChild(`steps: [{name: b, print: x}]`), expectPhase("Succeeded"), expectOutput("a", "2")}},
		"a failure includes the called run's message":  {caller, []action{runChild(`steps: [{name: b, stop: {result: Failed, message: cause}}]`), expectPhase("Failed/StepFailed", "a Failed/CallFailed"), expectMessage("cause")}},
		"a cancel propagates to the called run": {caller, []action{runChild(paused), patchSpec(`cancel: true`), expectPhase("Cancelled/Cancelled"), expectFinished(false),
			func(r *testRun) { r.expectEqual("Cancel", r.result.Calls[0].Cancel, true) }}},
		"parallel calls may reach the step run limit": {twoSteps, []action{reportUsage(allSteps, paused), expectPhase("Waiting/AwaitingCall"), expectCancel(false), reportUsage(allSteps, immediate), expectPhase("Succeeded")}},
		"parallel calls are cancelled when they exceed the step run limit together": {twoSteps, []action{reportUsage(moreSteps, paused), expectPhase("Waiting/AwaitingCall"), expectCancel(true),
			reportUsage(moreSteps, paused), expectPhase("Failed/LimitExceeded", "a Failed/LimitExceeded", "b Failed/LimitExceeded"), expectMessage("20000 steps")}},
		"parallel calls are cancelled when they exceed the output limit together": {twoSteps, []action{reportUsage(moreBytes, paused), expectPhase("Waiting/AwaitingCall"), expectCancel(true), reportUsage(moreBytes, paused), expectPhase("Failed/LimitExceeded"), expectMessage("20 MB")}},
		"finished calls that exceeded a limit fail the run":                       {twoSteps, []action{reportUsage(moreSteps, immediate), expectPhase("Failed/LimitExceeded"), expectMessage("20000 steps")}},
		"a call that exceeded a limit is not retried":                             {`steps: [{name: a, retry: {attempts: 2}, call: {workflow: w}}]`, []action{reportUsage(api.Usage{StepRuns: engine.MaxStepRuns}, immediate), expectPhase("Failed/LimitExceeded")}},
		"a deleted run is not started again": {caller, []action{runChild(paused), expectPhase("Waiting/AwaitingCall"),
			func(r *testRun) { r.facts.Calls = map[string]*api.Execution{} }, expectPhase("Failed/StepFailed"), expectMessage("deleted")}},
		"a declined approval is not retried": {`steps: [{name: a, sideEffects: false, retry: {attempts: 3}, call: {workflow: w}}]`, []action{patchSpec(`trigger: Preview`),
			runChild(`steps: [{name: b, ask: {question: q, continueOn: [go]}, mock: {answer: stop}}]`), expectPhase("Failed/StepFailed", "a Failed/Declined")}},
		"a Preview is inherited": {`steps: [{name: a, sideEffects: false, call: {workflow: w}}]`, []action{patchSpec(`trigger: Preview`), expectPhase("Waiting/AwaitingCall"),
			func(r *testRun) { r.expectEqual("IsPreview", r.result.Calls[0].Create.Spec.IsPreview(), true) }}},
	}.runAll(t)
}

func TestCalledRunAbandonedByCaller(t *testing.T) {
	var called *api.Execution
	call := func(r *testRun) { r.reconcileUntilIdle(); called = r.result.Calls[0].Create }
	expectAbandoned := func(expected bool) action {
		return func(r *testRun) { r.expectEqual("GivenUp", engine.IsAbandonedByCaller(called, r.exe), expected) }
	}
	markChildCreated := func(r *testRun) { r.findStep("a").Attempt.Created = true }
	const caller = `steps: [{name: a, continueOnError: true, call: {workflow: w}}, {name: b, wait: {duration: 1h}}]`
	large := formatList(70, func(i int) string { return fmt.Sprintf(`{name: s%d, print: %s}`, i, strings.Repeat("x", 4000)) })
	scenarios{
		"false while the caller waits for the run":              {caller, []action{call, expectAbandoned(false)}},
		"true once the caller is cancelled":                     {caller, []action{call, patchSpec(`cancel: true`), expectAbandoned(true), expectPhase("Cancelled/Cancelled"), expectFinished(true), expectAbandoned(true)}},
		"true once the call step is terminal":                   {caller, []action{call, markChildCreated, expectPhase("Waiting/Sleeping"), expectAbandoned(true)}},
		"false for a caller with the same name and another UID": {caller, []action{call, patchSpec(`cancel: true`), func(r *testRun) { r.exe.UID = "other" }, expectAbandoned(false)}},
		"false if the call step is offloaded to a Record": {`steps: ` + strings.TrimSuffix(large, "]") + `, {name: a, call: {workflow: w}}]`, []action{
			call, func(r *testRun) { r.findStep("a").Attempt = nil }, expectAbandoned(false)}},
	}.runAll(t)
}
