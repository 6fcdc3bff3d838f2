// Package engine computes the next state of an Execution. It is pure: from a plan, the stored status and the observed
// cluster state, it returns the next status, the desired child objects, the slot demand and the requeue time. Nothing is
// lost if that result is never stored, or is stored and never applied.
package engine

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/plan"
)

// Limits of one Execution, including the runs that it calls.
const (
	MaxLifetime    = 30 * api.Day
	MaxStepRuns    = 20_000
	MaxOutputBytes = 20_000_000
	MaxCallDepth   = 10
)

// Definition is a pinned Workflow spec.
type Definition struct {
	// Record is the name of the Record that stores Spec.
	Record string
	Spec   *api.WorkflowSpec
	// Plan is nil if the spec does not compile. Problems is non-nil if new runs must not use the spec.
	Plan     *plan.Plan
	Problems error
}

// CompileDefinition compiles a pinned spec.
func CompileDefinition(record string, spec *api.WorkflowSpec) *Definition {
	compiled, problems := plan.CompileSpec(spec)
	return &Definition{Record: record, Spec: spec, Plan: compiled, Problems: problems}
}

// ObservedState is the observed state outside an Execution's status.
type ObservedState struct {
	Now time.Time
	// Definition is nil while the Workflow, or its requested version, does not exist.
	Definition *Definition
	Admission  admission.Decision
	Records    offload.Source
	// Secrets may be nil if no step uses a Secret or returns a credential.
	Secrets Secrets
	// Jobs has a report for each open attempt that is a Job.
	Jobs map[string]executor.Report
	// Calls holds the existing child Executions of open attempts, by name.
	Calls map[string]*api.Execution
	// Responses holds the Responses that have no status yet, oldest first.
	Responses []api.Response
	// RetrySource is the source run of a retry. It is needed until status.inherited is stored.
	RetrySource RetrySource
	// Entropy is a random string from which pause IDs are derived.
	Entropy string
}

// Result is the desired state of an Execution and its child objects.
type Result struct {
	Status api.ExecutionStatus
	// Records must be stored before Status.
	Records []offload.Document
	// Jobs and Calls are the open attempts. Create them only after Status is stored.
	Jobs  []executor.Job
	Calls []Call
	// Demand says whether the run needs a slot. Advance it again when the slot is granted.
	Demand admission.Demand
	// RequeueTime is the next deadline at which the run must be reconciled, or zero.
	RequeueTime time.Time
}

// HasStatusChanged reports whether the status differs from the stored one, and so must be written.
func (r *Result) HasStatusChanged(exe *api.Execution) bool {
	// Many reconciles change nothing, which reflect.DeepEqual detects faster.
	return !reflect.DeepEqual(&exe.Status, &r.Status) && !equality.Semantic.DeepEqual(&exe.Status, &r.Status)
}

// AdvanceExecution computes all the progress that an unfinished Execution can make now. It fails only if a Record or a Secret cannot
// be read.
func AdvanceExecution(exe *api.Execution, facts ObservedState) (Result, error) {
	r := newReconciliation(exe, facts)
	r.store.loadSensitiveStrings(exe)
	if err := r.loadSteps(); err != nil {
		return Result{}, err
	}
	if r.prepareRun() {
		r.advanceSteps()
	} else if r.status.Result == nil {
		r.checkExpiryAndCancel()
	}
	return r.buildResult()
}

// AbortExecution fails an Execution that cannot be advanced, such as one whose pinned spec is lost. The caller stops its containers,
// and sets stopped once they have terminated, which finishes the run. No finally step runs.
func AbortExecution(exe *api.Execution, facts ObservedState, cause api.Result, stopped bool) Result {
	r := newReconciliation(exe, facts)
	r.isAborted = true
	r.setResult(cause, r.now)
	for i := range r.status.Steps {
		if step := &r.status.Steps[i]; step.Phase.IsActive() && stopped {
			step.Outcome = api.Outcome{Phase: api.StepCancelled, Reason: cause.Reason}
			step.Attempt, step.RetryTime, step.CompletionTime = nil, nil, toMicroTime(r.now)
		}
	}
	r.needsSlot, r.isFinished = !stopped, stopped
	r.deriveStatus()
	return Result{Status: *r.status, Demand: r.computeDemand()}
}
