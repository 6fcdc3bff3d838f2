package v1alpha1

// JobOptions are the settings of a step that runs as a Job.
type JobOptions struct {
	// Image replaces the default image of a bash or python step. It needs that interpreter.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Image string `json:"image,omitempty"`
	// StartTimeout bounds scheduling and image pull. The default is 10m.
	// +optional
	StartTimeout Duration `json:"startTimeout,omitempty"`
	// Retry repeats the step after a failure or a timeout. The default is one attempt.
	// +optional
	Retry *Retry `json:"retry,omitempty"`
	// Env sets environment variables, overriding those of spec.pod.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Env []EnvVar `json:"env,omitempty"`
	// EnvFrom sets a variable for each key of a Secret or ConfigMap.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	EnvFrom []EnvFrom `json:"envFrom,omitempty"`
	// Files passes values of up to 1 MiB each as files in the directory $FILES.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	Files []File `json:"files,omitempty"`
	// Resources replaces those of spec.pod.
	// +optional
	Resources *Resources `json:"resources,omitempty"`
	// VolumeMounts mounts volumes of spec.pod.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	VolumeMounts []VolumeMount `json:"volumeMounts,omitempty"`
	// ServiceAccountName gives the pod that account's API token. Without one it has none.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// NodeSelector adds to that of spec.pod.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// RecordLog keeps the last 2 KiB of the log in status. The default is true.
	// +optional
	RecordLog *bool `json:"recordLog,omitempty"`
}

// Container runs an image. What it writes to $OUTPUT, under 4 KiB, is its output.
type Container struct {
	// Image to run.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Image string `json:"image"`
	// Command replaces the image's entrypoint. $(NAME) is not expanded.
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Command []string `json:"command,omitempty"`
	// Args replaces the image's arguments. $(NAME) is not expanded.
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Args []string `json:"args,omitempty"`
	// WorkingDir replaces the image's working directory.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	WorkingDir string `json:"workingDir,omitempty"`
}

// Retry is the retry policy of a step.
type Retry struct {
	// Attempts is the maximum attempt count, including the first.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Attempts int32 `json:"attempts"`
	// Backoff is the delay before the second attempt. The default is 5s. A delay over 60s releases the slot.
	// +optional
	Backoff Duration `json:"backoff,omitempty"`
	// Factor multiplies the delay after each attempt. The default is 2.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Factor float64 `json:"factor,omitempty"`
	// MaxBackoff caps the delay. The default is 10m, or backoff if that is longer.
	// +optional
	MaxBackoff Duration `json:"maxBackoff,omitempty"`
	// If is a condition over failure (attempt, reason, message, exitCode, output); when false, the step is not retried.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	If string `json:"if,omitempty"`
}

// EnvVar is an environment variable.
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueFrom))",message="set value or valueFrom, not both"
type EnvVar struct {
	// Name of the variable: printable ASCII characters other than "=".
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[ -<>-~]+$`
	Name string `json:"name"`
	// Value is text, with expressions. It is passed verbatim: $(NAME) is not expanded.
	// +optional
	Value string `json:"value,omitempty"`
	// ValueFrom reads the value from a Secret or ConfigMap.
	// +optional
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
}

// EnvFrom sets a variable for each key of a Secret or ConfigMap.
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) != has(self.configMapRef)",message="set exactly one of secretRef and configMapRef"
type EnvFrom struct {
	// Prefix prefixes each name.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Prefix string `json:"prefix,omitempty"`
	// SecretRef selects a Secret.
	// +optional
	SecretRef *ObjectRef `json:"secretRef,omitempty"`
	// ConfigMapRef selects a ConfigMap.
	// +optional
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`
}

// ObjectRef names a Secret or ConfigMap in the Workflow's namespace. It takes no expression.
type ObjectRef struct {
	// Name of the Secret or ConfigMap.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Optional lets the step start if the object is missing.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// File is a value passed as a file.
type File struct {
	// Name of the file within $FILES.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^\.?[a-zA-Z0-9_][-._a-zA-Z0-9]*$`
	Name string `json:"name"`
	// Value is text, with expressions. An object or array is written as JSON.
	Value string `json:"value"`
}

// Resources are a container's requests and limits, such as {cpu: 500m, memory: 1Gi}.
type Resources struct {
	// Requests is what the scheduler reserves.
	// +optional
	Requests map[string]JSON `json:"requests,omitempty"`
	// Limits is the container's maximum usage.
	// +optional
	Limits map[string]JSON `json:"limits,omitempty"`
}

// VolumeMount mounts a volume of spec.pod.
type VolumeMount struct {
	// Name of the volume.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// MountPath is the path in the container.
	// +kubebuilder:validation:MaxLength=1024
	MountPath string `json:"mountPath"`
	// SubPath mounts one path within the volume.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	SubPath string `json:"subPath,omitempty"`
	// ReadOnly forbids writing.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`
}
