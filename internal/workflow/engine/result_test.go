package engine_test

import (
	"testing"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

func TestTerminalPhases(t *testing.T) {
	const withFinally = `{steps: [{name: a, bash: x}, {name: b, needs: [], bash: x}], finally: [{name: f, bash: x}, {name: g, print: "${{ execution.result }}"}]}`
	scenarios{
		"a skipped step and a tolerated failure block nothing": {`steps: [{name: a, if: "false", bash: x}, {name: b, bash: x, continueOnError: true}, {name: c, set: ["${{ steps.b.output }}"]}]`, []action{
			expectPhase("Running"), failJob("b"), expectPhase("Succeeded", "a Skipped/ConditionFalse"), expectOutput("c", "[null]"), expectMessage("1 failure was tolerated")}},
		"stop ends the run early": {`steps: [{name: a, stop: {result: Failed, message: enough}}, {name: b, print: x}]`, []action{
			expectPhase("Failed/Stopped", "b NotStarted"), expectMessage("enough")}},
		"an invalid input fails before any step": {`{inputs: [{name: v}], steps: [{name: a, print: x}]}`, []action{
			patchSpec(`inputs: {v: 1.10}`), expectPhase("Failed/InvalidInput", "a NotStarted"), expectMessage("quotes")}},
		"an invalid Workflow fails before any step": {`steps: [{name: a, needs: [a], print: x}]`, []action{expectPhase("Failed/InvalidWorkflow"), expectMessage("cycle")}},
		"finally waits for the running steps": {withFinally, []action{
			expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed", "f NotStarted"), succeedJob("b", ""), expectPhase("Failed/StepFailed", "f Running"),
			failJob("f"), expectPhase("Failed/StepFailed"), expectMessage(`"a"`), expectOutput("g", `"Failed"`), expectFinished(true)}},
		"a failure in finally fails a run whose steps succeeded": {withFinally, []action{
			expectPhase("Running"), succeedJob("a", ""), succeedJob("b", ""), expectPhase("Running", "f Running"), failJob("f"), expectPhase("Failed/StepFailed", "g Succeeded")}},
		"a cancel stops the steps, and not finally": {withFinally, []action{
			expectPhase("Running"), succeedJob("b", ""), patchSpec(`cancel: true`), expectPhase("Cancelled/Cancelled"), func(r *testRun) { r.expectEqual("Stop", r.result.Jobs[0].Stop, true) },
			reportJob("a", executor.Report{State: executor.Ended}), expectPhase("Cancelled/Cancelled", "a Cancelled/Cancelled", "f Running"), func(r *testRun) { r.expectEqual("Stop", r.result.Jobs[0].Stop, false) }}},
		"a run that never started has no finally": {withFinally, []action{
			setSlotGranted(false), expectPhase("Pending"), patchSpec(`cancel: true`), expectPhase("Cancelled/Cancelled", "f NotStarted"), expectFinished(true)}},
	}.runAll(t)
}

func TestLostRecordAbortsRun(t *testing.T) {
	r := newTestRun(t, `steps: [{name: a, bash: x}]`)
	r.reconcileUntilIdle()
	r.exe.Status.StepsRecord, r.facts.Records = "steps-gone", offload.NewMemorySource()
	_, err := engine.AdvanceExecution(r.exe, r.facts)
	abortResult, isUnrecoverable := engine.GetAbortResult(err)
	r.expectEqual("whether the error is unrecoverable", isUnrecoverable, true)
	for _, stopped := range []bool{false, true} {
		status := engine.AbortExecution(r.exe, r.facts, abortResult, stopped).Status
		r.expectEqual("the reason", status.Reason, api.ReasonRecordLost)
		r.expectEqual("holding the slot", status.Admission.State == api.AdmissionHolding, !stopped)
		r.expectEqual("Finished", status.IsFinished(), stopped)
	}
}
