package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Execution is one run of a Workflow, and its recorded state.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=exe,categories=sluice
// +kubebuilder:selectablefield:JSONPath=`.spec.workflowRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.retryOf`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:selectablefield:JSONPath=`.status.admission.state`
// +kubebuilder:printcolumn:name="Workflow",type=string,JSONPath=`.spec.workflowRef.name`
// +kubebuilder:printcolumn:name="Trigger",type=string,JSONPath=`.spec.trigger`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Progress",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Duration",type=string,JSONPath=`.status.duration`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type Execution struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec specifies what to run. It is immutable, except for cancel.
	Spec ExecutionSpec `json:"spec"`
	// Status is the observed state of the run.
	// +kubebuilder:default={}
	// +optional
	Status ExecutionStatus `json:"status,omitzero"`
}

// BuildOwnerReference returns the owner reference for the Execution's dependents. It does not block the Execution's deletion.
func (e *Execution) BuildOwnerReference() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: GroupVersion.String(), Kind: "Execution", Name: e.Name, UID: e.UID, Controller: new(true)}
}

// TriggerKind says what started an Execution.
// +kubebuilder:validation:Enum=API;Manual;Preview;Cron;Webhook;Call
type TriggerKind string

// The trigger kinds.
const (
	TriggerAPI     TriggerKind = "API"
	TriggerManual  TriggerKind = "Manual"
	TriggerPreview TriggerKind = "Preview"
	TriggerCron    TriggerKind = "Cron"
	TriggerWebhook TriggerKind = "Webhook"
	TriggerCall    TriggerKind = "Call"
)

// RetryPolicy says which results a retry reuses.
// +kubebuilder:validation:Enum=Resume;Restart
type RetryPolicy string

// The retry policies.
const (
	RetryResume  RetryPolicy = "Resume"
	RetryRestart RetryPolicy = "Restart"
)

// ExecutionSpec says what to run.
// +kubebuilder:validation:XValidation:rule="[self.?retryPolicy] == [oldSelf.?retryPolicy]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".retryPolicy"
// +kubebuilder:validation:XValidation:rule="!has(self.retryPolicy) || has(self.retryOf)",message="requires retryOf: set retryOf, or remove retryPolicy",fieldPath=".retryPolicy"
// +kubebuilder:validation:XValidation:rule="[self.?workflowRef] == [oldSelf.?workflowRef]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".workflowRef"
// +kubebuilder:validation:XValidation:rule="[self.?trigger] == [oldSelf.?trigger]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".trigger"
// +kubebuilder:validation:XValidation:rule="[self.?inputs] == [oldSelf.?inputs]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".inputs"
// +kubebuilder:validation:XValidation:rule="[self.?inputsRecord] == [oldSelf.?inputsRecord]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".inputsRecord"
// +kubebuilder:validation:XValidation:rule="self.?priority.orValue(0) == oldSelf.?priority.orValue(0)",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".priority"
// +kubebuilder:validation:XValidation:rule="self.?allowSideEffects.orValue(false) == oldSelf.?allowSideEffects.orValue(false)",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".allowSideEffects"
// +kubebuilder:validation:XValidation:rule="[self.?retryOf] == [oldSelf.?retryOf]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".retryOf"
// +kubebuilder:validation:XValidation:rule="[self.?ttl] == [oldSelf.?ttl]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".ttl"
// +kubebuilder:validation:XValidation:rule="[self.?scheduledTime] == [oldSelf.?scheduledTime]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".scheduledTime"
// +kubebuilder:validation:XValidation:rule="[self.?event] == [oldSelf.?event]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".event"
// +kubebuilder:validation:XValidation:rule="[self.?caller] == [oldSelf.?caller]",message="is immutable: create another Execution; only cancel may be set after creation",fieldPath=".caller"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?cancel.orValue(false) || self.?cancel.orValue(false)",message="cancel cannot be unset: create another Execution",fieldPath=".cancel"
// +kubebuilder:validation:XValidation:rule="!self.?allowSideEffects.orValue(false) || self.trigger in ['Preview', 'Call']",message="requires trigger Preview; other runs always execute side effects",fieldPath=".allowSideEffects"
// +kubebuilder:validation:XValidation:rule="!(has(self.retryOf) && has(self.inputs))",message="a retry takes the inputs of the run that it retries: remove inputs",fieldPath=".retryOf"
// +kubebuilder:validation:XValidation:rule="self.trigger in ['Cron', 'Webhook', 'Call'] || !(has(self.inputsRecord) || has(self.scheduledTime) || has(self.event) || has(self.caller))",message="inputsRecord, scheduledTime, event and caller may be set only by Sluice"
type ExecutionSpec struct {
	// WorkflowRef names the Workflow to run. The Execution stays Pending until it exists.
	WorkflowRef WorkflowRef `json:"workflowRef"`
	// Trigger is API, Manual or Preview; Cron, Webhook and Call are reserved for Sluice. A Manual or Preview run is Rejected
	// while another of its kind is active. A Preview skips side effects and uses mocks.
	// +kubebuilder:default=API
	// +optional
	Trigger TriggerKind `json:"trigger,omitempty"`
	// Inputs sets values for the inputs that the Workflow declares. They are data, and are never evaluated.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Inputs map[string]JSON `json:"inputs,omitempty"`
	// Priority orders the queue within a namespace, highest first. It never reorders a series.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Priority int32 `json:"priority,omitempty"`
	// Cancel stops the run. Its finally steps still run.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
	// AllowSideEffects lets a Preview execute side-effecting steps that have no mock. Mocks of ask and form are then ignored.
	// +optional
	AllowSideEffects bool `json:"allowSideEffects,omitempty"`
	// RetryOf names a finished Execution of the same Workflow. This run takes its inputs, reuses the results of the
	// steps and iterations that succeeded, and runs the rest. Approvals are asked again.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	RetryOf string `json:"retryOf,omitempty"`
	// RetryPolicy is Resume, which reuses the steps that succeeded, or Restart, which runs every step again. It is
	// required if a finally step with side effects ran and does not set rollback.
	// +optional
	RetryPolicy RetryPolicy `json:"retryPolicy,omitempty"`
	// TTL deletes the Execution this long after it finished. Without it, an Execution that you named is never pruned.
	// +optional
	TTL Duration `json:"ttl,omitempty"`

	// InputsRecord names the Record that holds the inputs when they are large. Set by Sluice.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	InputsRecord string `json:"inputsRecord,omitempty"`
	// ScheduledTime is the scheduled time of a Cron run. Set by Sluice.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$`
	// +optional
	ScheduledTime *metav1.Time `json:"scheduledTime,omitempty"`
	// Event is the delivery that started a Webhook run: body, headers and query. Set by Sluice.
	// +structType=atomic
	// +optional
	Event *StoredValue `json:"event,omitempty"`
	// Caller is the Execution whose call step started this one. Set by Sluice.
	// +optional
	Caller *Caller `json:"caller,omitempty"`
}

// WorkflowRef names a Workflow in the same namespace.
type WorkflowRef struct {
	// Name of the Workflow.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Version makes the run wait until the Workflow's spec.version is this one.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`
}

// Caller is the state that a child run inherits from the calling Execution.
type Caller struct {
	// Name of the calling Execution.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// UID of the calling Execution.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid"`
	// Depth is the call depth: 1 for a child of a top-level run.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Depth int32 `json:"depth"`
	// Preview is true within a Preview.
	// +optional
	Preview bool `json:"preview,omitempty"`
	// Place is the caller's queue position.
	Place QueuePosition `json:"place"`
	// Usage is how much of the shared limits the callers had used.
	// +optional
	Usage Usage `json:"usage,omitzero"`
	// EncryptedInputs holds the unmasked inputs if inputs or inputsRecord is masked.
	// +optional
	EncryptedInputs EncryptedValue `json:"encryptedInputs,omitzero"`
	// SensitiveStrings holds the caller's sensitive strings, which this run also masks.
	// +optional
	SensitiveStrings EncryptedValue `json:"sensitiveStrings,omitzero"`
}

// IsPreview reports whether the run is a Preview or was called by one.
func (s *ExecutionSpec) IsPreview() bool {
	return s.Trigger == TriggerPreview || s.Caller != nil && s.Caller.Preview
}

// ExecutionList is a list of Executions.
// +kubebuilder:object:root=true
type ExecutionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Execution `json:"items"`
}
