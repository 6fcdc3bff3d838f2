package engine_test

import (
	"testing"
	"time"

	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
)

func TestTimeoutAndLifetime(t *testing.T) {
	setMaxTimeout := func(r *testRun) { r.facts.Admission.MaxTimeout = 10 * time.Minute }
	scenarios{
		"1h of running and a 3h pause use 1h of a 2h timeout": {`{timeout: 2h, steps: [{name: a, bash: x, timeout: 90m}, {name: b, wait: {duration: 3h}}, {name: c, print: x}]}`, []action{
			advanceTime("1h"), succeedJob("a", ""), expectPhase("Waiting/Sleeping"), expectDemand(admission.NoSlot), advanceTime("3h"), expectPhase("Succeeded"), expectRunningTime(time.Hour)}},
		"time in the queue does not count": {`{timeout: 1s, steps: [{name: a, print: x}]}`, []action{
			setSlotGranted(false), advanceTime("1d"), expectPhase("Pending"), setSlotGranted(true), expectPhase("Succeeded"), expectRunningTime(0)}},
		"a wait of 60s holds the slot and counts as running time": {`steps: [{name: a, wait: {duration: 60s}}]`, []action{
			expectPhase("Running"), expectDemand(admission.Slot), advanceTime("60s"), expectFinished(true), expectRunningTime(time.Minute)}},
		"a wait of 61s needs no slot and is not running time": {`steps: [{name: a, wait: {duration: 61s}}]`, []action{
			setSlotGranted(false), expectPhase("Waiting/Sleeping"), expectDemand(admission.NoSlot), advanceTime("61s"), expectFinished(true), expectRunningTime(0)}},
		"a run that resumes joins the back of the queue": {`steps: [{name: a, wait: {duration: 61s}}, {name: b, print: x}]`, []action{
			setSlotGranted(false), advanceTime("61s"), expectDemand(admission.SlotFromBack), expectPhase("Pending", "a Succeeded", "b NotStarted")}},
		"a pause of 14 days ends in success": {`steps: [{name: a, ask: {question: q}}, {name: b, print: x}]`, []action{
			advanceTime("13d23h59m59s"), expectPhase("Waiting/AwaitingResponse"), advanceTime("1s"), expectFinished(true), expectPhase("Succeeded"), expectOutput("a", `{"answer":"","by":"","timedOut":true}`)}},
		"a running branch counts as running time during a pause": {`{timeout: 30s, steps: [{name: a, ask: {question: q}}, {name: b, needs: [], wait: {duration: 50s}}]}`, []action{
			expectPhase("Running"), advanceTime("30s"), expectPhase("Failed/TimedOut", "a Cancelled/Cancelled")}},
		"the lifetime counts pauses": {`steps: [{name: a, wait: {duration: 14d}}, {name: b, wait: {duration: 14d}}, {name: c, wait: {duration: 14d}}]`, []action{
			advanceTime("29d23h59m59s"), expectPhase("Waiting/Sleeping"), advanceTime("1s"), expectFinished(true), expectPhase("Failed/LifetimeExceeded")}},
		"the lifetime counts time in the queue": {`steps: [{name: a, print: x}]`, []action{
			setSlotGranted(false), advanceTime("30d"), expectFinished(true), expectPhase("Failed/LifetimeExceeded", "a NotStarted")}},
		"a timeout fails the run at once, and lets the running step end": {`{timeout: 70s, steps: [{name: a, bash: x}, {name: b, bash: x}, {name: c, bash: x}]}`, []action{
			advanceTime("50s"), succeedJob("a", ""), advanceTime("20s"), expectPhase("Failed/TimedOut", "b Running"), expectDemand(admission.Slot), expectFinished(false),
			advanceTime("9s"), succeedJob("b", "7"), expectPhase("Failed/TimedOut", "b Succeeded", "c NotStarted"), expectOutput("b", "7"), expectFinished(true), expectRunningTime(70 * time.Second)}},
		"a run that ended in time has not timed out, even if the end is observed late": {`{timeout: 1m, steps: [{name: a, bash: x}]}`, []action{
			advanceTime("9s"), succeedJob("a", ""), simulateOutage("1d"), expectPhase("Succeeded"), expectRunningTime(9 * time.Second)}},
		"a container that ran too long has timed out, although it exited 0": {`steps: [{name: a, bash: x}]`, []action{
			advanceTime("61s"), succeedJob("a", ""), expectPhase("Failed/StepFailed", "a TimedOut/TimedOut")}},
		"maxTimeout caps the workflow and its steps": {`steps: [{name: a, bash: x, timeout: 1h}]`, []action{
			setMaxTimeout, advanceTime("10m"), expectPhase("Failed/TimedOut"), expectMessage("maxTimeout"), func(r *testRun) { r.expectEqual("the Job's timeout", r.jobs[0].Timeout, 10*time.Minute) }}},
		"a step fails with NodeLost five minutes after the deadline": {`steps: [{name: a, bash: x}]`, []action{
			advanceTime("6m9s"), expectPhase("Running"), advanceTime("1s"), expectFinished(true), expectPhase("Failed/StepFailed", "a Failed/NodeLost")}},
		"a container whose output is being fetched does not fail with NodeLost": {`steps: [{name: a, bash: x}]`, []action{
			advanceTime("9s"), reportJob("a", executor.Report{State: executor.Running, Finished: epoch.Add(9 * time.Second)}), simulateOutage("1h"), expectPhase("Running", "a Running")}},
	}.runAll(t)
}
