package dedup

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
)

const (
	// minAgeBeforePrune is the minimum age of an Execution that is pruned, so that every gateway has observed it, even
	// after a watch failure. It also limits the rate of the flushes that pruning triggers.
	minAgeBeforePrune = 30 * time.Second
	// flushInterval is the maximum delay before the ID of a new Execution is written to a Record.
	flushInterval = 2 * time.Minute
	// flushDelayAfterDeletion batches the IDs of Executions that a user deletes together.
	flushDelayAfterDeletion = 200 * time.Millisecond
)

// IDStore persists delivery IDs in Records, and deletes expired ones. It runs in the leader manager.
type IDStore struct {
	mgr   manager.Manager
	pages pageCache
	// flushMu serializes flushes, because each one replaces the partially filled page of the previous one.
	flushMu sync.Mutex

	mu      sync.Mutex
	pending map[workflowKey]creationTimes
}

// SetupIDStore creates an IDStore and registers its controller with mgr.
func SetupIDStore(mgr manager.Manager) (*IDStore, error) {
	k := &IDStore{mgr: mgr, pending: map[workflowKey]creationTimes{}}
	return k, builder.ControllerManagedBy(mgr).Named("delivery").WatchesRawSource(source.Func(k.startWatches)).Complete(reconcile.Func(k.reconcileWorkflow))
}

// PrepareDeletion persists the delivery ID of exe, so that the delivery is still deduplicated after exe is deleted. The caller
// may delete exe if wait is zero and err is nil; otherwise it must retry after wait. It accepts any Execution, and most
// calls make no API request.
func (k *IDStore) PrepareDeletion(ctx context.Context, exe *api.Execution) (wait time.Duration, err error) {
	if _, ok := getDeliveryID(exe); !ok {
		return 0, nil
	}
	if wait := time.Until(exe.CreationTimestamp.Add(minAgeBeforePrune)); wait > 0 {
		return wait, nil
	}
	if !k.enqueueID(exe) {
		return 0, nil
	}
	return 0, k.flushPendingIDs(ctx, getWorkflowKey(exe))
}

func getWorkflowKey(exe *api.Execution) workflowKey {
	return workflowKey{Namespace: exe.Namespace, Name: exe.Spec.WorkflowRef.Name}
}

func (k *IDStore) startWatches(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	err := k.pages.watchRecords(ctx, k.mgr, func(key workflowKey) { queue.AddAfter(reconcile.Request{NamespacedName: key}, flushInterval) })
	if err != nil {
		return err
	}
	flushAfter := func(delay time.Duration) func(*api.Execution) {
		return func(exe *api.Execution) {
			if k.enqueueID(exe) {
				queue.AddAfter(reconcile.Request{NamespacedName: getWorkflowKey(exe)}, delay)
			}
		}
	}
	return kube.WatchCached(ctx, k.mgr.GetCache(), &api.Execution{}, kube.Handler[*api.Execution]{
		Added: flushAfter(flushInterval), Deleted: flushAfter(flushDelayAfterDeletion),
	})
}

// enqueueID adds the delivery ID of exe to the pending batch. It returns false if the ID does not need to be stored.
func (k *IDStore) enqueueID(exe *api.Execution) bool {
	id, ok := getDeliveryID(exe)
	key, created := getWorkflowKey(exe), exe.CreationTimestamp.Unix()
	if !ok || exe.Spec.Trigger != api.TriggerWebhook || time.Now().After(computeExpiry(created)) || k.pages.getCreationTime(key, id) >= created {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.pending[key] == nil {
		k.pending[key] = creationTimes{}
	}
	k.pending[key][id] = created
	return true
}

func (k *IDStore) reconcileWorkflow(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	if err := k.flushPendingIDs(ctx, key); err != nil {
		return reconcile.Result{}, err
	}
	expired, next := findExpiredPages(k.pages.getPages(key), time.Now())
	if err := k.deletePages(ctx, key, expired); err != nil || next.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(next), time.Second)}, nil
}

// flushPendingIDs writes the pending IDs of the workflow key to Records.
func (k *IDStore) flushPendingIDs(ctx context.Context, key workflowKey) error {
	k.flushMu.Lock()
	defer k.flushMu.Unlock()
	k.mu.Lock()
	batch := maps.Clone(k.pending[key])
	k.mu.Unlock()

	err := k.writeBatch(ctx, key, batch)
	// The IDs of a terminating or deleted namespace are dropped.
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("storing the delivery IDs of %s: %w", key, err)
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.pending[key], func(id ID, created int64) bool { return batch[id] == created })
	if len(k.pending[key]) == 0 {
		delete(k.pending, key)
	}
	return nil
}

// writeBatch creates the new pages before it deletes the replaced ones, so that every ID is stored at all times.
func (k *IDStore) writeBatch(ctx context.Context, key workflowKey, batch creationTimes) error {
	written, replaced := appendToPages(key.Name, k.pages.getPages(key), batch, time.Now())
	for _, p := range written {
		record, err := p.encodeRecord(key.Namespace)
		if err != nil {
			return err
		}
		if err := k.mgr.GetClient().Create(ctx, record); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		p.recordName = record.Name
		k.pages.putPage(key, p)
		replaced = excludePage(replaced, p)
	}
	return k.deletePages(ctx, key, replaced)
}

func (k *IDStore) deletePages(ctx context.Context, key workflowKey, pages []*page) error {
	for _, p := range pages {
		record := &api.Record{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: p.recordName}}
		if err := k.mgr.GetClient().Delete(ctx, record); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Record %s: %w", p.recordName, err)
		}
		k.pages.removePage(key, p)
	}
	return nil
}
