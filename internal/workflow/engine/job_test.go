package engine_test

import (
	"testing"

	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
)

func TestRetries(t *testing.T) {
	expectSameIdempotencyKey := func(r *testRun) {
		r.expectEqual("the idempotency key", r.jobs[1].Evaluated.IdempotencyKey, r.jobs[0].Evaluated.IdempotencyKey)
	}
	scenarios{
		"a step without retry has one attempt": {`steps: [{name: a, bash: x}]`, []action{expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed"), expectJobCount(1)}},
		"the backoff grows up to its cap, and the last failure is the outcome": {`steps: [{name: a, bash: x, retry: {attempts: 3, backoff: 5s, factor: 3, maxBackoff: 12s}}]`, []action{
			expectPhase("Running"), failJob("a"), advanceTime("4s"), expectPhase("Running", "a Pending/Backoff"), expectJobCount(1), advanceTime("1s"), expectJobCount(2), expectSameIdempotencyKey,
			failJob("a"), advanceTime("11s"), expectJobCount(2), advanceTime("1s"), expectJobCount(3), failJob("a"), expectPhase("Failed/StepFailed", "a Failed/NonZeroExit")}},
		"a backoff of over 60s is a pause, and keeps the queue position": {`steps: [{name: a, bash: x, retry: {attempts: 2, backoff: 61s}}]`, []action{
			expectPhase("Running"), failJob("a"), expectPhase("Waiting/Sleeping"), expectDemand(admission.NoSlot), setSlotGranted(false), advanceTime("61s"), expectDemand(admission.Slot), expectJobCount(1)}},
		"retry.if selects the failures to retry": {`steps: [{name: a, bash: x, retry: {attempts: 2, if: failure.exitCode == 75}}]`, []action{
			expectPhase("Running"), failJob("a"), expectPhase("Failed/StepFailed"), expectJobCount(1)}},
		"no attempt starts after the run has a result": {`{timeout: 10s, steps: [{name: a, bash: x, retry: {attempts: 2, backoff: 20s}}]}`, []action{
			expectPhase("Running"), failJob("a"), advanceTime("1m"), expectPhase("Failed/TimedOut", "a Failed/NonZeroExit"), expectJobCount(1)}},
	}.runAll(t)
}

func TestJobsThatDoNotStart(t *testing.T) {
	// reportUnstarted clears the container start time, which the harness reports immediately.
	reportUnstarted := func(report executor.Report) action {
		return func(r *testRun) {
			r.reconcileUntilIdle()
			r.findStep("a").Attempt.ContainerStartTime = nil
			reportJob("a", report)(r)
		}
	}
	expectStop := func(expected bool) action {
		return func(r *testRun) { r.expectEqual("Stop", r.result.Jobs[0].Stop, expected) }
	}
	scenarios{
		"startTimeout fails the step with the cluster's message": {`steps: [{name: a, bash: x}]`, []action{
			reportUnstarted(executor.Report{State: executor.Starting, Reason: "Unschedulable", Message: "no node"}), advanceTime("9m59s"), expectStop(false), advanceTime("1s"), expectStop(true),
			reportJob("a", executor.Report{State: executor.Ended}), expectPhase("Failed/StepFailed", "a Failed/StartTimeout"), expectMessage("no node")}},
		"a permanent error fails the step immediately": {`steps: [{name: a, bash: x}]`, []action{
			reportUnstarted(executor.Report{Reason: "InvalidImageName", Permanent: true}), expectPhase("Failed/StepFailed", "a Failed/InvalidImageName")}},
		"maxParallelSteps blocks further steps": {`steps: [{name: a, bash: x}, {name: b, needs: [], bash: x}]`, []action{
			func(r *testRun) { r.facts.Admission.MaxParallelSteps = 1 }, expectPhase("Running", "b NotStarted/ParallelLimit"), succeedJob("a", ""), expectPhase("Running", "b Running")}},
	}.runAll(t)
}
