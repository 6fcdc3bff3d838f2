// Package executor defines the interface and the data types between the engine, which decides which attempts run, and the
// code that runs them as Jobs.
package executor

import (
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Size limits on the inputs and outputs of a Job, in bytes.
const (
	// MaxFileSize is the maximum size of a file or a request body. It equals the size limit of a ConfigMap.
	MaxFileSize = 1 << 20
	// MaxEnvSize is the maximum size of one environment variable, including its name, or one argument. Linux rejects 128 KiB.
	MaxEnvSize = 128<<10 - 2
	// MaxEnvTotalSize limits the total size of a step's variables and arguments, with each $ counted twice, so that the API server
	// can store its pod.
	MaxEnvTotalSize = 512 << 10
	// MaxLogSize is the size of the log tail that is stored in status.
	MaxLogSize = 2 << 10
	// LogMargin is the additional log size in a Report, so that a sensitive string that spans the truncation point can be
	// masked. It covers mask.MaxPatternLength, and the field name before a token of several KiB.
	LogMargin = 6 << 10
)

// NodeLostTimeout is the time after a pod's deadline at which its node is considered lost, if the pod has not terminated.
const NodeLostTimeout = 5 * time.Minute

// Kind is the type of step that a Job runs.
type Kind string

// The kinds of Job.
const (
	Container Kind = "container"
	Bash      Kind = "bash"
	Python    Kind = "python"
	HTTP      Kind = "http"
)

// Job is the desired state of one attempt in progress: a Kubernetes Job that must exist or be stopped.
type Job struct {
	// Name is the Job's name.
	Name string
	// Step is the step's name.
	Step string
	// Settings is shared with the plan and must not be modified.
	Settings *Settings
	// Timeout is measured from the container's start time.
	Timeout time.Duration
	// Since is when the start timeout began.
	Since time.Time
	// CanStart is true once stored status records that the pod exists. After that, no other Job is created for the attempt.
	CanStart bool
	// Evaluated is non-nil until the Job is known to exist. If it is nil, the Job is never created.
	Evaluated *EvaluatedSpec
	// Stop requests termination of the attempt. A running container is stopped in a way that preserves its log, and a Job whose
	// container has not started is deleted.
	Stop bool
}

// Settings is the static part of a Job, which depends on no expression, merged with the defaults of spec.pod.
type Settings struct {
	Kind Kind
	// Script is the source of a bash or python step, with LF line endings.
	Script     string
	WorkingDir string

	StartTimeout time.Duration
	GracePeriod  time.Duration
	RecordLog    bool

	Labels             map[string]string
	Annotations        map[string]string
	EnvFrom            []corev1.EnvFromSource
	Resources          corev1.ResourceRequirements
	ServiceAccountName string
	NodeSelector       map[string]string
	Tolerations        []corev1.Toleration
	ImagePullSecrets   []corev1.LocalObjectReference
	// Volumes contains only the volumes that VolumeMounts references.
	Volumes      []corev1.Volume
	VolumeMounts []corev1.VolumeMount
	RunAsUser    *int64
	FSGroup      *int64
	// Workspace is the spec of the PVC named in status.workspace, or nil if the Workflow has no workspace.
	Workspace *corev1.PersistentVolumeClaimSpec
}

// EvaluatedSpec is the part of a Job that is evaluated from expressions. Every string must reach the container unmodified.
type EvaluatedSpec struct {
	// Image is empty for the default image of the kind.
	Image   string
	Command []string
	Args    []string
	Env     []api.EnvVar
	Files   []api.File
	// Request is the request of an http step. Its JSON field contains the evaluated value.
	Request *api.HTTP
	// Query holds the request's evaluated query parameters.
	Query url.Values
	// Sensitive is true if a value may contain a sensitive string and must therefore be passed in a Secret.
	Sensitive bool
	// IdempotencyKey is the same for every attempt of one step of one iteration.
	IdempotencyKey string
	// Link is set for a notify action.
	Link *Link
}

// Link identifies the pause whose approval link a notify action sends.
type Link struct {
	PauseID string
	Expires time.Time
	// Placeholder replaces the link in Request, so that the link itself is stored only in a Secret.
	Placeholder string
}

// State is the lifecycle state of an attempt.
type State int

// The states of an attempt.
const (
	// Absent means that no Job exists and none was ever observed.
	Absent State = iota
	// Starting means that the Job exists and its container has not started.
	Starting
	// Running means that the container has started and its termination has not been observed.
	Running
	// Ended means that the container has terminated or can no longer start.
	Ended
)

// Report is the observed state of an attempt.
type Report struct {
	State State
	// Reason and Message describe what blocks an Absent or Starting attempt, or why an Ended attempt failed. Otherwise they are empty.
	Reason  api.Reason
	Message string
	// Permanent is true if the attempt is blocked by a permanent error, such as an invalid image name.
	Permanent bool
	// HasPod is true for a Starting attempt whose pod exists.
	HasPod bool
	// GatedSince is set while the operator's scheduling gate is all that blocks the pod.
	GatedSince time.Time
	// Expired marks an Ended attempt whose Job reached its deadline before its pod was allowed to start.
	Expired bool

	// Started and Finished are the container's timestamps, if known. A Running attempt has Finished set while its output is
	// being read, and its timeout no longer applies.
	Started, Finished time.Time
	ExitCode          *int32
	// Log is the log tail of an Ended attempt. Like Output and Message, it is not masked yet.
	Log string
	// Output is the JSON-encoded output of an Ended attempt, if any. A failed HTTP request also has one.
	Output []byte
}
