package client

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// outageTimeout is how long watchObject retries while the API server is unavailable.
	outageTimeout = 2 * time.Minute
	retryInterval = 500 * time.Millisecond
)

type object[T any] interface {
	*T
	client.Object
}

// watchObject calls visit with the current state of the object at key and after each change, until visit returns true
// or an error. It returns a NotFoundError if the object is deleted or replaced.
func watchObject[T any, P object[T]](ctx context.Context, c client.WithWatch, key client.ObjectKey, list client.ObjectList, visit func(P) (bool, error)) error {
	// The first state comes from a get request, so that a caller that needs no more requires no watch permission.
	initial := P(new(T))
	if err := c.Get(ctx, key, initial); err != nil {
		return err
	}
	// visit may send requests too, and no later event is guaranteed to repeat a call that failed.
	visitWithRetry := func(current P) (done bool, err error) {
		backoff := wait.Backoff{Duration: retryInterval, Steps: int(outageTimeout / retryInterval)}
		_ = retry.OnError(backoff, func(err error) bool { return ctx.Err() == nil && isTransient(err) }, func() error {
			done, err = visit(current)
			return err
		})
		return done, err
	}
	if done, err := visitWithRetry(initial); done || err != nil {
		return err
	}

	watchCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deletedErr := newNotFoundError("%s was deleted", key.Name)
	listWatch := newListWatch(c, list, key.Namespace, fields.OneTermEqualSelector(metav1.ObjectNameField, key.Name), cancelOnPermanentError(cancel))
	// UntilWithSync would wait for the informer to exit, which can delay Ctrl-C by a whole backoff period.
	store, informer, watcher, _ := watchtools.NewIndexerInformerWatcher(listWatch, initial)
	defer watcher.Stop()
	if !cache.WaitFor(watchCtx, "", informer.HasSyncedChecker()) {
		return context.Cause(watchCtx)
	}
	if len(store.ListKeys()) == 0 {
		return deletedErr
	}
	_, err := watchtools.UntilWithoutRetry(watchCtx, watcher, func(event watch.Event) (bool, error) {
		if current := event.Object.(P); event.Type != watch.Deleted && current.GetUID() == initial.GetUID() {
			return visitWithRetry(current)
		}
		return false, deletedErr
	})
	if err != nil {
		return cmp.Or(context.Cause(watchCtx), err)
	}
	return nil
}

// cancelOnPermanentError returns a callback for newListWatch that stops an informer, which would retry indefinitely. It
// cancels if a request is denied, or if requests have been failing for outageTimeout.
func cancelOnPermanentError(cancel context.CancelCauseFunc) func(error) {
	var outageStart atomic.Pointer[time.Time]
	return func(err error) {
		if err == nil {
			outageStart.Store(nil)
			return
		}
		outageStart.CompareAndSwap(nil, new(time.Now()))
		start := outageStart.Load()
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) || start != nil && time.Since(*start) > outageTimeout {
			cancel(err)
		}
	}
}

// newListWatch adapts c for an informer. selector may be nil. onResult receives the error, or nil, of each request.
func newListWatch(c client.WithWatch, emptyList client.ObjectList, namespace string, selector fields.Selector, onResult func(error)) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// The informer's own resourceVersion allows a stale list, in which a new object would appear to be deleted.
			list := emptyList.DeepCopyObject().(client.ObjectList)
			err := c.List(ctx, list, &client.ListOptions{Namespace: namespace, FieldSelector: selector, Limit: options.Limit, Continue: options.Continue})
			onResult(err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := c.Watch(ctx, emptyList, &client.ListOptions{Namespace: namespace, FieldSelector: selector, Raw: &options})
			onResult(err)
			return watcher, err
		},
	}
}

func isTransient(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}
