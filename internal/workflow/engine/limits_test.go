package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice.dev/sluice/internal/workflow/engine"
)

func TestLimits(t *testing.T) {
	text := func(bytes int) string { return `"` + strings.Repeat("x", bytes) + `"` }
	const twoSteps = `steps: [{name: a, bash: x}, {name: b, bash: x, env: [{name: V, value: "${{ steps.a.output }}"}]}]`
	scenarios{
		"a loop checks the step runs before its first item": {buildValueLoopSpec(engine.MaxStepRuns + 1), []action{expectPhase("Failed/LimitExceeded"), expectMessage("20001 items")}},
		"callers' step runs count, and finally still runs": {`{steps: [{name: a, print: x}, {name: b, print: x}], finally: [{name: f, print: x}]}`, []action{
			patchSpec(fmt.Sprintf(`caller: {usage: {stepRuns: %d}}`, engine.MaxStepRuns-1)), expectPhase("Failed/LimitExceeded", "a Succeeded", "b Failed/LimitExceeded", "f Succeeded")}},
		"the output limit is exact": {`steps: [{name: a, set: 12}, {name: b, set: 1}]`, []action{
			patchSpec(fmt.Sprintf(`caller: {usage: {outputBytes: %d}}`, engine.MaxOutputBytes-2)), expectPhase("Failed/LimitExceeded", "a Succeeded", "b Failed/LimitExceeded")}},
		"a large output is passed without truncation": {twoSteps, []action{expectPhase("Running"), succeedJob("a", text(100_000)), expectPhase("Running"),
			func(r *testRun) { r.expectEqual("the value's length", len(r.jobs[1].Evaluated.Env[0].Value), 100_000) }}},
		"the error for an oversized env value suggests files": {twoSteps, []action{expectPhase("Running"), succeedJob("a", text(200_000)), expectPhase("Failed/LimitExceeded"), expectMessage("files"), expectJobCount(1)}},
		"a call depth of 10 is allowed":                       {`steps: [{name: a, call: {workflow: w}}]`, []action{patchSpec(`caller: {depth: 9}`), expectPhase("Waiting/AwaitingCall")}},
		"a call depth of 11 fails":                            {`steps: [{name: a, call: {workflow: w}}]`, []action{patchSpec(`caller: {depth: 10}`), expectPhase("Failed/LimitExceeded")}},
	}.runAll(t)
}

// The conditions of blocked steps must not exhaust the cost budget of each reconcile, or the run would requeue forever.
func TestBlockedStepsDoNotRequeueForever(t *testing.T) {
	const spec = `steps: [{name: l, loop: {forEach: "${{ range(6) }}", parallelism: 6, steps: [{name: a, if: "size(range(1000000)) > 0", bash: x}]}}]`
	expectNoImmediateRequeue := func(r *testRun) {
		for range 5 {
			result, err := engine.AdvanceExecution(r.exe, r.facts)
			r.expectNoError(err)
			if r.exe.Status = result.Status; !result.RequeueTime.Equal(r.facts.Now) {
				return
			}
		}
		r.Fatal("the run still requeues immediately after 5 reconciles")
	}
	setMaxParallelSteps := func(jobs int32) action { return func(r *testRun) { r.facts.Admission.MaxParallelSteps = jobs } }
	scenarios{
		"at maxParallelSteps": {spec, []action{setMaxParallelSteps(1), expectNoImmediateRequeue, expectPhase("Running"), expectJobCount(1), setMaxParallelSteps(6), expectPhase("Running"), expectJobCount(6)}},
		"without a slot": {`steps: [{name: w, wait: {duration: 1h}}, ` + formatList(6, func(i int) string {
			return fmt.Sprintf(`{name: s%d, needs: [w], if: "size(range(1000000)) > 0", print: x}`, i)
		})[1:], []action{expectPhase("Waiting/Sleeping"), setSlotGranted(false), simulateOutage("1h"), expectNoImmediateRequeue, setSlotGranted(true), expectPhase("Succeeded")}},
	}.runAll(t)
}

func TestLoopParsesOutputOnce(t *testing.T) {
	countAllocations := func(iterations int) float64 {
		r := newTestRun(t, fmt.Sprintf(`steps: [{name: a, set: "${{ range(20000) }}"},
			{name: l, loop: {forEach: "${{ range(%d) }}", steps: [{name: b, set: "${{ steps.a.output[item] }}"}]}}]`, iterations))
		return testing.AllocsPerRun(1, func() {
			_, err := engine.AdvanceExecution(r.exe, r.facts)
			r.expectNoError(err)
		})
	}
	if one, many := countAllocations(1), countAllocations(50); many > 2*one {
		t.Errorf("50 iterations take %.0f allocations, and one takes %.0f", many, one)
	}
}
