package simulation

import (
	"slices"
	"strings"
	"sync"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/plan"
)

// invariantState is what the invariants track across a history.
type invariantState struct {
	// epoch counts the quiescent states so far. The cluster is quiescent when no event is due before the next timer.
	epoch int
	// maxLimits holds the highest slot limit of each pool in this epoch, because a grant may precede a lower limit.
	maxLimits map[pool]int32
	// maxParallelSteps and maxQueued hold the same for those two limits, by pool.namespace.
	maxParallelSteps, maxQueued map[string]int32
	termCount                   int
	// leaderChanged is true if a term has ended in this epoch.
	leaderChanged bool
	// hasUnreconciledWrite is true while the leader may not have reconciled a status that another process wrote.
	hasUnreconciledWrite bool
	// After a Workflow edit or a rejection, two leaders may evaluate the admission of one new run differently.
	hasWorkflowEdit, hasRejection bool
	compileMutex                  sync.Mutex
}

// pool is one kind of slot in one namespace, or under the cluster quota if namespace is empty.
type pool struct {
	namespace string
	onDemand  bool
}

func (s *simulator) reportViolation(invariant, format string, args ...any) {
	s.t.Fatalf("INVARIANT "+invariant+": "+format, args...)
}

func (s *simulator) getQuota(namespace string) *api.Limits {
	if namespace == "" {
		return &s.clusterQuota.Spec.Limits
	}
	return &s.quotas[slices.Index(namespaces, namespace)].Spec
}

func (s *simulator) getSlotLimit(p pool) int32 {
	if p.onDemand {
		return *s.getQuota(p.namespace).MaxOnDemand
	}
	return *s.getQuota(p.namespace).MaxConcurrent
}

func (s *simulator) updateMaxLimits() {
	for _, namespace := range append([]string{""}, namespaces...) {
		for _, p := range []pool{{namespace, false}, {namespace, true}} {
			s.maxLimits[p] = max(s.maxLimits[p], s.getSlotLimit(p))
		}
		s.maxParallelSteps[namespace] = max(s.maxParallelSteps[namespace], *s.getQuota(namespace).MaxParallelSteps)
		s.maxQueued[namespace] = max(s.maxQueued[namespace], *s.getQuota(namespace).MaxQueued)
	}
}

func (r *run) getAdmission() *api.Admission { return r.stored.Status.Admission }

func (r *run) getPools() []pool {
	pools := []pool{{r.key.Namespace, r.getAdmission().OnDemand}, {"", r.getAdmission().OnDemand}}
	if r.key.Namespace == "standalone" {
		return pools[:1]
	}
	return pools
}

func (r *run) occupiesSlot() bool {
	return r.hasContainer() || r.usesSlot && r.hasAdmissionState(api.AdmissionHolding)
}

func (s *simulator) countRuns(matches func(*run) bool) (n int32) {
	for _, r := range s.runs {
		if r.getAdmission() != nil && matches(r) {
			n++
		}
	}
	return n
}

func (s *simulator) countUsedSlots(p pool) int32 {
	return s.countRuns(func(r *run) bool { return r.occupiesSlot() && slices.Contains(r.getPools(), p) })
}

func (r *run) hasSameWorkflow(other *run) bool {
	return r != other && r.key.Namespace == other.key.Namespace && r.stored.Spec.WorkflowRef == other.stored.Spec.WorkflowRef
}

func (r *run) hasSameSeries(other *run) bool {
	return r.hasSameWorkflow(other) && other.getAdmission() != nil && r.getAdmission().Series != nil && other.getAdmission().Series != nil && *r.getAdmission().Series == *other.getAdmission().Series
}

func (r *run) hasTurn() bool {
	return r.hasContainer() || r.isUnfinished() && r.stored.Status.StartTime != nil
}

// updateSlotUse updates r.usesSlot, and checks the limits when it becomes true. A slot that only a former leader's
// delayed write shows counts only after the run uses it.
func (s *simulator) updateSlotUse(r *run, isGranted bool) {
	before := r.usesSlot
	if r.usesSlot = r.hasContainer() || r.hasAdmissionState(api.AdmissionHolding) && (before || isGranted); before || !r.usesSlot {
		return
	}
	for _, p := range r.getPools() {
		if used := s.countUsedSlots(p); used > s.maxLimits[p] {
			s.reportViolation("no quota exceeded", "with %s, %d runs use the %d slots of %+v", r.key, used, s.maxLimits[p], p)
		}
	}
	// A run that pinned a higher limit may have been granted its slot after r, and have stored it before r.
	limit := r.getAdmission().Limit
	others := s.countRuns(func(o *run) bool {
		return o.occupiesSlot() && r.hasSameWorkflow(o) && o.getAdmission().Limit > 0 && o.getAdmission().Limit <= limit
	})
	if limit > 0 && others >= limit {
		s.reportViolation("no workflow limit exceeded", "%s takes a slot while %d other runs of its Workflow have one", r.key, others)
	}
	if s.countRuns(func(o *run) bool { return o.occupiesSlot() && r.hasSameSeries(o) }) > 0 {
		s.reportViolation("a series never overlaps", "%s runs concurrently with another run of its series", r.key)
	}
}

func (s *simulator) checkStatusWrite(r *run, before *api.ExecutionStatus, size int, decisionTime time.Time) {
	status := &r.stored.Status
	switch {
	case size >= 256<<10:
		s.reportViolation("status stays under 256 KiB", "%s has %d bytes", r.key, size)
	case before.Phase.IsTerminal() && (status.Phase != before.Phase || status.Reason != before.Reason || status.Message != before.Message):
		s.reportViolation("a terminal phase never changes", "%s was %s and is %s", r.key, before.Phase, status.Phase)
	case status.Phase == api.Rejected && status.StartTime != nil:
		s.reportViolation("a rejected run never ran", "%s had started", r.key)
	case status.Reason == api.ReasonQueueFull && r.stored.Spec.Trigger == api.TriggerWebhook:
		s.reportViolation("an acknowledged delivery is never rejected", "%s is %s", r.key, status.Reason)
	case r.original != nil && !r.statusRestored && (status.Reason != api.ReasonStatusNotRestored || decisionTime.Sub(r.stored.CreationTimestamp.Time) < time.Minute):
		s.reportViolation("a restored run waits for its status", "%s is %s/%s", r.key, status.Phase, status.Reason)
	case status.Admission.State != api.AdmissionHolding && r.hasContainer():
		s.reportViolation("a slot is held until the last container stops", "%s is %s", r.key, status.Admission.State)
	}
	r.lastWriteEpoch = s.epoch
	if before.Phase == api.Running && before.Result == nil {
		r.runningTime += decisionTime.Sub(r.lastDecisionTime)
	}
	if r.lastDecisionTime = decisionTime; status.RunningTime != nil && status.RunningTime.Duration > r.runningTime+time.Second {
		s.reportViolation("paused time is never counted", "%s ran for %s and records %s", r.key, r.runningTime, status.RunningTime.Duration)
	}
	if status.Reason == api.ReasonTimedOut && r.runningTime+time.Second < status.Timeout.ParseOrDefault(0) {
		s.reportViolation("paused time is never counted", "%s times out after %s of its %s", r.key, r.runningTime, status.Timeout)
	}
	if status.StartTime == nil {
		return
	}
	if before.StartTime == nil {
		s.checkStart(r)
	}
	steps := s.getSteps(r.stored)
	s.checkApprovals(r, &s.definitions[status.WorkflowRecord].Plan.Steps, steps)
	if r.aborted {
		return // An aborted run runs no finally step.
	}
	for _, step := range steps {
		jobCount := int32(len(slices.DeleteFunc(slices.Clone(r.jobs), func(j *job) bool { return j.step != step.Name })))
		if step.Finally && (status.IsFinished() && !step.Phase.IsTerminal() || step.Phase.IsTerminal() && jobCount != step.Attempts && step.Job != "") {
			s.reportViolation("finally runs exactly once", "%s of %s is %s after %d Jobs", step.Name, r.key, step.Phase, jobCount)
		}
	}
}

func (s *simulator) checkAbort(r *run) {
	if !s.hasLostRecords(r) {
		s.reportViolation("only a lost Record aborts a run", "%s has all its Records", r.key)
	}
	if age := s.Since(r.stored.CreationTimestamp.Time); r.original != nil && age < time.Hour {
		s.reportViolation("a restored run waits for its Records", "%s is aborted after %s", r.key, age)
	}
}

func (s *simulator) checkStart(r *run) {
	// The garbage collector deletes the called runs of a deleted caller.
	if r.abandonedAtCreation && !r.caller.deleted && r.caller.stored.Status.StepsRecord == "" {
		s.reportViolation("a cancel reaches every called run", "%s starts, although its caller has abandoned it", r.key)
	}
	if s.termCount > 1 && (s.hasWorkflowEdit || s.hasRejection) {
		return
	}
	for i, other := range s.runs {
		older := i < slices.Index(s.runs, r) && other.isUnfinished() && !other.waitedForWorkflow && !other.stored.Spec.Cancel && !r.waitedForWorkflow
		// A restored run rejoins its series when its status is restored, even if it has already started.
		if r.original != nil || other.original != nil {
			continue
		}
		if r.hasSameSeries(other) && (other.hasTurn() || older) && s.leader != nil && !s.hasUnreconciledWrite {
			s.reportViolation("a series runs in order", "%s starts before %s has finished", r.key, other.key)
		}
	}
}

// checkApprovals uses the Responses that users created, not the answer that status shows.
func (s *simulator) checkApprovals(r *run, block *plan.Block, steps []api.StepStatus) {
	for i, step := range block.Steps {
		if loop := steps[i].Loop; loop != nil {
			for _, iteration := range slices.Concat(loop.Active, loop.Finished) {
				s.checkApprovals(r, &step.Loop.Body, iteration.Steps)
			}
		}
		for _, need := range step.Needs {
			if block.Steps[need].IsApproval() && steps[i].Phase != api.StepNotStarted && !r.isApproved(&steps[need]) {
				s.reportViolation("no step after an approval that was not given", "%s of %s is %s", step.Name, r.key, steps[i].Phase)
			}
		}
	}
}

func (r *run) isApproved(step *api.StepStatus) bool {
	if step.Pause == nil {
		return step.Reason == api.ReasonConditionFalse || step.Reason == api.ReasonMocked && !r.stored.Spec.AllowSideEffects
	}
	i := slices.IndexFunc(r.responses, func(response *api.Response) bool {
		// A Response is refused as NoSuchPause while its run is Rejected for lack of a restored status.
		isRefused := r.original != nil && response.Status.Reason == api.ReasonNoSuchPause && (step.Pause.Response == nil || step.Pause.Response.UID != response.UID)
		return response.Spec.PauseID == step.Pause.ID && response.Spec.Answer != "" && !isRefused
	})
	return i >= 0 && r.responses[i].Spec.Answer == "ship"
}

func (s *simulator) checkJobCreation(r *run, j *job) {
	if s.findOpenAttempt(r, j.name) == nil {
		s.reportViolation("one Job for each attempt", "%s has no open attempt in status", j.name)
	}
	aliveCount := int32(len(slices.DeleteFunc(slices.Clone(r.jobs), func(j *job) bool { return !j.isAlive() })))
	for _, p := range r.getPools() {
		if aliveCount >= s.maxParallelSteps[p.namespace] {
			s.reportViolation("maxParallelSteps is not exceeded", "%s starts while %d other Jobs of its run are alive", j.name, aliveCount)
		}
	}
	isFinally := strings.HasPrefix(j.step, finallyPrefix)
	for _, other := range r.jobs {
		succeeded := other.state == executor.Ended && other.finalReport.Reason == ""
		if other.idempotencyKey == j.idempotencyKey && (other.isAlive() || succeeded) {
			s.reportViolation("one Job for each attempt", "%s repeats %s", j.name, other.name)
		}
		if isFinally && other.isAlive() || !isFinally && strings.HasPrefix(other.step, finallyPrefix) {
			s.reportViolation("finally runs last", "%s starts concurrently with or after %s", j.name, other.name)
		}
	}
	// A called run that was abandoned at creation never starts.
	isActiveCall := func(child *run) bool { return child.caller == r && child.isUnfinished() && !child.abandonedAtCreation }
	if isFinally && slices.ContainsFunc(s.runs, isActiveCall) {
		s.reportViolation("finally runs last", "%s starts while a called run is unfinished", j.name)
	}
}

// checkIdempotence runs the engine on the stored status with the facts of call, either at the same time or just before
// requeueTime. It skips a reconcile whose result is not the stored status.
func (s *simulator) checkIdempotence(call advanceCall, requeueTime time.Time) {
	exe, facts := s.getRunByUID(call.exe.UID).stored, call.facts
	if exe.Status.IsFinished() || exe.ResourceVersion != call.exe.ResourceVersion || call.result.HasStatusChanged(call.exe) {
		return
	}
	invariant := "a second reconcile changes nothing"
	if s.drawOneIn(2) {
		invariant, facts.Now = "a requeue precedes every timed change", facts.Now.Add(2*engine.MaxLifetime)
		if !requeueTime.IsZero() {
			facts.Now = requeueTime.Add(-time.Microsecond)
		}
	}
	secondResult, err := engine.AdvanceExecution(exe, facts)
	s.expectNoError(err)
	if secondResult.HasStatusChanged(exe) {
		s.reportViolation(invariant, "%s at %s:\n%+v\n%+v", exe.Name, facts.Now, exe.Status, secondResult.Status)
	}
}

// checkQuiescentState runs whenever no event is due, and starts the next epoch.
func (s *simulator) checkQuiescentState() {
	for _, r := range s.runs {
		s.updateSlotUse(r, true)
	}
	for _, r := range s.runs {
		switch {
		case !r.isUnfinished():
		case r.original != nil && !r.statusRestored && s.Since(r.stored.CreationTimestamp.Time) < time.Minute:
		case r.getAdmission() == nil:
			s.reportViolation("every run gets a status", "%s has no status", r.key)
		case r.hasAdmissionState(api.AdmissionHolding) && !s.needsSlot(r):
			s.reportViolation("no slot leaks", "%s holds a slot and has no active step", r.key)
		case r.hasAdmissionState(api.AdmissionQueued) && s.canTakeSlot(r):
			s.reportViolation("no slot is free while a run could use it", "%s waits: %s", r.key, r.stored.Status.Message)
		case r.caller != nil && r.caller.stored.Spec.Cancel && !r.stored.Spec.Cancel:
			s.reportViolation("a cancel reaches every called run", "%s is not cancelled", r.key)
		case s.isWaitingFor(r, r, len(s.runs)):
			s.reportViolation("no deadlock", "%s waits for itself", r.key)
		}
	}
	if !s.leaderChanged {
		s.checkMaxQueued()
	}
	s.epoch++
	s.hasUnreconciledWrite, s.leaderChanged = false, false
	clear(s.maxLimits)
	clear(s.maxQueued)
	// A run whose slot from a former leader was revoked keeps its open attempts, which the earlier limit allowed.
	if s.countRuns(func(r *run) bool { return r.hasAdmissionState(api.AdmissionQueued) && s.hasOpenJobAttempt(r) }) == 0 {
		clear(s.maxParallelSteps)
	}
	s.updateMaxLimits()
}

// checkMaxQueued checks each run that was accepted into the queue in this epoch. Status lags behind the ledger, so it
// counts only the runs that were certainly queued or paused at that time: older runs that have never started, and runs
// without a slot whose status has not changed in this epoch.
func (s *simulator) checkMaxQueued() {
	hasNeverStarted := func(r *run) bool {
		return r.hasAdmissionState(api.AdmissionQueued) && r.stored.Status.StartTime == nil && r.original == nil
	}
	for i, r := range s.runs {
		if r.creationEpoch != s.epoch || !hasNeverStarted(r) || r.stored.Spec.Trigger == api.TriggerWebhook {
			continue
		}
		for _, p := range r.getPools() {
			aheadCount := s.countRuns(func(o *run) bool {
				isUnchanged := o.isUnfinished() && !o.hasAdmissionState(api.AdmissionHolding) && o.lastWriteEpoch < s.epoch
				isInPool := slices.Contains(o.getPools(), pool{p.namespace, o.getAdmission().OnDemand})
				return isInPool && slices.Contains(s.runs[:i], o) && (hasNeverStarted(o) || isUnchanged)
			})
			if limit := s.maxQueued[p.namespace]; aheadCount >= limit {
				s.reportViolation("maxQueued is not exceeded", "%s is queued behind %d runs, and maxQueued of %q is %d", r.key, aheadCount, p.namespace, limit)
			}
		}
	}
}

// needsSlot reports whether r has a container, had one on a lost node, or is in a wait of at most one minute.
func (s *simulator) needsSlot(r *run) bool {
	for step := range engine.WalkLiveSteps(s.getSteps(r.stored)) {
		j := r.findJob(step.Job)
		switch {
		case step.Attempt != nil && j != nil && j.state != executor.Ended,
			step.RetryTime != nil && step.RetryTime.Sub(s.now) <= time.Minute,
			step.Reason == api.ReasonSleeping && step.Pause.Deadline.Sub(step.StartTime.Time) <= time.Minute:
			return true
		}
	}
	return false
}

func (s *simulator) canTakeSlot(r *run) bool {
	if r.stored.Status.WorkflowRecord == "" {
		return s.workflows[r.stored.Spec.WorkflowRef.Name] != nil
	}
	others := s.countRuns(func(o *run) bool { return o.occupiesSlot() && r.hasSameWorkflow(o) })
	return !slices.ContainsFunc(r.getPools(), func(p pool) bool { return s.countUsedSlots(p) >= s.getSlotLimit(p) }) &&
		(r.getAdmission().Limit == 0 || others < r.getAdmission().Limit) &&
		s.countRuns(func(o *run) bool { return r.hasSameSeries(o) && o.hasTurn() }) == 0
}

// isWaitingFor reports whether r waits for target through at most depth calls and series.
func (s *simulator) isWaitingFor(r, target *run, depth int) bool {
	return depth > 0 && slices.ContainsFunc(s.runs, func(other *run) bool {
		behind := r.stored.Status.StartTime == nil && r.hasSameSeries(other) && other.hasTurn()
		return (other.caller == r || behind) && other.isUnfinished() && (other == target || s.isWaitingFor(other, target, depth-1))
	})
}

func (s *simulator) checkFinalState() {
	for _, r := range s.runs {
		if r.isUnfinished() || r.hasContainer() {
			s.reportViolation("every run finishes", "%s is %s: %s", r.key, r.stored.Status.Phase, r.stored.Status.Message)
		}
		accepted := map[string]bool{}
		for _, response := range r.responses {
			id, phase := response.Spec.PauseID, response.Status.Phase
			if phase == "" && !r.deleted || phase == api.Accepted && accepted[id] {
				s.reportViolation("every Response gets a status, and at most one is accepted", "Response %s to %s is %q", response.Name, r.key, phase)
			}
			accepted[id] = accepted[id] || phase == api.Accepted
		}
	}
	s.leader.coordinator.ReadLedger(func(ledger *admission.Ledger) {
		for _, namespace := range namespaces {
			if counts := ledger.GetCounts(admission.Pool{Namespace: namespace}); counts != (api.Counts{}) {
				s.reportViolation("no slot leaks", "the ledger still counts %+v in %s", counts, namespace)
			}
		}
	})
}

func (s *simulator) hasOpenJobAttempt(r *run) bool {
	for step := range engine.WalkOpenAttempts(s.getSteps(r.stored)) {
		if step.Job != "" {
			return true
		}
	}
	return false
}
