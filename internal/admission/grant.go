package admission

import "cmp"

// GrantSlots grants slots until no queued execution can use a free one. It selects namespaces round-robin.
func (l *Ledger) GrantSlots() {
	clear(l.provisional)
	for nsQueue := l.selectNextQueue(); nsQueue != nil; nsQueue = l.selectNextQueue() {
		e := nsQueue.ready.peekEntry()
		e.removeFromQueue()
		if e.isAtWorkflowLimit() {
			e.workflow.blockEntry(e)
			continue
		}
		e.updateAndRecount(func() { e.hasSlot = true })
		l.grantSequence++
		nsQueue.lastGrantSequence, e.GrantSequence = l.grantSequence, l.grantSequence
		l.recordChange(e)
	}
	l.notifyChangedBlockers()
}

// RestoreGrantOrder restores the round-robin order of namespaces from the stored GrantSequence of executions, finished
// ones included.
func (l *Ledger) RestoreGrantOrder(requests ...Request) {
	for i := range requests {
		if request := &requests[i]; request.GrantSequence > 0 {
			nsQueue := l.getOrCreateNamespace(request.Namespace).selectQueue(request.OnDemand)
			nsQueue.lastGrantSequence, l.grantSequence = max(nsQueue.lastGrantSequence, request.GrantSequence), max(l.grantSequence, request.GrantSequence)
		}
	}
}

// notifyChangedBlockers records a change for the executions whose message is stale because a different quota now blocks
// them.
func (l *Ledger) notifyChangedBlockers() {
	for nsQueue, previous := range l.previousBlockers {
		if current := l.findExhaustedBound(nsQueue); current != nil && previous != nil && current.Source != previous.Source {
			for _, e := range nsQueue.ready.entries {
				l.recordChange(e)
			}
		}
	}
	l.previousBlockers = nil
}

// enqueueIfReady adds e to its namespace's queue if it is waiting only for a slot.
func (l *Ledger) enqueueIfReady(e *entry) {
	if e.needsSlot && !e.hasSlot && e.Pinned && e.hasTurn() {
		e.getNamespaceQueue().ready.pushEntry(e)
		l.activeQueues[e.getNamespaceQueue()] = struct{}{}
	}
}

// selectNextQueue returns the least recently granted queue that has capacity, or nil.
func (l *Ledger) selectNextQueue() *namespaceQueue {
	var next *namespaceQueue
	for nsQueue := range l.activeQueues {
		switch {
		case nsQueue.ready.Len() == 0:
			delete(l.activeQueues, nsQueue)
		case (next == nil || nsQueue.isAheadOf(next)) && l.findExhaustedBound(nsQueue) == nil:
			next = nsQueue
		}
	}
	return next
}

func (a *namespaceQueue) isAheadOf(b *namespaceQueue) bool {
	if a.lastGrantSequence != b.lastGrantSequence {
		return a.lastGrantSequence < b.lastGrantSequence
	}
	return cmp.Or(a.ready.peekEntry().getPosition().Compare(b.ready.peekEntry().getPosition()), compareByCreation(a.ready.peekEntry(), b.ready.peekEntry())) < 0
}
