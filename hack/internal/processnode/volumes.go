package processnode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// prepareVolume populates volume and returns its host path, which is dir except for hostPath and claim volumes.
func (s podResolver) prepareVolume(ctx context.Context, volume corev1.Volume, dir string) (string, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	switch secret, configMap := volume.Secret, volume.ConfigMap; {
	case volume.EmptyDir != nil:
		return dir, nil
	case volume.HostPath != nil:
		return volume.HostPath.Path, nil
	case volume.PersistentVolumeClaim != nil:
		return s.getClaimHostPath(ctx, volume.PersistentVolumeClaim.ClaimName)
	case volume.Ephemeral != nil:
		return s.getClaimHostPath(ctx, s.pod.Name+"-"+volume.Name)
	case secret != nil:
		return dir, s.writeData(ctx, volumeDir{dir, secret.DefaultMode}, dataRef{kindSecret, secret.SecretName, secret.Optional}, secret.Items)
	case configMap != nil:
		return dir, s.writeData(ctx, volumeDir{dir, configMap.DefaultMode}, dataRef{kindConfigMap, configMap.Name, configMap.Optional}, configMap.Items)
	case volume.DownwardAPI != nil:
		return dir, s.writeFields(volumeDir{dir, volume.DownwardAPI.DefaultMode}, volume.DownwardAPI.Items)
	case volume.Projected != nil:
		for _, projection := range volume.Projected.Sources {
			if err := s.writeProjection(ctx, volumeDir{dir, volume.Projected.DefaultMode}, projection); err != nil {
				return "", err
			}
		}
		return dir, nil
	default:
		return "", errors.New("the process node does not support this type of volume")
	}
}

func (s podResolver) getClaimHostPath(ctx context.Context, name string) (string, error) {
	claim, err := s.client.PersistentVolumeClaims(s.pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	volume, err := s.client.PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if volume.Spec.HostPath == nil {
		return "", fmt.Errorf("the process node supports only hostPath volumes, and PersistentVolume %s has no hostPath", volume.Name)
	}
	return volume.Spec.HostPath.Path, nil
}

func (s podResolver) writeProjection(ctx context.Context, dir volumeDir, projection corev1.VolumeProjection) error {
	switch secret, configMap := projection.Secret, projection.ConfigMap; {
	case secret != nil:
		return s.writeData(ctx, dir, dataRef{kindSecret, secret.Name, secret.Optional}, secret.Items)
	case configMap != nil:
		return s.writeData(ctx, dir, dataRef{kindConfigMap, configMap.Name, configMap.Optional}, configMap.Items)
	case projection.DownwardAPI != nil:
		return s.writeFields(dir, projection.DownwardAPI.Items)
	case projection.ServiceAccountToken != nil:
		return s.writeToken(ctx, dir, projection.ServiceAccountToken)
	default:
		return errors.New("the process node does not support this type of projection")
	}
}

func (s podResolver) writeData(ctx context.Context, dir volumeDir, ref dataRef, items []corev1.KeyToPath) error {
	data, err := s.getData(ctx, ref)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		if content, found := data[item.Key]; found {
			err = errors.Join(err, dir.writeFile(item.Path, content, item.Mode))
		} else if !ref.isOptional() {
			return fmt.Errorf("references non-existent %s key: %s", strings.ToLower(ref.kind), item.Key)
		}
	}
	return err
}

func (s podResolver) writeFields(dir volumeDir, items []corev1.DownwardAPIVolumeFile) error {
	for _, item := range items {
		value, err := s.resolveFieldRef(item.FieldRef)
		if err != nil {
			return err
		}
		if err := dir.writeFile(item.Path, []byte(value), item.Mode); err != nil {
			return err
		}
	}
	return nil
}

func (s podResolver) writeToken(ctx context.Context, dir volumeDir, projection *corev1.ServiceAccountTokenProjection) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:         strings.Fields(projection.Audience),
		ExpirationSeconds: projection.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: s.pod.Name, UID: s.pod.UID},
	}}
	request, err := s.client.ServiceAccounts(s.pod.Namespace).CreateToken(ctx, s.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return dir.writeFile(projection.Path, []byte(request.Status.Token), nil)
}

// volumeDir is the directory of a volume whose content comes from the API server.
type volumeDir struct {
	dir         string
	defaultMode *int32
}

func (d volumeDir) writeFile(name string, content []byte, mode *int32) error {
	file := filepath.Join(d.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	bits := ptr.Deref(mode, ptr.Deref(d.defaultMode, corev1.ProjectedVolumeSourceDefaultMode))
	return os.WriteFile(file, content, fs.FileMode(bits))
}
