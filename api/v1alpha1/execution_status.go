package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExecutionStatus is the observed state of a run. It stays under 256 KiB; larger data is offloaded to Records.
// ---
// It has one writer, and tracking the owner of each field would double its size and the API server's work.
// +structType=atomic
type ExecutionStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Pending, Running or Waiting, and then a terminal phase, which never changes: Succeeded, Failed, Cancelled
	// or Rejected.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Reason is the machine-readable cause of the phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Message is the human-readable explanation.
	// +optional
	Message string `json:"message,omitempty"`
	// Conditions holds Succeeded (Unknown until the phase is terminal), Finished (True once no step is still running),
	// and Reconciling and Stalled for GitOps tools.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// StartTime is when the run left the queue for the first time.
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`
	// CompletionTime is when the run finished.
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`
	// Duration is the time from start to completion, pauses included.
	// +optional
	Duration string `json:"duration,omitempty"`
	// Timeout is the effective timeout: the Workflow's, capped by the quotas' maxTimeout.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// RunningTime is how much of the timeout was used before runningSince.
	// +optional
	RunningTime *metav1.Duration `json:"runningTime,omitempty"`
	// RunningSince is set while time counts toward the timeout.
	// +optional
	RunningSince *metav1.MicroTime `json:"runningSince,omitempty"`
	// Timeline lists when each phase began, for the last 50 changes.
	// +optional
	Timeline []PhaseInterval `json:"timeline,omitempty"`

	// Progress counts the finished steps, as in 2/5.
	// +optional
	Progress string `json:"progress,omitempty"`
	// Steps lists every declared step in order, then the finally steps.
	// +optional
	Steps []StepStatus `json:"steps,omitempty"`
	// StepsRecord names the Record that holds the steps in full, when steps was truncated to fit the size limit.
	// +optional
	StepsRecord string `json:"stepsRecord,omitempty"`
	// Result is the result of the steps. It becomes the terminal phase, unless it is Succeeded and a finally step fails.
	// +optional
	Result *Result `json:"result,omitempty"`
	// Output is the value of the Workflow's output.
	// +optional
	Output *JSON `json:"output,omitempty"`
	// OutputRecord names the Record that holds the output when it is large.
	// +optional
	OutputRecord string `json:"outputRecord,omitempty"`
	// EncryptedOutput holds the unmasked output if output or outputRecord is masked.
	// +optional
	EncryptedOutput EncryptedValue `json:"encryptedOutput,omitzero"`
	// SensitiveStrings holds the strings that are masked in this run's logs, messages and outputs.
	// +optional
	SensitiveStrings EncryptedValue `json:"sensitiveStrings,omitzero"`
	// Usage is how much of the shared limits the run and its child runs have used.
	// +optional
	Usage Usage `json:"usage,omitzero"`
	// ToleratedFailures counts the steps and iterations that failed without failing the run.
	// +optional
	ToleratedFailures int32 `json:"toleratedFailures,omitempty"`

	// WorkflowRecord names the Record that holds the Workflow spec that this run uses.
	// +optional
	WorkflowRecord string `json:"workflowRecord,omitempty"`
	// Workspace names the run's volume claim.
	// +optional
	Workspace string `json:"workspace,omitempty"`
	// Inherited is the state that a retry copied from the original run.
	// +optional
	Inherited *InheritedState `json:"inherited,omitempty"`
	// Admission is the run's slot and queue position.
	// +optional
	Admission *Admission `json:"admission,omitempty"`
}

// IsFinished reports whether the run has a terminal phase and no step is still running.
func (s *ExecutionStatus) IsFinished() bool {
	return meta.IsStatusConditionTrue(s.Conditions, ConditionFinished)
}

// Result is the combined result of a run's steps.
type Result struct {
	// Phase is Succeeded, Failed, Cancelled or Rejected.
	Phase Phase `json:"phase"`
	// Reason is the machine-readable cause of the phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Message is the human-readable explanation.
	// +optional
	Message string `json:"message,omitempty"`
}

// PhaseInterval is a time interval spent in one phase. It ends when the next begins.
type PhaseInterval struct {
	// Phase of the run.
	Phase Phase `json:"phase"`
	// Since is when the phase began.
	Since metav1.MicroTime `json:"since"`
}

// Usage counts toward the limits that a run shares with its child runs.
type Usage struct {
	// StepRuns counts the steps that have started, in every iteration.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	StepRuns int32 `json:"stepRuns,omitempty"`
	// OutputBytes is the total size of their outputs.
	// +optional
	OutputBytes int64 `json:"outputBytes,omitempty"`
}

// InheritedState is the state that a retry copied from the original run, so that it no longer depends on that run.
type InheritedState struct {
	// Inputs of the original run.
	// +optional
	Inputs StoredValue `json:"inputs,omitzero"`
	// Event that started the original run.
	// +optional
	Event *StoredValue `json:"event,omitempty"`
	// ScheduledTime of the original run.
	// +optional
	ScheduledTime *metav1.Time `json:"scheduledTime,omitempty"`
	// Results holds the outputs to reuse, by step.
	// +optional
	Results StoredValue `json:"results,omitzero"`
}

// AdmissionState says whether a run holds or requests a slot.
type AdmissionState string

// The admission states.
const (
	// AdmissionQueued waits for a slot or for earlier runs of its series.
	AdmissionQueued AdmissionState = "Queued"
	// AdmissionHolding has a slot.
	AdmissionHolding AdmissionState = "Holding"
	// AdmissionIdle neither holds nor requests a slot: the run is paused or finished.
	AdmissionIdle AdmissionState = "Idle"
)

// Admission is the persisted state needed to rebuild the queue from stored objects.
type Admission struct {
	// State is Queued, Holding (a slot) or Idle (paused or finished).
	State AdmissionState `json:"state"`
	// Sequence orders runs that were created within one second.
	Sequence int64 `json:"sequence"`
	// GrantSequence numbers the latest grant of a slot to this run, among all grants in the cluster. The namespace
	// whose highest number is the lowest gets the next slot.
	// +optional
	GrantSequence int64 `json:"grantSequence,omitempty"`
	// Place is the run's queue position, if it differs from its creation order.
	// +optional
	Place *QueuePosition `json:"place,omitempty"`
	// OnDemand is true if its slot counts toward maxOnDemand and not maxConcurrent.
	// +optional
	OnDemand bool `json:"onDemand,omitempty"`
	// Series is the key of its series, if the Workflow is serial.
	// +optional
	Series *string `json:"series,omitempty"`
	// Limit is the Workflow's concurrency limit.
	// +optional
	Limit int32 `json:"limit,omitempty"`
	// SideEffects is true if the Workflow has a side-effecting step.
	// +optional
	SideEffects bool `json:"sideEffects,omitempty"`
}

// QueuePosition is a queue position: a timestamp and a sequence number that breaks ties.
type QueuePosition struct {
	// Second is a Unix time.
	Second int64 `json:"second"`
	// Sequence orders positions within that second.
	Sequence int64 `json:"sequence"`
}

// Compare returns a negative number if p precedes other, zero if they are equal, and otherwise a positive number.
func (p QueuePosition) Compare(other QueuePosition) int {
	return cmp.Or(cmp.Compare(p.Second, other.Second), cmp.Compare(p.Sequence, other.Sequence))
}
