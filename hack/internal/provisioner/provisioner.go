// Package provisioner binds each PersistentVolumeClaim to a host directory, which is deleted with the claim.
package provisioner

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	className               = "local"
	provisionerName         = "sluice.dev/local-directory"
	provisionedByAnnotation = "pv.kubernetes.io/provisioned-by"
	retryInterval           = 10 * time.Second
)

type provisioner struct {
	client kubernetes.Interface
	dir    string
}

// ServeClaims installs the default StorageClass and serves its claims from dir until ctx is cancelled.
func ServeClaims(ctx context.Context, client kubernetes.Interface, dir string) error {
	_, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		Name:        className,
		Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		Provisioner: provisionerName,
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	p := provisioner{client: client, dir: dir}
	claims := coreinformers.NewTypedPersistentVolumeClaimInformer(client, metav1.NamespaceAll, retryInterval, nil)
	if err := startInformer(ctx, claims, p.provisionVolume); err != nil {
		return err
	}
	if err := startInformer(ctx, coreinformers.NewTypedPersistentVolumeInformer(client, retryInterval, nil), p.reclaimVolume); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func startInformer[T cache.Object](ctx context.Context, informer cache.TypedSharedIndexInformer[T], sync func(context.Context, T) error) error {
	handle := func(object T) {
		if err := sync(ctx, object); err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			log.Printf("%s: %v", object.GetName(), err)
		}
	}
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    handle,
		UpdateFunc: func(_, object T) { handle(object) },
	})
	go informer.RunWithContext(ctx)
	return err
}

func (p provisioner) provisionVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil || ptr.Deref(claim.Spec.StorageClassName, "") != className {
		return nil
	}
	volume := "pvc-" + string(claim.UID)
	dir := filepath.Join(p.dir, volume)
	if err := MakeWorldWritableDir(dir); err != nil {
		return err
	}
	_, err := p.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		Name: volume, Annotations: map[string]string{provisionedByAnnotation: provisionerName},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:              className,
			AccessModes:                   claim.Spec.AccessModes,
			Capacity:                      claim.Spec.Resources.Requests,
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}},
		},
	}, metav1.CreateOptions{})
	return err
}

func (p provisioner) reclaimVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if volume.Annotations[provisionedByAnnotation] != provisionerName || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	if err := os.RemoveAll(filepath.Join(p.dir, volume.Name)); err != nil {
		return err
	}
	return p.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{})
}

// MakeWorldWritableDir creates dir with mode 0777, so that a container can write to it with any UID. Its parents get
// mode 0700.
func MakeWorldWritableDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, 0o777)
}
