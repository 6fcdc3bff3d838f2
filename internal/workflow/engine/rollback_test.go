package engine_test

import (
	"errors"
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/engine"
)

func TestRetryAfterFinally(t *testing.T) {
	buildSpec := func(finally string) string {
		return `{steps: [{name: plan, bash: x, sideEffects: false}, {name: deploy, bash: x}, {name: probe, bash: x, sideEffects: false},
  {name: verify, bash: x, sideEffects: false}], finally: [{name: undo, if: "execution.result == 'Failed'", ` + finally + `}]}`
	}
	failVerify := func(r *testRun) {
		for _, step := range []string{"plan", "deploy", "probe"} {
			if r.reconcileUntilIdle(); r.findStep(step).Phase == api.StepRunning {
				succeedJob(step, "")(r)
			}
		}
		if r.applyActions(expectPhase("Running"), failJob("verify"), expectPhase("Failed/StepFailed")); r.findStep("undo").Phase == api.StepRunning {
			r.applyActions(succeedJob("undo", ""), expectPhase("Failed/StepFailed"))
		}
	}
	expectPolicyRequired := func(r *testRun) {
		r.expectEqual("ErrRetryPolicyRequired", errors.Is(engine.CheckRetry(r.exe, r.facts), engine.ErrRetryPolicyRequired), true)
	}
	reused, repeated := expectPhase("Running", "deploy Succeeded/Reused", "verify Running"), expectPhase("Running", "plan Succeeded/Reused", "deploy Running")
	resume := patchSpec(`retryPolicy: Resume`)
	scenarios{
		"rollback false reuses": {buildSpec(`bash: x, rollback: false`), []action{failVerify, startRetry, reused}},
		"rollback true repeats side effects and what follows them": {buildSpec(`bash: x, rollback: true`), []action{
			failVerify, startRetry, repeated, succeedJob("deploy", ""), expectPhase("Running", "probe Running")}},
		"Resume does not override rollback true": {buildSpec(`bash: x, rollback: true`), []action{failVerify, startRetry, resume, repeated}},
		"an unset rollback field requires retryPolicy": {buildSpec(`bash: x`), []action{
			failVerify, startRetry, expectPolicyRequired, expectPhase("Failed/InvalidRetry"), expectMessage(`"undo" ran and may have rolled back step "deploy"`), expectMessage("retryPolicy")}},
		"Resume reuses":          {buildSpec(`bash: x`), []action{failVerify, startRetry, resume, reused}},
		"Restart reuses nothing": {buildSpec(`bash: x`), []action{failVerify, startRetry, patchSpec(`retryPolicy: Restart`), expectPhase("Running", "plan Running")}},
		"Restart accepts changed steps": {buildSpec(`bash: x`), []action{
			failVerify, defineWorkflow(`steps: [{name: other, bash: x}]`), startRetry, patchSpec(`retryPolicy: Restart`), expectPhase("Running", "other Running")}},
		"a finally step without side effects needs no policy": {buildSpec(`print: x`), []action{failVerify, startRetry, reused}},
		"a rollback field that was added after the run applies": {buildSpec(`bash: x`), []action{
			failVerify, defineWorkflow(buildSpec(`bash: x, rollback: true`)), startRetry, repeated}},
		"a rollback that failed counts": {`{steps: [{name: a, bash: x}, {name: b, bash: x}], finally: [{name: undo, bash: x, rollback: true}]}`, []action{
			expectPhase("Running"), succeedJob("a", ""), expectPhase("Running"), failJob("b"), expectPhase("Failed/StepFailed"), failJob("undo"), expectPhase("Failed/StepFailed"), startRetry, expectPhase("Running", "a Running")}},
		"no policy is needed if no side effect would be reused": {`{steps: [{name: a, print: x}, {name: b, bash: x}], finally: [{name: undo, bash: x}]}`, []action{
			expectPhase("Running"), failJob("b"), expectPhase("Failed/StepFailed"), succeedJob("undo", ""), expectPhase("Failed/StepFailed"), startRetry, expectPhase("Running", "a Succeeded/Reused")}},
		"a rollback in a retry undoes what that retry reused": {buildSpec(`bash: x, rollback: false`), []action{
			failVerify, defineWorkflow(buildSpec(`bash: x, rollback: true`)), startRetry, reused, failVerify, startRetry, repeated}},
		"a rollback in another retry of the same run counts": {buildSpec(`bash: x, rollback: false`), []action{
			failVerify, defineWorkflow(buildSpec(`bash: x, rollback: true`)), startRetry, reused, failVerify,
			func(r *testRun) {
				first, second := r.facts.RetrySource.Execution, *r.exe
				r.exe = first
				startRetry(r)
				r.facts.RetrySource.Retries = engine.FindRetries(first, []api.Execution{*first, second})
			}, repeated}},
		"a rollback in a sibling of the source run counts": {buildSpec(`bash: x, rollback: false`), []action{
			failVerify, defineWorkflow(buildSpec(`bash: x, rollback: true`)), startRetry, patchSpec(`cancel: true`), expectPhase("Cancelled/Cancelled"),
			func(r *testRun) {
				first, cancelled := r.facts.RetrySource.Execution, r.exe
				r.exe = first
				startRetry(r)
				r.exe.Name = "sibling"
				failVerify(r)
				all := []api.Execution{*first, *cancelled, *r.exe}
				r.exe = cancelled
				startRetry(r)
				r.facts.RetrySource.Retries = engine.FindRetries(cancelled, all)
			}, repeated}},
		"iterations are repeated": {`{steps: [{name: l, loop: {forEach: [1, 2], steps: [{name: a, bash: x}]}}], finally: [{name: undo, bash: x, rollback: true}]}`, []action{
			expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed"), succeedJob("undo", ""), expectPhase("Failed/StepFailed"),
			startRetry, expectPhase("Running"), succeedJob("a", "3"), expectPhase("Running"), succeedJob("a", "4"), expectPhase("Running"), expectOutput("l", "[3,4]")}},
	}.runAll(t)
}

func TestStopInFinally(t *testing.T) {
	const finally = `finally: [{name: check, stop: {result: Failed, message: drift}}, {name: last, print: x}]`
	scenarios{
		"stop fails a run that had succeeded": {`{steps: [{name: a, print: x}], output: 1, ` + finally + `}`, []action{
			expectPhase("Failed/Stopped", "last Succeeded"), expectMessage(`"check": drift`), func(r *testRun) { r.expectEqual("the output", r.exe.Status.Output == nil, true) }}},
		"stop does not replace a failure":     {`{steps: [{name: a, bash: x}], ` + finally + `}`, []action{expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed")}},
		"stop with Succeeded changes nothing": {`{steps: [{name: a, print: x}], finally: [{name: b, stop: {}}]}`, []action{expectPhase("Succeeded")}},
	}.runAll(t)
}
