package job

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationUIDRange marks a namespace in which OpenShift's admission plugin assigns the user ID and fsGroup of each pod.
const annotationUIDRange = "openshift.io/sa.scc.uid-range"

// namespacePolicy holds the constraints that admission applies to the pods of one namespace. Its slices are read only.
type namespacePolicy struct {
	assignsIDs  bool
	quotas      []corev1.ResourceQuota
	limitRanges []corev1.LimitRange
}

// readNamespacePolicy reads from the cache.
func (d *Driver) readNamespacePolicy(ctx context.Context, name string) (namespacePolicy, error) {
	var quotas corev1.ResourceQuotaList
	var limitRanges corev1.LimitRangeList
	namespace, key := newNamespaceMetadata(), client.ObjectKey{Name: name}
	err := d.client.Get(ctx, key, namespace)
	if err != nil { // The cache may lag behind a new namespace.
		err = d.apiReader.Get(ctx, key, namespace)
	}
	err = errors.Join(err,
		d.client.List(ctx, &quotas, client.InNamespace(name), client.UnsafeDisableDeepCopy),
		d.client.List(ctx, &limitRanges, client.InNamespace(name), client.UnsafeDisableDeepCopy))
	if err != nil {
		return namespacePolicy{}, fmt.Errorf("reading namespace %s, its ResourceQuotas and its LimitRanges: %w", name, err)
	}
	return namespacePolicy{assignsIDs: namespace.Annotations[annotationUIDRange] != "", quotas: quotas.Items, limitRanges: limitRanges.Items}, nil
}

// registerPolicyInformers includes the kinds that readNamespacePolicy reads in the cache's initial sync.
func registerPolicyInformers(ctx context.Context, informers cache.Informers) error {
	for _, kind := range []client.Object{newNamespaceMetadata(), &corev1.ResourceQuota{}, &corev1.LimitRange{}} {
		if _, err := informers.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

func newNamespaceMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "Namespace"}
}
