package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/plan"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// testRun is one Execution with an injected clock. Its containers start immediately, and end when the test reports it.
type testRun struct {
	testing.TB
	exe     *api.Execution
	facts   engine.ObservedState
	records *offload.MemorySource
	secrets *memorySecrets
	result  engine.Result
	// storedText holds every status and Record that was stored.
	storedText strings.Builder
	// jobs holds the Jobs that were created, in order.
	jobs []executor.Job
}

// action is an event in a test run, or an assertion about it.
type action func(*testRun)

// scenarios maps a test name to a Workflow spec and the actions to apply to its run.
type scenarios map[string]struct {
	spec    string
	actions []action
}

func (all scenarios) runAll(t *testing.T) {
	for name, scenario := range all {
		t.Run(name, func(t *testing.T) { newTestRun(t, scenario.spec).applyActions(scenario.actions...) })
	}
}

func newTestRun(t testing.TB, spec string) *testRun {
	r := &testRun{TB: t, records: offload.NewMemorySource(), secrets: &memorySecrets{data: map[string]map[string][]byte{}}}
	r.facts = engine.ObservedState{Now: epoch, Records: r.records, Secrets: r.secrets, Admission: admission.Decision{HasSlot: true, HasTurn: true, MaxParallelSteps: 100}}
	defineWorkflow(spec)(r)
	r.createExecution("first")
	return r
}

func (r *testRun) createExecution(name string) {
	r.exe = &api.Execution{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "uid", CreationTimestamp: metav1.NewTime(r.facts.Now)}}
	r.facts.Jobs, r.facts.Calls, r.facts.Responses, r.jobs = map[string]executor.Report{}, map[string]*api.Execution{}, nil, nil
}

func (r *testRun) applyActions(actions ...action) {
	for _, m := range actions {
		m(r)
	}
}

func (r *testRun) expectNoError(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

// reconcileUntilIdle reconciles until the run has finished or waits for an external event or a deadline.
func (r *testRun) reconcileUntilIdle() {
	for needsReconcile := true; needsReconcile && !r.exe.Status.IsFinished(); {
		r.facts.Entropy += "x"
		var err error
		r.result, err = engine.AdvanceExecution(r.exe, r.facts)
		r.expectNoError(err)
		r.records.StoreDocuments(r.result.Records...)
		for _, document := range r.result.Records {
			r.storedText.Write(document.Data)
		}
		stored, err := json.Marshal(r.result.Status)
		r.expectNoError(err)
		if r.storedText.Write(stored); len(stored) >= 256<<10 {
			r.Fatalf("status has %d bytes", len(stored))
		}
		r.exe.Status = api.ExecutionStatus{}
		r.expectNoError(json.Unmarshal(stored, &r.exe.Status))
		needsReconcile = r.result.RequeueTime.Equal(r.facts.Now)
		for _, job := range r.result.Jobs {
			if _, exists := r.facts.Jobs[job.Name]; job.Evaluated != nil && !exists {
				r.facts.Jobs[job.Name], r.jobs, needsReconcile = executor.Report{State: executor.Running, Started: r.facts.Now}, append(r.jobs, job), true
			}
		}
	}
}

func (r *testRun) findStep(name string) *api.StepStatus {
	var found *api.StepStatus
	for step := range engine.WalkLiveSteps(r.exe.Status.Steps) {
		if step.Name == name && (found == nil || !found.Phase.IsActive()) {
			found = step
		}
	}
	if found == nil {
		r.Fatalf("there is no step %s in %+v", name, r.exe.Status)
	}
	return found
}

func (r *testRun) expectEqual(subject string, actual, expected any) {
	if fmt.Sprint(actual) != fmt.Sprint(expected) {
		r.Fatalf("after %s, %s is %v, expected %v; status.message: %s", r.facts.Now.Sub(epoch), subject, actual, expected, r.exe.Status.Message)
	}
}

func defineWorkflow(text string) action {
	return func(r *testRun) {
		var spec api.WorkflowSpec
		r.expectNoError(yaml.UnmarshalStrict([]byte(text), &spec))
		pinned, err := plan.BuildPinnedRecord(&spec)
		r.expectNoError(err)
		r.records.StoreDocuments(pinned)
		r.facts.Definition = engine.CompileDefinition(pinned.Name, &spec)
	}
}

// patchSpec sets fields of the Execution's spec from YAML.
func patchSpec(spec string) action {
	return func(r *testRun) { r.expectNoError(yaml.UnmarshalStrict([]byte(spec), &r.exe.Spec)) }
}

func setSlotGranted(isGranted bool) action {
	return func(r *testRun) { r.facts.Admission.HasSlot = isGranted }
}

// advanceTime advances the clock by length, and reconciles at each requeue time.
func advanceTime(length api.Duration) action {
	return func(r *testRun) {
		r.reconcileUntilIdle()
		end := r.facts.Now.Add(length.ParseOrDefault(0))
		for !r.result.RequeueTime.IsZero() && !r.result.RequeueTime.After(end) {
			r.facts.Now = r.result.RequeueTime
			r.reconcileUntilIdle()
		}
		r.facts.Now = end
	}
}

// simulateOutage advances the clock by length without reconciling.
func simulateOutage(length api.Duration) action {
	return func(r *testRun) { r.facts.Now = r.facts.Now.Add(length.ParseOrDefault(0)) }
}

// reportJob sets the executor's report for the Job of step.
func reportJob(step string, report executor.Report) action {
	return func(r *testRun) {
		name := r.findStep(step).Job
		if report.State >= executor.Running {
			report.Started = r.facts.Jobs[name].Started
		}
		if report.State == executor.Ended {
			report.Finished = r.facts.Now
		}
		r.facts.Jobs[name] = report
	}
}

func succeedJob(step, output string) action {
	return reportJob(step, executor.Report{State: executor.Ended, Output: []byte(cmp.Or(output, "null"))})
}

func failJob(step string) action {
	return reportJob(step, executor.Report{State: executor.Ended, Reason: api.ReasonNonZeroExit, ExitCode: new(int32(3)), Message: "exit 3"})
}

// expectPhase checks the phase and reason of the run and of steps: expectPhase("Failed/TimedOut", "a Running").
func expectPhase(phase string, steps ...string) action {
	return func(r *testRun) {
		r.reconcileUntilIdle()
		r.expectEqual("the run", strings.TrimSuffix(fmt.Sprintf("%s/%s", r.exe.Status.Phase, r.exe.Status.Reason), "/"), phase)
		for _, step := range steps {
			name, expected, _ := strings.Cut(step, " ")
			r.expectEqual("step "+name, strings.TrimSuffix(fmt.Sprintf("%s/%s", r.findStep(name).Phase, r.findStep(name).Reason), "/"), expected)
		}
	}
}

func expectMessage(text string) action {
	return func(r *testRun) {
		r.expectEqual("whether status.message contains "+text, strings.Contains(r.exe.Status.Message, text), true)
	}
}

func expectDemand(expected admission.Demand) action {
	return func(r *testRun) { r.expectEqual("the demand", r.result.Demand, expected) }
}

func expectFinished(expected bool) action {
	return func(r *testRun) { r.expectEqual("Finished", r.exe.Status.IsFinished(), expected) }
}

func expectRunningTime(expected time.Duration) action {
	return func(r *testRun) { r.expectEqual("the running time", r.exe.Status.RunningTime.Duration, expected) }
}

func expectJobCount(expected int) action {
	return func(r *testRun) { r.expectEqual("the number of Jobs", len(r.jobs), expected) }
}

func expectOutput(step, expected string) action {
	return func(r *testRun) {
		output, err := offload.NewArchive(r.records, r.exe.UID).ReadStepOutput(r.findStep(step))
		r.expectNoError(err)
		r.expectEqual("the output of "+step, string(output.ToJSON()), expected)
	}
}
