package job

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationConfigMaps lists the ConfigMaps of one Job. They are created before the Job, so the Execution owns them until
// the Job exists. A new leader uses this list to complete the ownership transfer.
const annotationConfigMaps = "sluice.dev/config-maps"

func listAttachments(job metav1.ObjectMeta, annotation string) []string {
	// A user who can edit the Job can edit the annotation, and must not gain access to other objects through it.
	return slices.DeleteFunc(strings.Fields(job.Annotations[annotation]), func(name string) bool {
		return !strings.HasPrefix(name, job.Name+"-")
	})
}

// newConfigMapMetadata returns a metadata-only object, so that API responses omit the ConfigMap's data.
func newConfigMapMetadata(namespace, name string) client.Object {
	return &metav1.PartialObjectMetadata{
		APIVersion: corev1.SchemeGroupVersion.String(), Kind: "ConfigMap",
		Namespace: namespace, Name: name,
	}
}

// adoptConfigMaps makes job the only owner of its ConfigMaps, so that they are garbage-collected with it.
func (d *Driver) adoptConfigMaps(ctx context.Context, t *trackedAttempt, job *batchv1.Job) error {
	owner := metav1.OwnerReference{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Name: job.Name, UID: job.UID}
	for _, name := range listAttachments(job.ObjectMeta, annotationConfigMaps) {
		err := patchMeta(ctx, d.client, newConfigMapMetadata(job.Namespace, name), metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner}})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("setting the owner of ConfigMap %s: %w", name, err)
		}
	}
	t.unownedConfigMaps, t.adopted = nil, true
	return nil
}

// patchMeta replaces the fields of an object's metadata that are set in meta.
func patchMeta(ctx context.Context, c client.Writer, obj client.Object, meta metav1.ObjectMeta) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: meta})
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}
