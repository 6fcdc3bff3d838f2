package retention

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// Defaults for the unset fields of a Workflow's spec.history.
const (
	DefaultLimit = 100
	DefaultTTL   = 30 * api.Day
)

// MinRetention is the minimum retention of a finished execution, so that a waiting client can read its result.
const MinRetention = 10 * time.Second

// Cause is the reason for pruning an execution.
type Cause string

// The limit that a pruned execution exceeded.
const (
	CauseLimit  Cause = "Limit"
	CauseTTL    Cause = "TTL"
	CauseBudget Cause = "Budget"
)

// ExpiredExecution is an execution to delete.
type ExpiredExecution struct {
	*api.Execution
	Cause Cause
}

// PruneResult lists the executions to delete now.
type PruneResult struct {
	Due []ExpiredExecution
	// RequeueTime is the time at which the next execution expires, or zero.
	RequeueTime time.Time
}

// FindNewestExecution returns a workflow's last finished execution that has a pinned spec, or nil.
func (n *Namespace) FindNewestExecution(workflow string) *api.Execution {
	newest := &finishedRun{}
	for _, r := range n.finished[workflow] {
		if r.Status.WorkflowRecord != "" && r.completionTime.After(newest.completionTime) {
			newest = r
		}
	}
	return newest.Execution
}

// SelectExpired returns the executions of workflow that exceed policy, which may be nil, or their own spec.ttl.
func (n *Namespace) SelectExpired(workflow string, policy *api.History, now time.Time) PruneResult {
	policy = cmp.Or(policy, &api.History{})
	limit, ttl := *cmp.Or(policy.Limit, new(int32(DefaultLimit))), policy.TTL.ParseOrDefault(DefaultTTL)
	p := n.newPruner(now)
	for _, r := range n.finished[workflow] {
		if hasUserChosenName(r.Execution) && r.Spec.TTL != "" && !r.pruned {
			p.scheduleDeletion(r, CauseTTL, r.completionTime.Add(r.Spec.TTL.ParseOrDefault(0)))
		}
	}
	runs, last := n.listPrunableRuns(workflow)
	kept := map[runClass]int32{}
	for _, r := range runs {
		if kept[classifyRun(r)]++; kept[classifyRun(r)] > limit && !last.Has(r) {
			p.scheduleDeletion(r, CauseLimit, r.completionTime)
		} else {
			p.scheduleDeletion(r, CauseTTL, r.completionTime.Add(r.Spec.TTL.ParseOrDefault(ttl)))
		}
	}
	return p.PruneResult
}

// SelectOverBudget selects executions to delete until the prunable ones total at most budget bytes. It selects Rejected runs first,
// and then the oldest runs of the largest workflow, so that a busy workflow does not evict the history of the others.
func (n *Namespace) SelectOverBudget(budget int64, now time.Time) PruneResult {
	if n.bytes <= budget {
		return PruneResult{}
	}
	type candidate struct {
		*finishedRun
		size int64
		// cumulativeSize is the total size of the workflow's non-Rejected runs, from the newest to this one.
		cumulativeSize int64
	}
	var candidates []candidate
	var total int64
	sizes := n.computeRecordSizes()
	for workflow := range n.finished {
		var cumulativeSize int64
		runs, last := n.listPrunableRuns(workflow)
		for _, r := range runs {
			size := sizes.consumeRunSize(r)
			if total += size; classifyRun(r) != classRejected {
				cumulativeSize += size
			}
			if !last.Has(r) {
				candidates = append(candidates, candidate{r, size, cumulativeSize})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(classifyRun(b.finishedRun), classifyRun(a.finishedRun)), cmp.Compare(b.cumulativeSize, a.cumulativeSize), compareNewestFirst(b.finishedRun, a.finishedRun))
	})
	p := n.newPruner(now)
	// A run whose deletion is deferred counts as deleted. Otherwise a burst of Rejected runs would evict regular runs
	// during its minimum retention.
	for i := 0; i < len(candidates) && total > budget; i++ {
		total -= candidates[i].size
		p.scheduleDeletion(candidates[i].finishedRun, CauseBudget, candidates[i].completionTime)
	}
	return p.PruneResult
}

// runClass orders runs by pruning priority; higher values are pruned first.
type runClass int

const (
	classRegular runClass = iota
	classPreview
	classRejected
)

func classifyRun(r *finishedRun) runClass {
	switch {
	case r.Status.Phase == api.Rejected:
		return classRejected
	case r.Spec.IsPreview():
		return classPreview
	default:
		return classRegular
	}
}

func compareNewestFirst(a, b *finishedRun) int {
	return cmp.Or(b.completionTime.Compare(a.completionTime), cmp.Compare(b.Name, a.Name))
}

// listPrunableRuns returns the runs of workflow that may be pruned, newest first, and its last success and failure.
func (n *Namespace) listPrunableRuns(workflow string) (runs []*finishedRun, last sets.Set[*finishedRun]) {
	keepsChildren := func(caller *api.Execution) bool { return !caller.Status.IsFinished() || hasUserChosenName(caller) }
	for _, r := range n.finished[workflow] {
		switch {
		case r.pruned || hasUserChosenName(r.Execution):
		case r.Spec.Caller != nil && slices.ContainsFunc(n.getCallChain(r.Execution), keepsChildren):
			n.blocked.Insert(workflow)
		default:
			runs = append(runs, r)
		}
	}
	slices.SortFunc(runs, compareNewestFirst)
	last = sets.New[*finishedRun]()
	for _, phase := range []api.Phase{api.Succeeded, api.Failed} {
		if i := slices.IndexFunc(runs, func(r *finishedRun) bool { return r.Status.Phase == phase && classifyRun(r) == classRegular }); i >= 0 {
			last.Insert(runs[i])
		}
	}
	return runs, last
}

// pruner accumulates the executions to delete.
type pruner struct {
	PruneResult
	now time.Time
	// protected holds the executions that are being retried, and their callers, whose deletion would cascade to them.
	protected sets.Set[string]
	blocked   sets.Set[string]
}

func (n *Namespace) newPruner(now time.Time) *pruner {
	p := &pruner{now: now, protected: sets.New[string](), blocked: n.blocked}
	for name := range n.activeRetries {
		if earlier := n.executions[name]; earlier != nil {
			for _, exe := range n.getCallChain(earlier) {
				p.protected.Insert(exe.Name)
			}
		}
	}
	return p
}

// scheduleDeletion schedules the deletion of r for deleteTime, or for the earliest allowed time after it.
func (p *pruner) scheduleDeletion(r *finishedRun, cause Cause, deleteTime time.Time) {
	// A restored run has a creationTimestamp later than its completionTime.
	deleteTime = slices.MaxFunc([]time.Time{deleteTime, r.completionTime.Add(MinRetention), r.CreationTimestamp.Add(MinRetention)}, time.Time.Compare)
	switch {
	case p.protected.Has(r.Name):
		p.blocked.Insert(r.Spec.WorkflowRef.Name)
	case deleteTime.After(p.now):
		p.RequeueTime = requeue.PickEarlierTime(p.RequeueTime, deleteTime)
	default:
		p.Due = append(p.Due, ExpiredExecution{r.Execution, cause})
	}
}
