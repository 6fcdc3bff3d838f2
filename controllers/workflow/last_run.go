package workflow

import (
	"cmp"
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
)

// runUpdateDelay batches the runs of a busy Workflow into one status update.
const runUpdateDelay = 3 * time.Second

// runUpdate holds the latest runs of a Workflow that may not be in its status yet.
type runUpdate struct {
	last, success *api.RunSummary
	dueTime       time.Time
}

// selectNewerRun returns the later of two runs, and b if they are the same one.
func selectNewerRun(a, b *api.RunSummary) *api.RunSummary {
	if b == nil || a != nil && cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Sequence, b.Sequence)) > 0 {
		return a
	}
	return b
}

// lastRunTracker collects runUpdates from the watch events of Executions. So the reconciler never lists a Workflow's
// runs, and records a run even if it is pruned immediately.
type lastRunTracker struct {
	clock   clock.PassiveClock
	mu      sync.Mutex
	pending map[types.NamespacedName]runUpdate
}

func (t *lastRunTracker) newEventHandler() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, queue reconcileutil.Queue) { t.recordRun(e.Object, queue) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue reconcileutil.Queue) {
			t.recordRun(e.ObjectNew, queue)
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue reconcileutil.Queue) { t.recordRun(e.Object, queue) },
	}
}

func (t *lastRunTracker) recordRun(object client.Object, queue reconcileutil.Queue) {
	exe := object.(*api.Execution)
	status := &exe.Status
	if status.Phase == "" || status.Phase == api.Rejected || exe.Spec.IsPreview() {
		return
	}
	run := api.RunSummary{Execution: exe.Name, Phase: status.Phase, Time: exe.CreationTimestamp}
	if status.Admission != nil {
		run.Sequence = status.Admission.Sequence
	}
	var success *api.RunSummary
	if status.Phase == api.Succeeded && status.CompletionTime != nil {
		success = new(run)
		success.Time = metav1.Unix(status.CompletionTime.Unix(), 0)
	}
	key := types.NamespacedName{Namespace: exe.Namespace, Name: exe.Spec.WorkflowRef.Name}

	t.mu.Lock()
	defer t.mu.Unlock()
	update, isPending := t.pending[key]
	if !isPending {
		update.dueTime = t.clock.Now().Add(runUpdateDelay)
		queue.AddAfter(reconcile.Request{NamespacedName: key}, runUpdateDelay)
	}
	update.last, update.success = selectNewerRun(update.last, &run), selectNewerRun(update.success, success)
	t.pending[key] = update
}

// getDueUpdate returns the pending update of a Workflow if it is due, and otherwise adds its due time to deadline.
func (t *lastRunTracker) getDueUpdate(key types.NamespacedName, deadline *reconcileutil.RequeueDeadline) runUpdate {
	t.mu.Lock()
	defer t.mu.Unlock()
	update := t.pending[key]
	if update.dueTime.After(t.clock.Now()) {
		deadline.AddTime(update.dueTime)
		return runUpdate{}
	}
	return update
}

// acknowledgeUpdate removes the pending update if it equals stored. One that has changed since gets a new due time.
func (t *lastRunTracker) acknowledgeUpdate(key types.NamespacedName, stored runUpdate, deadline *reconcileutil.RequeueDeadline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch update := t.pending[key]; {
	case update == stored:
		delete(t.pending, key)
	case stored.last != nil:
		update.dueTime = t.clock.Now().Add(runUpdateDelay)
		t.pending[key] = update
		deadline.AddTime(update.dueTime)
	}
}

func (r *reconciler) applyRunUpdate(ctx context.Context, workflow *api.Workflow, update runUpdate) error {
	status := &workflow.Status
	status.LastRun, status.LastSuccess = selectNewerRun(status.LastRun, update.last).DeepCopy(), selectNewerRun(status.LastSuccess, update.success).DeepCopy()
	if status.LastRun == nil || status.LastRun.Phase.IsTerminal() {
		return nil
	}
	exe, err := reconcileutil.ReadExecution(ctx, r.client, types.NamespacedName{Namespace: workflow.Namespace, Name: status.LastRun.Execution})
	if exe == nil && err == nil {
		// Deleting an Execution cancels it, but no status records that.
		log.FromContext(ctx).V(1).Info("Marking the deleted last run as Cancelled", "execution", status.LastRun.Execution)
		status.LastRun.Phase = api.Cancelled
	}
	return err
}
