// Package kube holds helpers around the Kubernetes client: typed watch handlers, and the writes of Executions.
package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Handler receives the watch events of one kind, sequentially. Added and Changed may be nil.
type Handler[T client.Object] struct {
	Added, Deleted func(T)
	Changed        func(before, after T)
}

// IgnorePrevious adapts handle, which needs only the new state of an object, to Handler.Changed.
func IgnorePrevious[T client.Object](handle func(T)) func(before, after T) {
	return func(_, after T) { handle(after) }
}

// WatchCached registers handler for one kind in a started cache. It returns when handler has received the initial list.
func WatchCached[T client.Object](ctx context.Context, c cache.Cache, kind T, handler Handler[T]) error {
	registration, err := RegisterHandler(ctx, c, kind, handler)
	if err != nil {
		return err
	}
	select {
	case <-registration.HasSyncedChecker().Done():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for the %T cache to sync: %w", kind, ctx.Err())
	}
}

// RegisterHandler registers handler for one kind in a cache that need not have started. It does not wait for the initial list.
func RegisterHandler[T client.Object](ctx context.Context, c cache.Cache, kind T, handler Handler[T]) (toolscache.ResourceEventHandlerRegistration, error) {
	informer, err := c.GetInformer(ctx, kind)
	if err != nil {
		return nil, err
	}
	handleAdd := func(object any) {
		if handler.Added != nil {
			handler.Added(object.(T))
		}
	}
	return informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: handleAdd,
		UpdateFunc: func(before, after any) {
			// After a relist, an object that was deleted and recreated arrives as an update.
			if before.(T).GetUID() != after.(T).GetUID() {
				handler.Deleted(before.(T))
				handleAdd(after)
			} else if handler.Changed != nil {
				handler.Changed(before.(T), after.(T))
			}
		},
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			handler.Deleted(object.(T))
		},
	})
}

// WatchSelected registers handler in a dedicated cache, which holds only what options select and runs until ctx is done.
// It returns when handler has received the initial list.
func WatchSelected[T client.Object](ctx context.Context, mgr manager.Manager, options cache.Options, kind T, handler Handler[T]) error {
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	options.DefaultTransform = cache.TransformStripManagedFields()
	dedicated, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return err
	}
	// Start fails only on a cache that has been started before.
	go func() { _ = dedicated.Start(ctx) }()
	return WatchCached(ctx, dedicated, kind, handler)
}

// CountFunc is called with delta +1 when an Execution enters the selection of a watch, and -1 when it leaves.
type CountFunc func(exe metav1.Object, delta int32)

// CountExecutions watches the metadata of the Executions that options select, and calls count as they enter and leave.
func CountExecutions(ctx context.Context, mgr manager.Manager, options cache.Options, count CountFunc) error {
	return WatchSelected(ctx, mgr, options, NewExecutionMetadata(), Handler[*metav1.PartialObjectMetadata]{
		Added:   func(exe *metav1.PartialObjectMetadata) { count(exe, +1) },
		Deleted: func(exe *metav1.PartialObjectMetadata) { count(exe, -1) },
	})
}

// NewExecutionMetadata returns an empty object with which to read or watch Executions without their spec and status.
func NewExecutionMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "Execution"}}
}
