package admission

import (
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/mask"
)

// workflow holds the executions of one Workflow name.
type workflow struct {
	entryCount int
	slotCount  int32
	// active holds the entries that are not deleted, and interactive the Manual and Preview runs among them.
	active      map[*entry]struct{}
	interactive []*entry
	// series is keyed by digest, because a run with a sensitive concurrency key stores only the digest.
	series map[string]*series
	// blocked holds the entries that are blocked only by the workflow's concurrency limit, grouped by their pinned limit.
	blocked map[limitClass]*priorityQueue
}

type limitClass struct {
	limit    int32
	onDemand bool
}

// series is a set of executions that run one at a time. The head keeps its turn until it is removed.
type series struct {
	head    *entry
	waiting priorityQueue
}

func (ns *namespace) getOrCreateWorkflow(name string) *workflow {
	w, ok := ns.workflows[name]
	if !ok {
		w = &workflow{active: map[*entry]struct{}{}, series: map[string]*series{}, blocked: map[limitClass]*priorityQueue{}}
		ns.workflows[name] = w
	}
	return w
}

func (w *workflow) addEntry(e *entry) {
	w.entryCount++
	w.active[e] = struct{}{}
	if e.Trigger == api.TriggerManual || e.Trigger == api.TriggerPreview {
		w.interactive = append(w.interactive, e)
	}
	if e.Series == nil {
		return
	}
	if e.series = w.series[mask.ComputeDigest(*e.Series)]; e.series != nil {
		e.series.waiting.pushEntry(e)
		return
	}
	e.series = &series{head: e, waiting: priorityQueue{compare: compareByCreation}}
	w.series[mask.ComputeDigest(*e.Series)] = e.series
}

// deactivateEntry excludes e from duplicate detection.
func (w *workflow) deactivateEntry(e *entry) {
	delete(w.active, e)
	w.interactive = slices.DeleteFunc(w.interactive, e.isSameEntry)
}

// removeEntry removes e and reports whether the workflow has no entries left.
func (w *workflow) removeEntry(e *entry) bool {
	w.deactivateEntry(e)
	w.entryCount--
	return w.entryCount == 0
}

// hasTurn reports whether e is the head of its series, or is in no series.
func (e *entry) hasTurn() bool { return e.series == nil || e.series.head == e }

// advanceSeries makes the next waiting entry the head of the series, if the removed entry e was its head.
func (l *Ledger) advanceSeries(e *entry) {
	if e.series == nil || e.series.head != e {
		return
	}
	next := e.series.waiting.peekEntry()
	if next == nil {
		delete(e.workflow.series, mask.ComputeDigest(*e.Series))
		return
	}
	next.removeFromQueue()
	next.updateAndRecount(func() { e.series.head = next })
	l.enqueueIfReady(next)
	l.recordChange(next)
}

// replaceProvisionalHead makes the new entry e the head of its series, if the head is newer and was just restored.
// Statuses are not stored in order, so the former leader may have stored none for the older execution.
func (l *Ledger) replaceProvisionalHead(e *entry) {
	if e.hasTurn() {
		return
	}
	head := e.series.head
	if _, ok := l.provisional[head]; !ok || compareByCreation(head, e) < 0 {
		return
	}
	head.removeFromQueue()
	e.removeFromQueue()
	e.updateAndRecount(func() { head.updateAndRecount(func() { e.series.head = e }) })
	e.series.waiting.pushEntry(head)
	l.enqueueIfReady(e)
}

func (e *entry) isAtWorkflowLimit() bool { return e.Limit > 0 && e.workflow.slotCount >= e.Limit }

// blockEntry moves e to a blocked queue, so that it does not delay the entries behind it.
func (w *workflow) blockEntry(e *entry) {
	class := limitClass{e.Limit, e.OnDemand}
	if w.blocked[class] == nil {
		w.blocked[class] = &priorityQueue{compare: compareByPriority}
	}
	w.blocked[class].pushEntry(e)
}

// unblockNextEntry enqueues the first entry of each blocked queue of w, if it is below its limit. It is called whenever
// an execution of w releases a slot or stops waiting for one; each such event frees capacity for one entry.
func (l *Ledger) unblockNextEntry(w *workflow) {
	for _, blocked := range w.blocked {
		if e := blocked.peekEntry(); e != nil && !e.isAtWorkflowLimit() {
			e.removeFromQueue()
			l.enqueueIfReady(e)
		}
	}
}
