package admission

import api "sluice.dev/sluice/api/v1alpha1"

// namespace holds the executions of one namespace, and the limits on them.
type namespace struct {
	name      string
	rules     Rules
	counts    api.Counts
	pools     []*api.Counts
	workflows map[string]*workflow
	// deleted is set if the namespace was deleted but still has entries.
	deleted bool

	regular, onDemand namespaceQueue
}

// namespaceQueue holds the executions of a namespace that are ready for one kind of slot, regular or on-demand.
type namespaceQueue struct {
	namespace *namespace
	onDemand  bool
	ready     priorityQueue
	// lastGrantSequence is the sequence number of the most recent grant from this queue.
	lastGrantSequence int64
}

func (l *Ledger) getOrCreateNamespace(name string) *namespace {
	ns, ok := l.namespaces[name]
	if !ok {
		ns = &namespace{name: name, workflows: map[string]*workflow{}}
		ns.regular = namespaceQueue{namespace: ns, ready: priorityQueue{compare: compareByPriority}}
		ns.onDemand = namespaceQueue{namespace: ns, onDemand: true, ready: priorityQueue{compare: compareByPriority}}
		l.namespaces[name] = ns
		l.applyQuotas(ns)
	}
	return ns
}

// ForgetNamespace removes the state of the deleted namespace name, as soon as it has no executions.
func (l *Ledger) ForgetNamespace(name string) {
	ns, ok := l.namespaces[name]
	if !ok {
		return
	}
	if ns.deleted = true; len(ns.workflows) == 0 {
		delete(l.namespaces, name)
		delete(l.pools, Pool{Namespace: name})
	}
}

// applyQuotas resolves the rules of ns, and adds its counts to each pool that covers it.
func (l *Ledger) applyQuotas(ns *namespace) {
	ns.rules, ns.pools = l.quotas.ResolveRules(ns.name), nil
	for _, pool := range ns.rules.Pools {
		if l.pools[pool] == nil {
			l.pools[pool] = &api.Counts{}
		}
		addCounts(l.pools[pool], ns.counts)
		ns.pools = append(ns.pools, l.pools[pool])
	}
}

func addCounts(total *api.Counts, delta api.Counts) {
	total.Running += delta.Running
	total.OnDemand += delta.OnDemand
	total.Queued += delta.Queued
	total.Waiting += delta.Waiting
}

func (e *entry) getNamespaceQueue() *namespaceQueue { return e.namespace.selectQueue(e.OnDemand) }

func (ns *namespace) selectQueue(onDemand bool) *namespaceQueue {
	if onDemand {
		return &ns.onDemand
	}
	return &ns.regular
}

func (e *entry) computeState() api.AdmissionState {
	switch {
	case e.hasSlot:
		return api.AdmissionHolding
	case e.needsSlot || !e.hasTurn():
		return api.AdmissionQueued
	default:
		return api.AdmissionIdle
	}
}

// adjustCounts adds e to the counts of its workflow, namespace and pools if sign is +1, and subtracts it if sign is -1.
func (e *entry) adjustCounts(sign int32) {
	var change api.Counts
	switch state := e.computeState(); {
	case state == api.AdmissionQueued:
		change.Queued = sign
	case state == api.AdmissionIdle:
		change.Waiting = sign
	case e.OnDemand:
		change.OnDemand = sign
	default:
		change.Running = sign
	}
	e.workflow.slotCount += change.Running + change.OnDemand
	addCounts(&e.namespace.counts, change)
	for _, pool := range e.namespace.pools {
		addCounts(pool, change)
	}
}

// findExhaustedBound returns the first bound on nsQueue that has no free capacity, or nil.
func (l *Ledger) findExhaustedBound(nsQueue *namespaceQueue) *Bound {
	bounds := nsQueue.namespace.rules.Concurrent
	if nsQueue.onDemand {
		bounds = nsQueue.namespace.rules.OnDemand
	}
	for i := range bounds {
		counts := l.GetCounts(bounds[i].Pool)
		used := counts.Running
		if nsQueue.onDemand {
			used = counts.OnDemand
		}
		if used >= bounds[i].Max {
			return &bounds[i]
		}
	}
	return nil
}
