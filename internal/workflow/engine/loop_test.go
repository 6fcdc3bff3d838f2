package engine_test

import (
	"fmt"
	"testing"

	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/storage/offload"
)

func buildLoopSpec(fields string) string {
	return `steps: [{name: l, loop: {` + fields + `, steps: [{name: a, bash: x}]}}]`
}

func buildValueLoopSpec(items int) string {
	return fmt.Sprintf(`steps: [{name: l, loop: {forEach: "${{ range(%d) }}", steps: [{name: a, set: "${{ item * 2 }}"}]}}]`, items)
}

func TestLoops(t *testing.T) {
	scenarios{
		"an empty list succeeds":                {buildLoopSpec(`forEach: []`), []action{expectPhase("Succeeded"), expectOutput("l", "[]")}},
		"an iteration starts when another ends": {buildLoopSpec(`forEach: [1, 2, 3], parallelism: 2`), []action{expectPhase("Running"), expectJobCount(2), succeedJob("a", ""), expectPhase("Running"), expectJobCount(3)}},
		"a batch waits for the one before, and its pause holds no slot": {buildLoopSpec(`forEach: [1, 2, 3], parallelism: 2, batchSize: 2, pause: 10s`), []action{
			expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), expectJobCount(2), succeedJob("a", "2"), expectPhase("Waiting/BetweenBatches"), expectDemand(admission.NoSlot),
			advanceTime("9s"), expectJobCount(2), advanceTime("1s"), expectJobCount(3), succeedJob("a", "3"), expectPhase("Succeeded"), expectOutput("l", "[1,2,3]"), expectRunningTime(0)}},
		"failures up to maxFailures are tolerated": {buildLoopSpec(`forEach: [1, 2], maxFailures: 1`), []action{
			expectPhase("Running"), failJob("a"), expectPhase("Running"), succeedJob("a", "2"), expectPhase("Succeeded"), expectOutput("l", "[null,2]"), expectMessage("1 failure")}},
		"failures above maxFailures fail the loop": {buildLoopSpec(`forEach: [1, 2, 3], maxFailures: 1`), []action{
			expectPhase("Running"), failJob("a"), expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed", "l Failed/IterationFailed"), expectJobCount(2)}},
		"an until loop ends when its condition is true": {buildLoopSpec(`until: steps.a.output == 2, max: 3`), []action{
			expectPhase("Running"), succeedJob("a", "1"), expectPhase("Running"), succeedJob("a", "2"), expectPhase("Succeeded"), expectJobCount(2)}},
		"an until loop fails at max iterations": {buildLoopSpec(`until: "false", max: 1`), []action{expectPhase("Running"), succeedJob("a", ""), expectPhase("Failed/LimitExceeded")}},
		"10,000 iterations are all stored": {buildValueLoopSpec(10_000), []action{expectPhase("Succeeded"), func(r *testRun) {
			iterations, err := offload.NewArchive(r.records, r.exe.UID).ReadIterations(r.findStep("l").Loop)
			r.expectNoError(err)
			r.expectEqual("the iteration count", len(iterations), 10_000)
			r.expectEqual("the last output", string(iterations[9999].Steps[0].Output.Raw), 19998)
		}}},
	}.runAll(t)
}
