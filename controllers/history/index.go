package history

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/retention"
)

// batchDelay batches the runs of a busy Workflow into one reconcile.
const batchDelay = 2 * time.Second

// Index holds the Executions and Record metadata of every namespace, on the leader. It shares the cache's objects.
type Index struct {
	// synced is closed when the index holds the initial lists of both watches.
	synced chan struct{}

	mu         sync.Mutex
	namespaces map[string]*retention.Namespace
}

// withNamespace calls visit with the index locked, so visit must send no API request.
func (x *Index) withNamespace(namespace string, visit func(*retention.Namespace)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.namespaces[namespace] == nil {
		x.namespaces[namespace] = retention.NewNamespace()
	}
	if visit(x.namespaces[namespace]); x.namespaces[namespace].IsEmpty() {
		delete(x.namespaces, namespace)
	}
}

// VisitNamespaces calls visit for every namespace, with the index locked.
func (x *Index) VisitNamespaces(visit func(name string, namespace *retention.Namespace)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for name, namespace := range x.namespaces {
		visit(name, namespace)
	}
}

// startWatches keeps the index current, and enqueues each Workflow and namespace that changes.
func (x *Index) startWatches(ctx context.Context, mgr manager.Manager, queue reconcileutil.Queue, onRecordDeleted func(name string)) error {
	enqueueRequests := func(namespace string, workflows ...string) {
		for _, workflow := range append(workflows, wholeNamespace) {
			queue.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: workflow}}, batchDelay)
		}
	}
	putExecution := func(exe *api.Execution) {
		x.withNamespace(exe.Namespace, func(n *retention.Namespace) {
			if workflows := n.PutExecution(exe); len(workflows) > 0 {
				enqueueRequests(exe.Namespace, workflows...)
			}
		})
	}
	putRecord := func(record *metav1.PartialObjectMetadata) {
		x.withNamespace(record.Namespace, func(n *retention.Namespace) { n.PutRecord(convertRecord(record)) })
		enqueueRequests(record.Namespace)
	}
	documentSelector, err := labels.Parse("!" + api.LabelDeliveries)
	if err != nil {
		return err
	}
	err = errors.Join(
		kube.WatchCached(ctx, mgr.GetCache(), &api.Execution{}, kube.Handler[*api.Execution]{
			Added: putExecution, Changed: kube.IgnorePrevious(putExecution),
			Deleted: func(exe *api.Execution) {
				x.withNamespace(exe.Namespace, func(n *retention.Namespace) { enqueueRequests(exe.Namespace, n.RemoveExecution(exe.Name)...) })
			},
		}),
		kube.WatchSelected(ctx, mgr, cache.Options{DefaultLabelSelector: documentSelector}, newRecordMetadata(), kube.Handler[*metav1.PartialObjectMetadata]{
			Added: putRecord, Changed: kube.IgnorePrevious(putRecord),
			Deleted: func(record *metav1.PartialObjectMetadata) {
				onRecordDeleted(record.Name)
				x.withNamespace(record.Namespace, func(n *retention.Namespace) { n.RemoveRecord(record.Name) })
				enqueueRequests(record.Namespace)
			},
		}),
	)
	if err == nil {
		close(x.synced)
	}
	return err
}

// WaitForSync blocks until the index is complete or ctx is done.
func (x *Index) WaitForSync(ctx context.Context) error {
	select {
	case <-x.synced:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func newRecordMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: "Record"}}
}

func convertRecord(meta metav1.Object) retention.RecordMetadata {
	record := retention.RecordMetadata{
		Name: meta.GetName(), UID: meta.GetUID(), Document: meta.GetLabels()[api.LabelDocument],
		Execution: meta.GetAnnotations()[api.AnnotationExecution], Bytes: records.GetStoredSize(meta),
	}
	if record.Document == "" {
		record.Document = record.Name
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		record.Execution, record.Owner = owner.Name, owner.UID
	}
	return record
}

// setBytesMetric sets sluice_history_bytes, or deletes the time series of a namespace without history.
func setBytesMetric(namespace string, bytes int64) {
	if bytes == 0 {
		metrics.HistoryBytes.DeleteLabelValues(namespace)
	} else {
		metrics.HistoryBytes.WithLabelValues(namespace).Set(float64(bytes))
	}
}
