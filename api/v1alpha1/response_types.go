package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Response is a user's answer to a paused step. The first valid one wins.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=sluice
// +kubebuilder:selectablefield:JSONPath=`.spec.execution`
// +kubebuilder:printcolumn:name="Execution",type=string,JSONPath=`.spec.execution`
// +kubebuilder:printcolumn:name="Answer",type=string,JSONPath=`.spec.answer`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type Response struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the answer. It is immutable.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a Response is immutable: create another Response"
	Spec ResponseSpec `json:"spec"`
	// Status says whether the answer was accepted.
	// +optional
	Status ResponseStatus `json:"status,omitzero"`
}

// ResponseSpec is an answer.
// +kubebuilder:validation:XValidation:rule="!(has(self.answer) && has(self.values))",message="set answer for an ask or values for a form, not both"
type ResponseSpec struct {
	// Execution names the paused run.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Execution string `json:"execution"`
	// PauseID is copied from the paused step's status.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	PauseID string `json:"pauseID"`
	// Answer is for an ask.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Answer string `json:"answer,omitempty"`
	// Values are for a form, by field name.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values map[string]JSON `json:"values,omitempty"`
	// By is your user name, as kubectl auth whoami shows it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	By string `json:"by"`
	// Groups lists your groups, if the step's responders require one.
	// +kubebuilder:validation:MaxItems=500
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Groups []string `json:"groups,omitempty"`
	// Link is true for an answer given at the pause's link. Set by the gateway, which also sets by to "link", or to
	// "link:" and the name that the user typed.
	// +optional
	Link bool `json:"link,omitempty"`
}

// ResponsePhase says whether an answer was accepted.
type ResponsePhase string

// The phases of a Response.
const (
	Accepted ResponsePhase = "Accepted"
	Refused  ResponsePhase = "Refused"
)

// Reasons why a Response is Refused.
const (
	ReasonNoSuchExecution Reason = "NoSuchExecution"
	ReasonNoSuchPause     Reason = "NoSuchPause"
	ReasonAlreadyAnswered Reason = "AlreadyAnswered"
	ReasonTooLate         Reason = "TooLate"
	ReasonNotAResponder   Reason = "NotAResponder"
	ReasonInvalidAnswer   Reason = "InvalidAnswer"
)

// ResponseStatus says whether an answer was accepted, and why not.
type ResponseStatus struct {
	// Phase is Accepted or Refused.
	// +optional
	Phase ResponsePhase `json:"phase,omitempty"`
	// Reason is the machine-readable cause of a refusal.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Message is the human-readable explanation.
	// +optional
	Message string `json:"message,omitempty"`
}

// ResponseList is a list of Responses.
// +kubebuilder:object:root=true
type ResponseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Response `json:"items"`
}
