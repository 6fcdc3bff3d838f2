package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Pod sets defaults for the pods of all steps.
type Pod struct {
	// Labels are set on each Job and pod.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are set on each pod. They override those with which Sluice blocks eviction by node autoscalers.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
	// Env sets environment variables for every step. Expressions may read inputs, event and execution.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Env []EnvVar `json:"env,omitempty"`
	// EnvFrom sets a variable for each key of a Secret or ConfigMap.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	EnvFrom []EnvFrom `json:"envFrom,omitempty"`
	// Resources apply to each step that sets none.
	// +optional
	Resources *Resources `json:"resources,omitempty"`
	// ServiceAccountName gives pods that account's API token. Without one they have none.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// NodeSelector selects nodes by label.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations allow pods on tainted nodes.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// ImagePullSecrets hold credentials for private registries.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// Volumes may be mounted by steps, with volumeMounts.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	Volumes []Volume `json:"volumes,omitempty"`
	// RunAsUser is the user ID of every step. Set to other than 0, it lets any image pass the restricted Pod Security
	// level. Unset, a default image runs as an unprivileged user, and any other as its own user.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	RunAsUser *int64 `json:"runAsUser,omitempty"`
	// FSGroup is the fsGroup of every pod, for a claim or a Secret file that the step's user cannot otherwise access.
	// The kubelet recursively changes the group and mode of each mounted claim whose root directory lacks that group.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	FSGroup *int64 `json:"fsGroup,omitempty"`
	// Grace is the time from SIGTERM to SIGKILL when a step is stopped. The default is 10s.
	// +optional
	Grace Duration `json:"grace,omitempty"`
}

// Volume is a volume that steps may mount.
// +kubebuilder:validation:XValidation:rule="[has(self.emptyDir), has(self.configMap), has(self.secret), has(self.persistentVolumeClaim)].exists_one(k, k)",message="set exactly one of emptyDir, configMap, secret and persistentVolumeClaim"
type Volume struct {
	// Name is what volumeMounts refer to.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// EmptyDir is scratch space that lasts for one attempt.
	// +optional
	EmptyDir *EmptyDir `json:"emptyDir,omitempty"`
	// ConfigMap mounts the keys of a ConfigMap as files.
	// +optional
	ConfigMap *ConfigMapVolume `json:"configMap,omitempty"`
	// Secret mounts the keys of a Secret as files.
	// +optional
	Secret *SecretVolume `json:"secret,omitempty"`
	// PersistentVolumeClaim mounts an existing claim.
	// +optional
	PersistentVolumeClaim *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim,omitempty"`
}

// ConfigMapVolume mounts the keys of a ConfigMap as files.
type ConfigMapVolume struct {
	// Name of the ConfigMap.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	KeyFiles `json:",inline"`
}

// BuildVolumeSource converts v to the core/v1 volume source, or returns nil if v is nil.
func (v *ConfigMapVolume) BuildVolumeSource() *corev1.ConfigMapVolumeSource {
	if v == nil {
		return nil
	}
	name := corev1.LocalObjectReference{Name: v.Name}
	return &corev1.ConfigMapVolumeSource{LocalObjectReference: name, Items: v.buildKeyToPaths(), DefaultMode: v.DefaultMode, Optional: v.Optional}
}

// SecretVolume mounts the keys of a Secret as files.
type SecretVolume struct {
	// SecretName names the Secret.
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`

	KeyFiles `json:",inline"`
}

// BuildVolumeSource converts v to the core/v1 volume source, or returns nil if v is nil.
func (v *SecretVolume) BuildVolumeSource() *corev1.SecretVolumeSource {
	if v == nil {
		return nil
	}
	return &corev1.SecretVolumeSource{SecretName: v.SecretName, Items: v.buildKeyToPaths(), DefaultMode: v.DefaultMode, Optional: v.Optional}
}

// KeyFiles maps keys to files. Kubernetes' own types leave the modes unbounded, and a mode that overflows int32 would not decode.
type KeyFiles struct {
	// Items selects keys and their paths. By default each key is a file of the same name.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Items []KeyFile `json:"items,omitempty"`
	// DefaultMode is the permissions of the files, from 0000 to 0777. The default is 0644.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=511
	// +optional
	DefaultMode *int32 `json:"defaultMode,omitempty"`
	// Optional lets the step start when the object or a key is missing.
	// +optional
	Optional *bool `json:"optional,omitempty"`
}

func (k KeyFiles) buildKeyToPaths() []corev1.KeyToPath {
	var items []corev1.KeyToPath
	for _, item := range k.Items {
		items = append(items, corev1.KeyToPath{Key: item.Key, Path: item.Path, Mode: item.Mode})
	}
	return items
}

// KeyFile mounts one key as a file.
type KeyFile struct {
	// Key to mount.
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
	// Path of the file within the volume.
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`
	// Mode is the file's permissions, overriding defaultMode.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=511
	// +optional
	Mode *int32 `json:"mode,omitempty"`
}

// EmptyDir is scratch space.
type EmptyDir struct {
	// Medium is Memory for a tmpfs.
	// +kubebuilder:validation:Enum="";Memory
	// +optional
	Medium corev1.StorageMedium `json:"medium,omitempty"`
	// SizeLimit is a quantity such as 1Gi.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	SizeLimit string `json:"sizeLimit,omitempty"`
}

// Workspace is a volume claim made for each run.
type Workspace struct {
	// Size is a quantity. The default is 1Gi.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Size string `json:"size,omitempty"`
	// StorageClassName is the cluster's default class if unset.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
	// AccessMode is ReadWriteOnce (the default), which keeps parallel steps on one node, or ReadWriteMany.
	// +kubebuilder:validation:Enum=ReadWriteOnce;ReadWriteMany
	// +optional
	AccessMode corev1.PersistentVolumeAccessMode `json:"accessMode,omitempty"`
	// Retain keeps the claim until the Execution is deleted, whatever the result. Otherwise only the claim of a run with
	// a failure or a cancel is kept for a retry, as long as failed Jobs.
	// +optional
	Retain bool `json:"retain,omitempty"`
}
