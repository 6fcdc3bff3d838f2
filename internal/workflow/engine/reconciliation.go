package engine

import (
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// One reconcile starts at most this many steps, and spends about this much expression cost. It then requeues, so that a long
// loop does not starve other runs, stores its progress, and is checked against its timeout.
const (
	maxStepsPerReconcile = 2000
	maxCostPerReconcile  = expr.CostLimit
)

// reconciliation advances the steps of one Execution during one reconcile.
type reconciliation struct {
	exe    *api.Execution
	facts  ObservedState
	now    time.Time
	plan   *plan.Plan
	status *api.ExecutionStatus

	store       *runStore
	evaluator   evaluator
	resultCache resultCache
	clock       runClock
	usage       usageCounter

	// isObserving is true during the first traversal, which records what has ended and starts nothing.
	isObserving bool
	// isResumed is true if a Response or the end of a wait resumed the run.
	isResumed    bool
	isAborted    bool
	openJobCount int32
	// startedStepCount counts the steps that this reconcile has started or skipped.
	startedStepCount int
	// renderCache holds the rendered attempts by child name, so that each traversal need not render them again.
	renderCache map[string]*renderedAttempt

	traversal
}

// traversal is the result of one walk over the steps. The last one, which made no progress, describes the run.
type traversal struct {
	// isFinished is true once no step is running and none will start.
	isFinished bool
	needsSlot  bool
	// pause is the reason and message to show if the run is Waiting.
	pause       *api.Outcome
	requeueTime time.Time
	jobs        []executor.Job
	calls       []Call
}

func newReconciliation(exe *api.Execution, facts ObservedState) *reconciliation {
	now, status, store := facts.Now.Truncate(time.Microsecond), exe.Status.DeepCopy(), newRunStore(exe, facts)
	r := &reconciliation{
		exe: exe, facts: facts, now: now, status: status, store: store, renderCache: map[string]*renderedAttempt{},
		evaluator: evaluator{exe: exe, status: status, store: store, now: now, stepCache: map[*api.StepStatus]expr.Value{}},
		usage:     usageCounter{status: status, caller: exe.Spec.Caller},
		clock:     runClock{status: status, creationTime: exe.CreationTimestamp.Time, now: now},
	}
	r.resultCache = resultCache{status: status, store: store, evaluator: &r.evaluator}
	if definition := facts.Definition; definition != nil && definition.Plan != nil {
		r.plan, r.clock.workflowTimeout = definition.Plan, definition.Plan.Timeout
	}
	return r
}

func (r *reconciliation) loadSteps() (err error) {
	if r.status.Steps, err = r.store.ReadSteps(r.status); err != nil {
		return err
	}
	for step := range WalkOpenAttempts(r.status.Steps) {
		if step.Job != "" {
			r.openJobCount++
		} else if child := r.facts.Calls[step.Execution]; child != nil && isCalledBy(child, r.exe) {
			r.usage.openCalls = addUsage(r.usage.openCalls, child.Status.Usage, +1)
		}
	}
	return nil
}

// advanceSteps advances spec.steps, and then spec.finally.
func (r *reconciliation) advanceSteps() {
	r.clock.excludeOperatorDelay(r.facts.Jobs)
	if r.exe.Spec.Cancel {
		r.checkExpiryAndCancel()
	}
	if r.status.StartTime == nil && !r.startRun() {
		return
	}
	steps := r.buildStepsFrame()

	// Record finished attempts first: a failure must prevent further starts, and a run that ended in time has not timed out.
	r.isObserving = true
	r.succeedIfDone(steps, r.advanceBlock(steps))
	r.checkExpiryAndCancel()
	r.isObserving = false

	// Progress in one step can unblock a step that was visited before it, so repeat until a traversal makes none.
	var before, after []stepProgress
	for after = appendProgress(nil, r.status); r.store.err == nil && !slices.Equal(before, after); {
		r.traversal = traversal{}
		done := r.advanceBlock(steps)
		r.succeedIfDone(steps, done)
		r.isFinished = done && r.advanceBlock(r.buildFinallyFrame(steps))
		before, after = after, appendProgress(before[:0], r.status)
	}
}

// startRun sets status.startTime if admission allows the run to start, and reports whether it did.
func (r *reconciliation) startRun() bool {
	r.checkExpiryAndCancel()
	if r.status.Result != nil || !r.plan.BeginsWithPause && !r.requestSlot() || !r.facts.Admission.HasTurn {
		return false
	}
	timeout := r.plan.Timeout
	if limit := r.facts.Admission.MaxTimeout; limit > 0 {
		timeout = min(timeout, limit)
	}
	r.status.StartTime, r.status.Timeout = toMicroTime(r.now), api.FormatDuration(timeout)
	if r.plan.Workspace != nil && r.status.Workspace == "" {
		r.status.Workspace = buildChildName(r.exe, "workspace", "workspace")
	}
	r.initStepStatuses()
	return true
}

// initStepStatuses creates a NotStarted status for each declared step.
func (r *reconciliation) initStepStatuses() {
	if r.facts.Definition == nil || len(r.status.Steps) > 0 {
		return
	}
	for _, step := range r.facts.Definition.Spec.Steps {
		r.status.Steps = append(r.status.Steps, newStepStatus(step.Name, false))
	}
	for _, step := range r.facts.Definition.Spec.Finally {
		r.status.Steps = append(r.status.Steps, newStepStatus(step.Name, true))
	}
}

func newStepStatus(name string, finally bool) api.StepStatus {
	return api.StepStatus{Name: name, Finally: finally, Outcome: api.Outcome{Phase: api.StepNotStarted}}
}

// buildResult derives the summary fields of status, offloads large data to Records, and returns the Result.
func (r *reconciliation) buildResult() (Result, error) {
	if r.store.err != nil {
		return Result{}, r.store.err
	}
	if r.status.StartTime == nil && r.status.Result != nil {
		r.traversal = traversal{isFinished: true}
		r.initStepStatuses()
	}
	r.deriveStatus()
	if r.status.Result == nil {
		expiry, _ := r.clock.computeExpiry()
		r.requeueAt(expiry)
	}
	r.status.SensitiveStrings = r.store.StoreSensitiveStrings()
	r.store.FitStatus(r.status)
	return Result{
		Status: *r.status, Records: r.store.ListAddedRecords(), Jobs: r.jobs, Calls: r.calls,
		Demand: r.computeDemand(), RequeueTime: r.requeueTime,
	}, nil
}

func (r *reconciliation) deriveStatus() {
	builder := statusBuilder{
		exe: r.exe, status: r.status, definition: r.facts.Definition, admission: r.facts.Admission,
		clock: &r.clock, traversal: r.traversal, isAborted: r.isAborted,
	}
	builder.deriveFields()
}

// requestSlot records that the run needs a slot, and reports whether it holds one.
func (r *reconciliation) requestSlot() bool {
	r.needsSlot = true
	return r.facts.Admission.HasSlot
}

func (r *reconciliation) computeDemand() admission.Demand {
	switch {
	case !r.needsSlot && (r.facts.Definition != nil || r.isFinished):
		return admission.NoSlot
	case r.isResumed && r.status.Result == nil:
		return admission.SlotFromBack
	default:
		return admission.Slot
	}
}

// canStartStep reports whether this reconcile has budget for another step. If not, it requeues the run: immediately, or when
// the run gets a slot.
func (r *reconciliation) canStartStep() bool {
	if r.isObserving || r.store.err != nil {
		return false
	}
	if r.startedStepCount < maxStepsPerReconcile && r.evaluator.totalCost < maxCostPerReconcile {
		return true
	}
	if r.requestSlot() {
		// The steps that this reconcile finished may be offloaded to a Record, which excludeOperatorDelay does not read.
		r.clock.restartTiming(r.now)
		r.requeueAt(r.now)
	}
	return false
}

// requeueAt requests a reconcile no later than at.
func (t *traversal) requeueAt(at time.Time) {
	t.requeueTime = requeue.PickEarlierTime(t.requeueTime, at)
}

// checkDeadline reports whether at has been reached, and otherwise requeues the run for that time.
func (r *reconciliation) checkDeadline(at time.Time) bool {
	if r.now.Before(at) {
		r.requeueAt(at)
		return false
	}
	return true
}
