package execution

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/controllers/internal/reconcileutil"
	"sluice.dev/sluice/internal/kube"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

// Store is the reconciler's access to the API server and the informer cache. Its errors are Kubernetes API errors.
type Store interface {
	// GetCachedExecution and GetLiveExecution return a copy, or nil if the Execution does not exist or is being deleted.
	GetCachedExecution(ctx context.Context, key types.NamespacedName) (*api.Execution, error)
	GetLiveExecution(ctx context.Context, key types.NamespacedName) (*api.Execution, error)
	// IsLatestVersion reports, by a live read, whether exe has the stored resource version.
	IsLatestVersion(ctx context.Context, exe *api.Execution) (bool, error)
	CreateExecution(ctx context.Context, exe *api.Execution) error
	// CancelExecution sets spec.cancel.
	CancelExecution(ctx context.Context, key types.NamespacedName) error
	// UpdateStatus returns a conflict error unless exe has the stored resource version.
	UpdateStatus(ctx context.Context, exe *api.Execution, status *api.ExecutionStatus) (resourceVersion string, err error)

	// ListPendingResponses returns the cached Responses to an Execution that have no status, in any order.
	ListPendingResponses(ctx context.Context, key types.NamespacedName) ([]api.Response, error)
	// UpdateResponse stores response.Status. If owner is not nil, it becomes the owner of a Response that has none.
	UpdateResponse(ctx context.Context, response *api.Response, owner *api.Execution) error

	// GetDefinition returns the spec that status.workflowRecord names, or nil if that is empty.
	GetDefinition(ctx context.Context, exe *api.Execution) (*engine.Definition, error)
	PutDefinition(ctx context.Context, exe *api.Execution, pin *speccache.PinnedSpec) error
	OpenRecords(ctx context.Context, exe *api.Execution) offload.Source
	PutRecords(ctx context.Context, exe *api.Execution, documents ...offload.Document) error
	DeleteRecord(ctx context.Context, exe *api.Execution, name string) error
	OpenSecrets(ctx context.Context, namespace string) engine.Secrets
}

// clusterStore implements Store on a real cluster.
type clusterStore struct {
	Dependencies
	// client reads from the cache, and live reads from the API server.
	client client.Client
	live   client.Reader
}

func (s *clusterStore) GetCachedExecution(ctx context.Context, key types.NamespacedName) (*api.Execution, error) {
	return reconcileutil.ReadExecution(ctx, s.client, key)
}

func (s *clusterStore) GetLiveExecution(ctx context.Context, key types.NamespacedName) (*api.Execution, error) {
	return reconcileutil.ReadExecution(ctx, s.live, key)
}

func (s *clusterStore) IsLatestVersion(ctx context.Context, exe *api.Execution) (bool, error) {
	return kube.IsLatest(ctx, s.live, exe)
}

func (s *clusterStore) CreateExecution(ctx context.Context, exe *api.Execution) error {
	return s.Executions.CreateExecution(ctx, exe)
}

func (s *clusterStore) CancelExecution(ctx context.Context, key types.NamespacedName) error {
	exe := &api.Execution{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return s.client.Patch(ctx, exe, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`)))
}

func (s *clusterStore) UpdateStatus(ctx context.Context, exe *api.Execution, status *api.ExecutionStatus) (string, error) {
	return s.Executions.UpdateStatus(ctx, exe, status)
}

func (s *clusterStore) ListPendingResponses(ctx context.Context, key types.NamespacedName) ([]api.Response, error) {
	var list api.ResponseList
	err := s.client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{pendingResponseIndex: key.Name})
	return list.Items, err
}

func (s *clusterStore) UpdateResponse(ctx context.Context, response *api.Response, owner *api.Execution) error {
	if err := s.client.Status().Update(ctx, response); err != nil || owner == nil || len(response.OwnerReferences) > 0 {
		return err
	}
	patch := client.MergeFrom(response.DeepCopy())
	response.OwnerReferences = []metav1.OwnerReference{owner.BuildOwnerReference()}
	return s.client.Patch(ctx, response, patch)
}

func (s *clusterStore) GetDefinition(ctx context.Context, exe *api.Execution) (*engine.Definition, error) {
	return s.Definitions.GetDefinition(ctx, exe)
}

func (s *clusterStore) PutDefinition(ctx context.Context, exe *api.Execution, pin *speccache.PinnedSpec) error {
	return s.Definitions.StoreSpec(ctx, exe, pin)
}

func (s *clusterStore) OpenRecords(ctx context.Context, exe *api.Execution) offload.Source {
	return s.Records.NewSource(ctx, exe.Namespace)
}

func (s *clusterStore) PutRecords(ctx context.Context, exe *api.Execution, documents ...offload.Document) error {
	return s.Records.PutDocuments(ctx, exe, documents...)
}

func (s *clusterStore) DeleteRecord(ctx context.Context, exe *api.Execution, name string) error {
	return s.Records.DeleteDocument(ctx, exe.Namespace, name)
}

func (s *clusterStore) OpenSecrets(ctx context.Context, namespace string) engine.Secrets {
	return s.Secrets.NewSource(ctx, namespace)
}
