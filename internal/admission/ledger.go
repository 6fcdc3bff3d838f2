// Package admission decides which executions hold a slot. It is pure: a Ledger is rebuilt from stored statuses, receives
// changes, and returns grants and rejections. A grant counts against quotas immediately, even before it is stored.
package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Ledger holds every unfinished execution. It is not safe for concurrent use.
type Ledger struct {
	quotas     *Quotas
	entries    map[types.UID]*entry
	namespaces map[string]*namespace
	pools      map[Pool]*api.Counts
	// activeQueues holds the namespace queues that may be non-empty.
	activeQueues map[*namespaceQueue]struct{}
	// previousBlockers holds the bound that blocked each queue before the quotas changed, until slots are next granted.
	previousBlockers map[*namespaceQueue]*PoolLimit
	// provisional holds the restored executions that have not started, until slots are next granted.
	provisional map[*entry]struct{}
	// callees maps the UID of a caller to the unfinished executions that it called.
	callees map[types.UID][]*entry
	// grantSequence is the sequence number of the most recent grant.
	grantSequence int64
	// lastPosition is the highest position in any queue.
	lastPosition api.QueuePosition
	changes      []DecisionChange
}

// entry is the ledger's state for one execution.
type entry struct {
	Request
	needsSlot, hasSlot bool
	// deleted is set once the execution is deleted. It then keeps its slot until the entry is removed.
	deleted bool
	// rejection is set for a rejected execution, which counts against no quota.
	rejection *rejection

	namespace *namespace
	workflow  *workflow
	series    *series
	queue     *priorityQueue
	index     int
}

// NewLedger returns an empty Ledger.
func NewLedger(quotas *Quotas) *Ledger {
	return &Ledger{
		quotas: quotas, entries: map[types.UID]*entry{}, namespaces: map[string]*namespace{},
		pools: map[Pool]*api.Counts{}, activeQueues: map[*namespaceQueue]struct{}{}, callees: map[types.UID][]*entry{},
		provisional: map[*entry]struct{}{},
	}
}

// RestoreRequests adds executions in their stored state, without admission checks. Those that hold a slot keep it, even above
// the quotas. It grants nothing, so that the whole state can be loaded first.
func (l *Ledger) RestoreRequests(requests ...Request) {
	// The previous head of a series must become its head again. If two leaders each started one, prefer the slot holder.
	const holding, started, waiting = 0, 1, 2
	getRank := func(t *Request) int {
		switch {
		case t.State == api.AdmissionHolding:
			return holding
		case t.Started:
			return started
		}
		return waiting
	}
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Or(getRank(&a)-getRank(&b), a.Created.Compare(b.Created)) })
	l.RestoreGrantOrder(requests...)
	for _, t := range requests {
		l.removeEntry(t.UID)
		e := &entry{Request: t, needsSlot: t.State != api.AdmissionIdle, hasSlot: t.State == api.AdmissionHolding}
		l.addEntry(e)
		l.recordChange(e)
		if getRank(&t) == waiting {
			l.provisional[e] = struct{}{}
		}
	}
}

// ApplyStoredAdmission overrides the ledger's decision for an execution with its stored status, and grants free slots. The two differ if
// a former leader also evaluated the execution, and its write was delayed or not yet in the cache.
func (l *Ledger) ApplyStoredAdmission(stored Request) {
	e, ok := l.entries[stored.UID]
	if !ok || e.deleted || !stored.Pinned || e.rejection == nil && e.Pinned && e.hasSameLimits(&stored) {
		return
	}
	l.RestoreRequests(stored.CopyWithoutSlot())
	l.GrantSlots()
}

// SubmitRequests evaluates new executions, and those whose Workflow now exists, and grants free slots. An execution whose State
// is Idle starts without a slot.
func (l *Ledger) SubmitRequests(requests ...Request) {
	slices.SortFunc(requests, func(a, b Request) int { return a.Created.Compare(b.Created) })
	var newEntries []*entry
	for _, t := range requests {
		existing, known := l.entries[t.UID]
		if known && existing.Pinned {
			continue // Its stored admission was already applied, and it may be running.
		}
		l.removeEntry(t.UID)
		e := &entry{Request: t, needsSlot: t.State != api.AdmissionIdle}
		l.addEntry(e)
		l.replaceProvisionalHead(e)
		l.recordChange(e)
		if cause := cmp.Or(l.checkDuplicate(e), l.checkDeadlock(e)); cause != nil {
			l.rejectEntry(e, cause)
		} else if !known || existing.rejection != nil {
			// A rejected entry was not in the queue, so maxQueued applies to it as to a new one.
			newEntries = append(newEntries, e)
		}
	}
	l.GrantSlots()
	for _, e := range slices.Backward(newEntries) {
		if cause := l.checkQueueLimit(e); cause != nil {
			l.rejectEntry(e, cause)
		}
	}
}

// SetDemand sets the demand of execution uid, and grants free slots. NoSlot releases the slot, so pass it only after a status
// without the slot is stored.
func (l *Ledger) SetDemand(uid types.UID, demand Demand) {
	e, ok := l.entries[uid]
	if !ok || e.rejection != nil || e.deleted || e.needsSlot == (demand != NoSlot) {
		return
	}
	if e.hasTurn() {
		e.removeFromQueue()
	}
	e.updateAndRecount(func() { e.needsSlot, e.hasSlot, e.Place = demand != NoSlot, false, nil })
	if demand == SlotFromBack {
		l.lastPosition.Sequence++
		e.Place = new(l.lastPosition)
	}
	l.enqueueIfReady(e)
	l.unblockNextEntry(e.workflow)
	l.GrantSlots()
}

// RemoveExecution removes execution uid, which must have no running steps, and grants free slots.
func (l *Ledger) RemoveExecution(uid types.UID) {
	l.removeEntry(uid)
	l.GrantSlots()
}

// MarkDeleted marks execution uid as deleted, and reports whether it holds a slot. If so, it keeps the slot and its turn
// until it is removed. No slots are granted.
func (l *Ledger) MarkDeleted(uid types.UID) (hasSlot bool) {
	e, ok := l.entries[uid]
	if !ok || !e.hasSlot {
		l.removeEntry(uid)
		return false
	}
	e.deleted = true
	e.workflow.deactivateEntry(e)
	l.recordChange(e)
	return true
}

// SetQuotas replaces the quotas. It grants nothing.
func (l *Ledger) SetQuotas(quotas *Quotas) {
	l.previousBlockers = make(map[*namespaceQueue]*PoolLimit, len(l.activeQueues))
	for nsQueue := range l.activeQueues {
		l.previousBlockers[nsQueue] = l.findExhaustedBound(nsQueue)
	}
	l.quotas, l.pools = quotas, map[Pool]*api.Counts{}
	for _, ns := range l.namespaces {
		previousLimit := ns.rules.MaxParallelSteps
		if l.applyQuotas(ns); ns.rules.MaxParallelSteps > previousLimit {
			l.notifySlotHolders(ns)
		}
	}
}

// DecisionChange identifies an execution whose decision has changed.
type DecisionChange struct {
	types.NamespacedName
	// HasSlot is true if the execution holds a slot.
	HasSlot bool
}

// DrainChanges returns and clears the list of executions that must be requeued because their decision changed.
func (l *Ledger) DrainChanges() []DecisionChange {
	changes := l.changes
	l.changes = nil
	return changes
}

// GetCounts returns the current usage of pool.
func (l *Ledger) GetCounts(pool Pool) api.Counts {
	return *cmp.Or(l.pools[pool], &api.Counts{})
}

func (l *Ledger) recordChange(e *entry) {
	l.changes = append(l.changes, DecisionChange{e.NamespacedName, e.hasSlot})
}

func (l *Ledger) notifySlotHolders(ns *namespace) {
	for _, w := range ns.workflows {
		for e := range w.active {
			if e.hasSlot {
				l.recordChange(e)
			}
		}
	}
}

func (l *Ledger) addEntry(e *entry) {
	l.entries[e.UID] = e
	e.namespace = l.getOrCreateNamespace(e.Namespace)
	e.workflow = e.namespace.getOrCreateWorkflow(e.Workflow)
	e.workflow.addEntry(e)
	if e.Caller != nil {
		l.callees[e.Caller.UID] = append(l.callees[e.Caller.UID], e)
	}
	if position := e.getPosition(); position.Compare(l.lastPosition) > 0 {
		l.lastPosition = position
	}
	e.adjustCounts(+1)
	l.enqueueIfReady(e)
}

func (l *Ledger) removeEntry(uid types.UID) {
	e, ok := l.entries[uid]
	delete(l.entries, uid)
	if !ok || e.rejection != nil {
		return
	}
	e.adjustCounts(-1)
	e.removeFromQueue()
	l.advanceSeries(e)
	if e.workflow.removeEntry(e) {
		delete(e.namespace.workflows, e.Workflow)
	}
	l.unblockNextEntry(e.workflow)
	if e.Caller != nil {
		if l.callees[e.Caller.UID] = slices.DeleteFunc(l.callees[e.Caller.UID], e.isSameEntry); len(l.callees[e.Caller.UID]) == 0 {
			delete(l.callees, e.Caller.UID)
		}
	}
	if e.namespace.deleted {
		l.ForgetNamespace(e.Namespace)
	}
}

func (e *entry) isSameEntry(other *entry) bool { return e == other }

// updateAndRecount calls change, which may alter the admission state of e, and updates the counts accordingly.
func (e *entry) updateAndRecount(change func()) {
	e.adjustCounts(-1)
	change()
	e.adjustCounts(+1)
}
