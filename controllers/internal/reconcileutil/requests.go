package reconcileutil

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// maxParallelRequests is the concurrency of RunInParallel. With fewer, pruning falls behind the execution workers.
const maxParallelRequests = 8

// IgnoreStaleWrite returns nil for a Conflict or NotFound error: the object has changed, so a watch event follows.
func IgnoreStaleWrite(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// ReadExecution returns nil for an Execution that does not exist or is being deleted.
func ReadExecution(ctx context.Context, reader client.Reader, key client.ObjectKey) (*api.Execution, error) {
	exe := &api.Execution{}
	switch err := reader.Get(ctx, key, exe); {
	case apierrors.IsNotFound(err) || exe.DeletionTimestamp != nil:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Execution %s: %w", key, err)
	}
	return exe, nil
}

// DeleteByUID deletes object with a UID precondition, which protects a newer object of the same name.
func DeleteByUID(ctx context.Context, writer client.Writer, object client.Object) (deleted bool, err error) {
	err = writer.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return err == nil, IgnoreStaleWrite(err)
}

// RunInParallel calls process for every item, even if some calls fail, and returns the first error.
func RunInParallel[T any](ctx context.Context, items []T, process func(T) error) error {
	errs := make([]error, len(items))
	workqueue.ParallelizeUntil(ctx, maxParallelRequests, len(items), func(i int) { errs[i] = process(items[i]) })
	return cmp.Or(append(errs, ctx.Err())...)
}
