package history

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/retention"
)

// reconcileRecords deletes the Records of deleted Executions: shared ones, which have no owner, and those that
// Kubernetes has not garbage-collected yet. It restores Records that were deleted while still referenced.
func (r *Reconciler) reconcileRecords(ctx context.Context, namespace string, deadline *reconcileutil.RequeueDeadline) error {
	var review retention.RecordAudit
	r.Index.withNamespace(namespace, func(n *retention.Namespace) { review = n.AuditRecords(r.Clock.Now()) })
	deadline.AddTime(review.RequeueTime)
	forgetOnSuccess := func(process func(context.Context, string, retention.RecordMetadata) (bool, error)) func(retention.RecordMetadata) error {
		return func(record retention.RecordMetadata) error {
			done, err := process(ctx, namespace, record)
			if done && err == nil {
				r.Index.withNamespace(namespace, func(n *retention.Namespace) { n.ForgetRecord(record) })
			}
			return err
		}
	}
	if len(review.Orphaned) > 0 {
		// Requeue, because DeleteRecord skips a Record that an Execution is about to reference.
		deadline.AddTime(r.Clock.Now().Add(retention.OrphanGracePeriod))
	}
	return errors.Join(reconcileutil.RunInParallel(ctx, review.Lost, forgetOnSuccess(r.RestoreRecord)), reconcileutil.RunInParallel(ctx, review.Orphaned, forgetOnSuccess(r.DeleteRecord)))
}

// DeleteRecord deletes an unreferenced Record. It returns false if an Execution is about to reference it.
func (r *Reconciler) DeleteRecord(ctx context.Context, namespace string, record retention.RecordMetadata) (bool, error) {
	return r.Definitions.DeleteUnreferencedRecord(types.NamespacedName{Namespace: namespace, Name: record.Document}, func() error {
		log.FromContext(ctx).V(1).Info("Deleting an unreferenced Record", "record", types.NamespacedName{Namespace: namespace, Name: record.Name})
		meta := metav1.ObjectMeta{Namespace: namespace, Name: record.Name, UID: record.UID}
		if _, err := reconcileutil.DeleteByUID(ctx, r.client, &api.Record{ObjectMeta: meta}); err != nil {
			return fmt.Errorf("deleting Record %s: %w", record.Name, err)
		}
		return nil
	})
}

// RestoreRecord recreates a lost Record if its document is still cached, since a restart would lose it permanently.
// It returns whether the Record needs no further attempt.
func (r *Reconciler) RestoreRecord(ctx context.Context, namespace string, lost retention.RecordMetadata) (bool, error) {
	key := types.NamespacedName{Namespace: namespace, Name: lost.Document}
	data, cached := r.Records.GetCachedDocument(key)
	if !cached {
		data, cached = r.Definitions.GetCachedDocument(key.Name)
	}
	if !cached {
		log.FromContext(ctx).V(1).Info("Not restoring a lost Record: its document is not cached", "record", key)
		return true, nil
	}
	// Events of different watches are not ordered, so the namespace or the Execution may have been deleted too.
	namespaceMetadata := coordinator.NewNamespaceMetadata()
	if err := r.live.Get(ctx, types.NamespacedName{Name: namespace}, namespaceMetadata); err != nil || namespaceMetadata.DeletionTimestamp != nil {
		return true, client.IgnoreNotFound(err)
	}
	if err := r.live.Get(ctx, types.NamespacedName{Namespace: namespace, Name: lost.Name}, newRecordMetadata()); !apierrors.IsNotFound(err) {
		return true, err
	}
	owner := &api.Execution{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	if lost.Execution != "" {
		var err error
		owner, err = reconcileutil.ReadExecution(ctx, r.live, types.NamespacedName{Namespace: namespace, Name: lost.Execution})
		if owner == nil || lost.Owner != "" && lost.Owner != owner.UID {
			return true, err
		}
	}
	if err := r.Records.PutDocuments(ctx, owner, offload.Document{Name: key.Name, Data: data, Shared: lost.Execution == ""}); err != nil {
		return false, err
	}
	metrics.ReportRepair(ctx, metrics.LostRecord, key)
	return true, nil
}
