package gc

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/admission/coordinator"
	"sluice.dev/sluice/internal/metrics"
	"sluice.dev/sluice/internal/storage/retention"
)

// volumeRestoreTimeout is how long after its workspace PVC a backup tool may restore an Execution.
const volumeRestoreTimeout = api.Day

// dependentObject is a Record, Response, workspace PVC or set of Jobs that is needed only while an Execution claims it.
type dependentObject struct {
	name string
	uid  types.UID
	// finding is empty if the object becomes unclaimed in normal operation.
	finding      metrics.Finding
	deleteObject func(context.Context) error
}

// dependentsByClaim holds the dependent objects of one namespace.
type dependentsByClaim map[retention.Reference][]dependentObject

func (d dependentsByClaim) removeClaimed(exe *api.Execution) {
	for _, claim := range retention.ListReferences(exe) {
		delete(d, claim)
	}
}

// dependentsByNamespace holds the dependent objects of the cluster.
type dependentsByNamespace map[string]dependentsByClaim

func (d dependentsByNamespace) addDependent(namespace string, claim retention.Reference, dependent dependentObject) {
	if d[namespace] == nil {
		d[namespace] = dependentsByClaim{}
	}
	d[namespace][claim] = append(d[namespace][claim], dependent)
}

// findDependents returns a partial result along with any error. Only the workspace PVCs need an API request.
func (s *sweeper) findDependents(ctx context.Context) (dependentsByNamespace, error) {
	found := dependentsByNamespace{}
	s.findRecords(found)
	return found, errors.Join(s.findJobs(ctx, found), s.findResponses(ctx, found), s.findWorkspaces(ctx, found))
}

func (s *sweeper) findRecords(found dependentsByNamespace) {
	s.History.Index.VisitNamespaces(func(namespace string, n *retention.Namespace) {
		for _, record := range n.ListUnreferencedRecords() {
			dependent := dependentObject{name: record.Name, uid: record.UID, deleteObject: func(ctx context.Context) error {
				_, err := s.History.DeleteRecord(ctx, namespace, record)
				return err
			}}
			if record.Execution != "" {
				dependent.finding = metrics.OrphanRecord
			}
			found.addDependent(namespace, record.GetReference(), dependent)
		}
	})
}

func (s *sweeper) findJobs(ctx context.Context, found dependentsByNamespace) error {
	owners, err := s.Jobs.ListOwners(ctx)
	for uid, execution := range owners {
		found.addDependent(execution.Namespace, retention.Reference{Kind: retention.ByUID, Key: string(uid)}, dependentObject{
			name: execution.Name, uid: uid, finding: metrics.OrphanJobs,
			deleteObject: func(ctx context.Context) error { return s.Jobs.RemoveOrphans(ctx, execution.Namespace, uid) },
		})
	}
	return err
}

func (s *sweeper) findResponses(ctx context.Context, found dependentsByNamespace) error {
	var list api.ResponseList
	err := s.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		if response := &list.Items[i]; len(response.OwnerReferences) == 0 {
			found.addDependent(response.Namespace, retention.Reference{Kind: retention.ByName, Key: response.Spec.Execution}, s.newDependent(response.DeepCopy(), metrics.OrphanResponse))
		}
	}
	return err
}

func (s *sweeper) findWorkspaces(ctx context.Context, found dependentsByNamespace) error {
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "PersistentVolumeClaimList"}}
	err := s.live.List(ctx, &list, client.HasLabels{api.LabelExecutionUID})
	for _, claim := range list.Items {
		if len(claim.OwnerReferences) == 0 && claim.DeletionTimestamp == nil && !coordinator.IsRecentlyRestored(&claim, volumeRestoreTimeout, s.Clock.Now()) {
			found.addDependent(claim.Namespace, retention.Reference{Kind: retention.OnWorkspace, Key: claim.Name},
				s.newDependent(&corev1.PersistentVolumeClaim{ObjectMeta: claim.ObjectMeta}, metrics.OrphanClaim))
		}
	}
	return err
}

func (s *sweeper) newDependent(object client.Object, finding metrics.Finding) dependentObject {
	return dependentObject{name: object.GetName(), uid: object.GetUID(), finding: finding, deleteObject: func(ctx context.Context) error {
		_, err := reconcileutil.DeleteByUID(ctx, s.client, object)
		return err
	}}
}
