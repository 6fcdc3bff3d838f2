// Package retention decides which finished executions to prune and which Records are orphaned. It is pure: the caller
// applies watch events to a Namespace and passes the current time to each query. A Namespace retains the objects passed
// to it, and neither copies nor modifies them.
package retention

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
)

// metadataOverheadBytes estimates the per-object metadata that the API server stores and the informer caches strip.
const metadataOverheadBytes = 1 << 10

// Namespace holds the executions and Records of one namespace. It is not safe for concurrent use.
type Namespace struct {
	executions map[string]*api.Execution
	// finished indexes the finished executions by workflow and name.
	finished map[string]map[string]*finishedRun
	records  map[string]*trackedRecord
	// sharedRecordRefs counts the executions that reference each shared Record. activeRetries counts the unfinished
	// retries of each execution.
	sharedRecordRefs, activeRetries refCounts
	// blocked holds the workflows with a run that cannot be pruned because another execution depends on it.
	blocked sets.Set[string]
	bytes   int64
}

// finishedRun is a finished execution.
type finishedRun struct {
	*api.Execution
	completionTime time.Time
	bytes          int64
	// pruned is true from the delete request until its watch event arrives.
	pruned bool
}

type refCounts map[string]int

func (c refCounts) addCount(key string, n int) {
	if c[key] += n; c[key] == 0 {
		delete(c, key)
	}
}

// NewNamespace returns an empty Namespace.
func NewNamespace() *Namespace {
	return &Namespace{
		executions: map[string]*api.Execution{}, finished: map[string]map[string]*finishedRun{}, records: map[string]*trackedRecord{},
		sharedRecordRefs: refCounts{}, activeRetries: refCounts{}, blocked: sets.New[string](),
	}
}

// IsEmpty reports whether the namespace has no executions and no Records.
func (n *Namespace) IsEmpty() bool { return len(n.executions) == 0 && len(n.records) == 0 }

// Bytes returns the estimated size in etcd of all finished executions and Records.
func (n *Namespace) Bytes() int64 { return n.bytes }

// ListExecutions returns all executions, in unspecified order.
func (n *Namespace) ListExecutions() []*api.Execution {
	return slices.Collect(maps.Values(n.executions))
}

// PutExecution adds or updates exe. It returns the workflows that may have new runs to prune.
func (n *Namespace) PutExecution(exe *api.Execution) []string {
	if exe.DeletionTimestamp != nil {
		return n.RemoveExecution(exe.Name)
	}
	n.removeFromIndexes(exe.Name)
	n.executions[exe.Name] = exe
	n.updateRefCounts(exe, +1)
	if !exe.Status.IsFinished() {
		return nil
	}
	// Marshal cannot fail for an object that was decoded from JSON.
	stored, _ := json.Marshal(exe)
	completionTime := exe.CreationTimestamp.Time
	if exe.Status.CompletionTime != nil {
		completionTime = exe.Status.CompletionTime.Time
	}
	workflow, r := exe.Spec.WorkflowRef.Name, &finishedRun{Execution: exe, completionTime: completionTime, bytes: int64(len(stored)) + metadataOverheadBytes}
	if n.finished[workflow] == nil {
		n.finished[workflow] = map[string]*finishedRun{}
	}
	n.finished[workflow][exe.Name] = r
	n.bytes += r.bytes
	return append(n.drainBlockedWorkflows(), workflow)
}

// RemoveExecution removes the execution name. It returns the workflows that may have new runs to prune.
func (n *Namespace) RemoveExecution(name string) []string {
	n.removeFromIndexes(name)
	return n.drainBlockedWorkflows()
}

// MarkPruned marks exe as deleted before the watch event arrives, so that it is not deleted twice.
func (n *Namespace) MarkPruned(exe *api.Execution) {
	if r := n.finished[exe.Spec.WorkflowRef.Name][exe.Name]; r != nil && r.UID == exe.UID {
		r.pruned = true
	}
}

func (n *Namespace) removeFromIndexes(name string) {
	exe := n.executions[name]
	if exe == nil {
		return
	}
	delete(n.executions, name)
	n.updateRefCounts(exe, -1)
	workflow := exe.Spec.WorkflowRef.Name
	if r := n.finished[workflow][name]; r != nil {
		n.bytes -= r.bytes
		if delete(n.finished[workflow], name); len(n.finished[workflow]) == 0 {
			delete(n.finished, workflow)
		}
	}
}

func (n *Namespace) updateRefCounts(exe *api.Execution, sign int) {
	for _, name := range offload.ListSharedRecords(exe) {
		n.sharedRecordRefs.addCount(name, sign)
	}
	// A retry needs the original run for its results, and then to keep the workspace from being deleted.
	if exe.Spec.RetryOf != "" && !exe.Status.IsFinished() {
		n.activeRetries.addCount(exe.Spec.RetryOf, sign)
	}
}

func (n *Namespace) drainBlockedWorkflows() []string {
	workflows := n.blocked.UnsortedList()
	n.blocked.Clear()
	return workflows
}

// getCallChain returns exe and its callers, outermost last. It follows names, because a restore changes UIDs.
func (n *Namespace) getCallChain(exe *api.Execution) []*api.Execution {
	chain := []*api.Execution{exe}
	for exe.Spec.Caller != nil && len(chain) <= engine.MaxCallDepth {
		if exe = n.executions[exe.Spec.Caller.Name]; exe == nil {
			break
		}
		chain = append(chain, exe)
	}
	return chain
}

// hasUserChosenName reports whether exe has a fixed name, so that a tool such as GitOps might recreate it after
// deletion.
func hasUserChosenName(exe *api.Execution) bool {
	trigger := exe.Spec.Trigger
	return exe.GenerateName == "" && trigger != api.TriggerCron && trigger != api.TriggerWebhook && trigger != api.TriggerCall
}
