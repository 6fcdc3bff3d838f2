package processnode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

// podResolver resolves a pod's references to Secrets, ConfigMaps, fields and volumes. Its errors match a kubelet's,
// because they appear in the pod's status.
type podResolver struct {
	client corev1client.CoreV1Interface
	pod    *corev1.Pod
	ip     string
}

// dataRef refers to a Secret or a ConfigMap.
type dataRef struct {
	kind, name string
	optional   *bool
}

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
)

func (r dataRef) isOptional() bool { return ptr.Deref(r.optional, false) }

func (s podResolver) getData(ctx context.Context, ref dataRef) (map[string][]byte, error) {
	data, err := s.fetchData(ctx, ref)
	switch {
	case !apierrors.IsNotFound(err):
		return data, err
	case ref.isOptional():
		return map[string][]byte{}, nil
	default:
		return nil, fmt.Errorf("%s %q not found", strings.ToLower(ref.kind), ref.name)
	}
}

func (s podResolver) fetchData(ctx context.Context, ref dataRef) (map[string][]byte, error) {
	if ref.kind == kindSecret {
		secret, err := s.client.Secrets(s.pod.Namespace).Get(ctx, ref.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return secret.Data, nil
	}
	configMap, err := s.client.ConfigMaps(s.pod.Namespace).Get(ctx, ref.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, nil
}

// resolveEnv returns the environment variables that spec declares in envFrom and env.
func (s podResolver) resolveEnv(ctx context.Context, spec corev1.Container, paths mountTable) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range spec.EnvFrom {
		var ref dataRef
		if from.SecretRef != nil {
			ref = dataRef{kindSecret, from.SecretRef.Name, from.SecretRef.Optional}
		} else {
			ref = dataRef{kindConfigMap, from.ConfigMapRef.Name, from.ConfigMapRef.Optional}
		}
		data, err := s.getData(ctx, ref)
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expandVariables(paths.translatePath(variable.Value), env)
			continue
		}
		value, found, err := s.resolveEnvSource(ctx, variable.ValueFrom)
		if err != nil {
			return nil, err
		}
		if found {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (s podResolver) resolveEnvSource(ctx context.Context, from *corev1.EnvVarSource) (value string, found bool, err error) {
	switch secret, configMap := from.SecretKeyRef, from.ConfigMapKeyRef; {
	case secret != nil:
		return s.getKeyValue(ctx, dataRef{kindSecret, secret.Name, secret.Optional}, secret.Key)
	case configMap != nil:
		return s.getKeyValue(ctx, dataRef{kindConfigMap, configMap.Name, configMap.Optional}, configMap.Key)
	default:
		value, err := s.resolveFieldRef(from.FieldRef)
		return value, true, err
	}
}

func (s podResolver) getKeyValue(ctx context.Context, ref dataRef, key string) (value string, found bool, err error) {
	data, err := s.getData(ctx, ref)
	bytes, found := data[key]
	if err == nil && !found && !ref.isOptional() {
		err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, ref.kind, s.pod.Namespace, ref.name)
	}
	return string(bytes), found, err
}

func (s podResolver) resolveFieldRef(ref *corev1.ObjectFieldSelector) (string, error) {
	if ref == nil {
		return "", errors.New("the process node takes values only from Secrets, ConfigMaps and fieldRef")
	}
	field, key, _ := strings.Cut(strings.TrimSuffix(ref.FieldPath, "']"), "['")
	switch {
	case field == "metadata.labels" && key != "":
		return s.pod.Labels[key], nil
	case field == "metadata.annotations" && key != "":
		return s.pod.Annotations[key], nil
	}
	value, isSupported := map[string]string{
		"metadata.name":           s.pod.Name,
		"metadata.namespace":      s.pod.Namespace,
		"metadata.uid":            string(s.pod.UID),
		"spec.nodeName":           s.pod.Spec.NodeName,
		"spec.serviceAccountName": s.pod.Spec.ServiceAccountName,
		"status.hostIP":           s.ip,
		"status.hostIPs":          s.ip,
		"status.podIP":            s.ip,
		"status.podIPs":           s.ip,
	}[field]
	if !isSupported {
		return "", fmt.Errorf("the process node does not provide the field %s", ref.FieldPath)
	}
	return value, nil
}
