package coordinator

import (
	"context"
	"errors"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
)

// EventBatch holds the watch events since the previous batch. Its objects belong to the cache and are read-only.
type EventBatch struct {
	Created, Deleted []*api.Execution
	Workflows        sets.Set[types.NamespacedName]
	// Namespaces holds the namespaces whose quotas or labels have changed.
	Namespaces        sets.Set[string]
	DeletedNamespaces []string
}

// NewEventBatch returns an empty EventBatch.
func NewEventBatch() EventBatch {
	return EventBatch{Workflows: sets.New[types.NamespacedName](), Namespaces: sets.New[string]()}
}

// AddExecutionUpdate adds an update event if it deletes the Execution, or restores its status from a backup. It reports
// whether it added the event.
func (b *EventBatch) AddExecutionUpdate(before, after *api.Execution) bool {
	switch {
	case before.DeletionTimestamp == nil && after.DeletionTimestamp != nil:
		b.Deleted = append(b.Deleted, after)
	case NeedsStatusRestore(before) && !NeedsStatusRestore(after), before.Status.Reason == api.ReasonStatusNotRestored && !after.Status.IsFinished():
		b.Created = append(b.Created, after)
	default:
		return false
	}
	return true
}

// eventBuffer accumulates the next EventBatch.
type eventBuffer struct {
	mu    sync.Mutex
	batch EventBatch
	ready chan struct{}
}

func (b *eventBuffer) addEvent(add func(*EventBatch)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	add(&b.batch)
	b.signalReady()
}

func (b *eventBuffer) addExecutionUpdate(before, after *api.Execution) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.batch.AddExecutionUpdate(before, after) {
		b.signalReady()
	}
}

func (b *eventBuffer) signalReady() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

func (b *eventBuffer) takeBatch() EventBatch {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.batch
	b.batch = NewEventBatch()
	return taken
}

// NewNamespaceMetadata returns an empty metadata-only Namespace, the type with which namespaces are watched.
func NewNamespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "Namespace"}}
}

// registerHandlers returns after the buffer has received an event for every existing object.
func (b *eventBuffer) registerHandlers(ctx context.Context, informers cache.Cache) error {
	addCreated := func(exe *api.Execution) {
		b.addEvent(func(batch *EventBatch) { batch.Created = append(batch.Created, exe) })
	}
	addDeleted := func(exe *api.Execution) {
		b.addEvent(func(batch *EventBatch) { batch.Deleted = append(batch.Deleted, exe) })
	}
	handleWorkflow := func(workflow *api.Workflow) {
		b.addEvent(func(batch *EventBatch) { batch.Workflows.Insert(client.ObjectKeyFromObject(workflow)) })
	}
	addNamespace := func(namespace string) { b.addEvent(func(batch *EventBatch) { batch.Namespaces.Insert(namespace) }) }
	handleQuota := func(quota *api.ExecutionQuota) { addNamespace(quota.Namespace) }
	// Every batch reads the cluster quotas, so an empty batch is enough.
	handleClusterQuota := func(*api.ClusterExecutionQuota) { b.addEvent(func(*EventBatch) {}) }

	return errors.Join(
		kube.WatchCached(ctx, informers, &api.Execution{}, kube.Handler[*api.Execution]{Added: addCreated, Deleted: addDeleted, Changed: b.addExecutionUpdate}),
		kube.WatchCached(ctx, informers, &api.Workflow{}, newSpecChangeHandler(handleWorkflow)),
		kube.WatchCached(ctx, informers, &api.ExecutionQuota{}, newSpecChangeHandler(handleQuota)),
		kube.WatchCached(ctx, informers, &api.ClusterExecutionQuota{}, newSpecChangeHandler(handleClusterQuota)),
		kube.WatchCached(ctx, informers, NewNamespaceMetadata(), kube.Handler[*metav1.PartialObjectMetadata]{
			Changed: func(before, after *metav1.PartialObjectMetadata) {
				if !maps.Equal(before.Labels, after.Labels) {
					addNamespace(after.Name)
				}
			},
			Deleted: func(namespace *metav1.PartialObjectMetadata) {
				b.addEvent(func(batch *EventBatch) { batch.DeletedNamespaces = append(batch.DeletedNamespaces, namespace.Name) })
			},
		}),
	)
}

func newSpecChangeHandler[T client.Object](handle func(T)) kube.Handler[T] {
	return kube.Handler[T]{Added: handle, Deleted: handle, Changed: func(before, after T) {
		if before.GetGeneration() != after.GetGeneration() {
			handle(after)
		}
	}}
}
