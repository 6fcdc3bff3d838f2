package engine_test

import (
	"testing"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/engine"
)

func TestOperatorDelay(t *testing.T) {
	const spec = `{timeout: 20s, steps: [{name: a, bash: x, startTimeout: 5s}, {name: b, bash: x}]}`
	// reportUnstarted clears the container start time, which the harness reports immediately.
	reportUnstarted := func(report executor.Report) action {
		return func(r *testRun) {
			r.reconcileUntilIdle()
			r.findStep("a").Attempt = &api.Attempt{StartTime: r.findStep("a").Attempt.StartTime}
			r.facts.Jobs[r.findStep("a").Job] = report
		}
	}
	gated := executor.Report{State: executor.Starting, HasPod: true, GatedSince: epoch}
	scenarios{
		"an outage between two steps does not count": {spec, []action{
			advanceTime("6s"), succeedJob("a", ""), simulateOutage("22s"), expectPhase("Running", "b Running"), advanceTime("2s"), succeedJob("b", ""), expectPhase("Succeeded"), expectRunningTime(8 * time.Second)}},
		"the remaining timeout applies after an outage": {spec, []action{
			advanceTime("6s"), succeedJob("a", ""), simulateOutage("1h"), advanceTime("13s"), expectPhase("Running"), advanceTime("1s"), expectPhase("Failed/TimedOut")}},
		"an outage while a container runs counts": {spec, []action{expectPhase("Running"), simulateOutage("22s"), expectPhase("Failed/TimedOut")}},
		"a step that ended after the timeout does not prevent TimedOut": {spec, []action{
			expectPhase("Running"), simulateOutage("21s"), succeedJob("a", ""), simulateOutage("1h"), expectPhase("Failed/TimedOut", "b NotStarted")}},
		"an outage after a short wait does not count": {`{timeout: 20s, steps: [{name: a, wait: {duration: 6s}}, {name: b, print: x}]}`, []action{
			expectPhase("Running"), simulateOutage("1h"), expectPhase("Succeeded"), expectRunningTime(6 * time.Second)}},
		"an outage after a backoff does not count": {`{timeout: 20s, steps: [{name: a, bash: x, retry: {attempts: 2}}]}`, []action{
			expectPhase("Running"), failJob("a"), expectPhase("Running"), simulateOutage("1h"), expectPhase("Running", "a Running"), expectJobCount(2), expectRunningTime(5 * time.Second)}},
		"a gated pod counts toward neither timeout nor startTimeout": {spec, []action{
			reportUnstarted(gated), simulateOutage("22s"), expectPhase("Running", "a Pending/Starting"), expectRunningTime(0),
			func(r *testRun) {
				r.expectEqual("CanStart, not Stop", r.result.Jobs[0].CanStart && !r.result.Jobs[0].Stop, true)
			}}},
		"a Job that expired with its pod gated is replaced in the same attempt": {spec, []action{
			reportUnstarted(executor.Report{State: executor.Ended, Reason: api.ReasonTimedOut, Expired: true}), simulateOutage("1h"), expectPhase("Running", "a Running"), expectJobCount(2),
			func(r *testRun) { r.expectEqual("the attempts", r.findStep("a").Attempts, 1) }}},
		"an attempt without a Job sets no timer while the run has no slot": {spec, []action{
			reportUnstarted(executor.Report{}), setSlotGranted(false), expectPhase("Pending"),
			func(r *testRun) {
				r.expectEqual("the requeue time", r.result.RequeueTime, epoch.Add(engine.MaxLifetime))
			}}},
		"a pod may not start before it is known to exist": {spec, []action{
			reportUnstarted(executor.Report{State: executor.Starting}), expectPhase("Running"),
			func(r *testRun) { r.expectEqual("CanStart", r.result.Jobs[0].CanStart, false) }}},
	}.runAll(t)
}
