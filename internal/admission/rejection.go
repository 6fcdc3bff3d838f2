package admission

import (
	"fmt"
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
)

// rejection is the reason and message of a rejected execution.
type rejection struct {
	reason  api.Reason
	message string
}

func (l *Ledger) rejectEntry(e *entry, cause *rejection) {
	l.removeEntry(e.UID)
	e.rejection, e.hasSlot = cause, false
	l.entries[e.UID] = e
}

// FindTickBlocker returns the name of the oldest unfinished execution that blocks a workflow's tick at scheduledTime,
// or "" if none does.
func (l *Ledger) FindTickBlocker(namespace, workflow string, scheduledTime time.Time) string {
	if ns := l.namespaces[namespace]; ns != nil && ns.workflows[workflow] != nil {
		if e := ns.workflows[workflow].findTickBlocker(scheduledTime.Unix(), nil); e != nil {
			return e.Name
		}
	}
	return ""
}

// findTickBlocker ignores the runs of ticks with the same scheduledTime, so that triggers that fire together all start.
func (w *workflow) findTickBlocker(scheduledTime int64, except *entry) (oldest *entry) {
	for e := range w.active {
		sameInstant := scheduledTime != 0 && e.ScheduledTime == scheduledTime
		if e != except && !sameInstant && (oldest == nil || compareByCreation(e, oldest) < 0) {
			oldest = e
		}
	}
	return oldest
}

// checkDuplicate rejects a Manual, Preview or Cron run that conflicts with an active run of its workflow.
func (l *Ledger) checkDuplicate(e *entry) *rejection {
	var conflict *entry
	switch e.Trigger {
	case api.TriggerCron:
		conflict = e.workflow.findTickBlocker(e.ScheduledTime, e)
	case api.TriggerManual, api.TriggerPreview:
		if i := slices.IndexFunc(e.workflow.interactive, e.hasConflictWith); i >= 0 {
			conflict = e.workflow.interactive[i]
		}
	}
	if conflict == nil {
		return nil
	}
	return &rejection{api.ReasonAlreadyActive,
		fmt.Sprintf("The %s run %q of this workflow is still active: wait for it to finish, or cancel it", conflict.Trigger, conflict.Name)}
}

func (e *entry) hasConflictWith(other *entry) bool {
	return other != e && (other.Trigger == e.Trigger || e.Pinned && other.Pinned && (e.SideEffects || other.SideEffects))
}

// checkDeadlock rejects a called run if the head of its series waits for it, transitively through calls and other
// series.
func (l *Ledger) checkDeadlock(e *entry) *rejection {
	if e.Caller == nil || e.hasTurn() {
		return nil
	}
	seen, seenSeries := map[*entry]bool{}, map[*series]bool{}
	var dependsOnEntry func(*entry) bool
	seriesDependsOnEntry := func(s *series) bool {
		if seenSeries[s] {
			return false
		}
		seenSeries[s] = true
		// A run with callees is the actual head, even if a stale cache still queues it behind a finished run.
		return dependsOnEntry(s.head) || slices.ContainsFunc(s.waiting.entries, func(other *entry) bool {
			return slices.ContainsFunc(l.callees[other.UID], dependsOnEntry)
		})
	}
	dependsOnEntry = func(other *entry) bool {
		if other == e || seen[other] {
			return other == e
		}
		seen[other] = true
		return !other.hasTurn() && seriesDependsOnEntry(other.series) || slices.ContainsFunc(l.callees[other.UID], dependsOnEntry)
	}
	if !seriesDependsOnEntry(e.series) {
		return nil
	}
	return &rejection{api.ReasonDeadlock, fmt.Sprintf(
		"This run would wait for its turn behind %q, which waits for this run: call a workflow that is not serial, or use another concurrency key",
		e.series.head.Name)}
}

// checkQueueLimit rejects a new execution that would exceed maxQueued. Webhook runs are exempt: the gateway checks the
// limit before it acknowledges a delivery, and a later rejection would lose the delivery.
func (l *Ledger) checkQueueLimit(e *entry) *rejection {
	if e.computeState() != api.AdmissionQueued || e.Trigger == api.TriggerWebhook {
		return nil
	}
	for _, bound := range e.namespace.rules.Queued {
		if counts := l.pools[bound.Pool]; counts.Queued+counts.Waiting > bound.Max {
			return &rejection{api.ReasonQueueFull,
				fmt.Sprintf("The queue is full: %s lets %d executions wait; try again later, or raise maxQueued", bound.Source, bound.Max)}
		}
	}
	return nil
}
