package admission

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Forecast predicts the grant order of the queue, assuming that no execution is added, that executions finish in start
// order, and that paused ones finish last.
type Forecast struct {
	// Queue lists every queued execution in predicted grant order.
	Queue []ForecastEntry
	// Counts is the current usage of each pool.
	Counts map[Pool]api.Counts
}

// ForecastEntry is a queued execution in a Forecast.
type ForecastEntry struct {
	UID types.UID
	// Reason and Message describe the current blocker. They are empty if the given quotas and executions do not explain
	// it.
	Reason  api.Reason
	Message string
	// Blocked is true if the execution cannot start until a quota is raised from 0 or its Workflow is created.
	Blocked bool
}

// NewForecast simulates the stored executions in a ledger. Requests that hold a slot must be in grant order. The
// finished executions only determine which namespace gets the next slot.
func NewForecast(quotas *Quotas, requests, finished []Request) Forecast {
	r := queueSimulator{Ledger: NewLedger(quotas), waiting: map[types.NamespacedName]ForecastEntry{}}
	r.RestoreGrantOrder(finished...)
	r.RestoreRequests(slices.Clone(requests)...)
	r.DrainChanges()
	forecast := Forecast{Counts: map[Pool]api.Counts{}}
	for pool, counts := range r.pools {
		forecast.Counts[pool] = *counts
	}
	var paused []types.UID
	for i := range requests {
		switch e := r.entries[requests[i].UID]; e.computeState() {
		case api.AdmissionHolding:
			r.running = append(r.running, e.UID)
		case api.AdmissionIdle:
			paused = append(paused, e.UID)
		default:
			r.waiting[e.NamespacedName] = r.newForecastEntry(e)
		}
	}

	r.drainQueue(false)
	r.running = paused
	r.drainQueue(false)
	// Order the remaining, blocked executions as they would start once unblocked.
	r.SetQuotas(NewQuotas(Defaults{NamespaceConcurrent: 1, NamespaceOnDemand: 1, ClusterConcurrent: 1, ClusterOnDemand: 1}, nil, nil, nil))
	r.drainQueue(true)
	for _, e := range slices.SortedFunc(maps.Values(r.entries), compareByPriority) {
		r.recordGrant(e.NamespacedName, true)
	}
	forecast.Queue = r.granted
	return forecast
}

// queueSimulator is a ledger in which executions finish on demand.
type queueSimulator struct {
	*Ledger
	waiting map[types.NamespacedName]ForecastEntry
	running []types.UID
	granted []ForecastEntry
}

func (r *queueSimulator) newForecastEntry(e *entry) ForecastEntry {
	prediction := ForecastEntry{UID: e.UID}
	if e.Pinned && (!e.hasTurn() || e.isAtWorkflowLimit() || r.findExhaustedBound(e.getNamespaceQueue()) != nil) {
		prediction.Reason, prediction.Message = r.describeBlocker(e)
	}
	return prediction
}

// drainQueue finishes the running executions one by one, including those granted a slot meanwhile, until none is
// running.
func (r *queueSimulator) drainQueue(blocked bool) {
	for r.GrantSlots(); ; r.running = r.running[1:] {
		for _, change := range r.DrainChanges() {
			if !change.HasSlot {
				continue
			}
			if uid, ok := r.recordGrant(change.NamespacedName, blocked); ok {
				r.running = append(r.running, uid)
			}
		}
		if len(r.running) == 0 {
			return
		}
		r.RemoveExecution(r.running[0])
	}
}

func (r *queueSimulator) recordGrant(name types.NamespacedName, blocked bool) (types.UID, bool) {
	prediction, ok := r.waiting[name]
	if ok {
		delete(r.waiting, name)
		prediction.Blocked = blocked
		r.granted = append(r.granted, prediction)
	}
	return prediction.UID, ok
}
