package coordinator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
)

// maxNamespacedReads is the number of namespaces that are read separately. Above it, one cluster-wide list is cheaper.
const maxNamespacedReads = 4

// quotaReader holds the quotas, and the namespace labels that they select by, from the last live read. A cache is not
// enough: a quota and an Execution are often applied together, and their watches are not ordered relative to each other.
type quotaReader struct {
	live               client.Reader
	maxConcurrentReads int
	defaults           admission.Defaults
	namespaced         []api.ExecutionQuota
	cluster            []api.ClusterExecutionQuota
	labels             map[string]labels.Set
	// changed is true if a read has found a change since the last takeSnapshot.
	changed bool
	// mu serializes the concurrent reads while they merge their results.
	mu sync.Mutex
}

// refreshQuotas reads the cluster quotas, and the quotas and labels of namespaces, which may contain metav1.NamespaceAll.
// The reads are concurrent, because the API server may delay each by 100 ms to confirm that its watch cache is current.
func (r *quotaReader) refreshQuotas(ctx context.Context, namespaces sets.Set[string]) error {
	if namespaces.Len() > maxNamespacedReads || namespaces.Has(metav1.NamespaceAll) {
		namespaces = sets.New(metav1.NamespaceAll)
	}
	var cluster api.ClusterExecutionQuotaList
	var reads errgroup.Group
	reads.SetLimit(r.maxConcurrentReads)
	reads.Go(func() error { return r.live.List(ctx, &cluster) })
	for _, namespace := range sets.List(namespaces) {
		reads.Go(func() error { return r.readQuotas(ctx, namespace) })
		if hasNamespaceSelector(r.cluster) {
			reads.Go(func() error { return r.readLabels(ctx, namespace) })
		}
	}
	err := reads.Wait()
	if err == nil && hasNamespaceSelector(cluster.Items) && !hasNamespaceSelector(r.cluster) {
		err = r.readLabels(ctx, metav1.NamespaceAll)
	}
	if err != nil {
		return fmt.Errorf("cannot read quotas: %w", err)
	}
	r.cluster, r.changed = cluster.Items, r.changed || !maps.Equal(getGenerations(r.cluster), getGenerations(cluster.Items))
	return nil
}

func hasNamespaceSelector(quotas []api.ClusterExecutionQuota) bool {
	return slices.ContainsFunc(quotas, func(q api.ClusterExecutionQuota) bool { return q.Spec.NamespaceSelector != nil })
}

func (r *quotaReader) readQuotas(ctx context.Context, namespace string) error {
	var list api.ExecutionQuotaList
	if err := r.live.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	before := getGenerations(r.namespaced)
	isReplaced := func(q api.ExecutionQuota) bool { return namespace == metav1.NamespaceAll || q.Namespace == namespace }
	r.namespaced = append(slices.DeleteFunc(r.namespaced, isReplaced), list.Items...)
	r.changed = r.changed || !maps.Equal(before, getGenerations(r.namespaced))
	return nil
}

func (r *quotaReader) readLabels(ctx context.Context, namespace string) error {
	list := metav1.PartialObjectMetadataList{TypeMeta: NewNamespaceMetadata().TypeMeta}
	var listOptions []client.ListOption
	if namespace != metav1.NamespaceAll {
		listOptions = append(listOptions, client.MatchingFields{"metadata.name": namespace})
	}
	if err := r.live.List(ctx, &list, listOptions...); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range list.Items {
		r.changed = r.changed || !maps.Equal(r.labels[item.Name], item.Labels)
		r.labels[item.Name] = item.Labels
	}
	return nil
}

// takeSnapshot returns the quotas if they have changed since it was last called, and otherwise nil.
func (r *quotaReader) takeSnapshot() *admission.Quotas {
	if !r.changed {
		return nil
	}
	r.changed = false
	namespaceLabels := maps.Clone(r.labels)
	return admission.NewQuotas(r.defaults, r.namespaced, r.cluster, func(namespace string) labels.Set { return namespaceLabels[namespace] })
}

// getGenerations returns metadata.generation of each of items, by UID.
func getGenerations[T any, P interface {
	*T
	metav1.Object
}](items []T) map[types.UID]int64 {
	generationByUID := make(map[types.UID]int64, len(items))
	for i := range items {
		generationByUID[P(&items[i]).GetUID()] = P(&items[i]).GetGeneration()
	}
	return generationByUID
}
