package admission

import (
	"cmp"
	"container/heap"
)

// priorityQueue is a heap of entries. An entry is in at most one queue, and stores that queue and its heap index.
type priorityQueue struct {
	entries []*entry
	compare func(a, b *entry) int
}

// compareByPriority orders the executions that wait for a slot.
func compareByPriority(a, b *entry) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.getPosition().Compare(b.getPosition()), compareByCreation(a, b))
}

// compareByCreation orders the executions of a series.
func compareByCreation(a, b *entry) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.UID, b.UID))
}

func (q *priorityQueue) pushEntry(e *entry) { heap.Push(q, e) }

func (q *priorityQueue) peekEntry() *entry {
	if len(q.entries) == 0 {
		return nil
	}
	return q.entries[0]
}

// removeFromQueue removes e from its current queue, if any.
func (e *entry) removeFromQueue() {
	if e.queue != nil {
		heap.Remove(e.queue, e.index)
	}
}

func (q *priorityQueue) Len() int           { return len(q.entries) }
func (q *priorityQueue) Less(i, j int) bool { return q.compare(q.entries[i], q.entries[j]) < 0 }

func (q *priorityQueue) Swap(i, j int) {
	q.entries[i], q.entries[j] = q.entries[j], q.entries[i]
	q.entries[i].index, q.entries[j].index = i, j
}

func (q *priorityQueue) Push(item any) {
	e := item.(*entry)
	e.queue, e.index = q, len(q.entries)
	q.entries = append(q.entries, e)
}

func (q *priorityQueue) Pop() any {
	last := len(q.entries) - 1
	e := q.entries[last]
	q.entries[last], q.entries, e.queue = nil, q.entries[:last], nil
	return e
}
