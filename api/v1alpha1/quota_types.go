package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ExecutionQuota limits the Executions of its namespace. If there are several, all apply.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=equota,categories=sluice
// +kubebuilder:printcolumn:name="Limit",type=integer,JSONPath=`.spec.maxConcurrent`
// +kubebuilder:printcolumn:name="Running",type=integer,JSONPath=`.status.running`
// +kubebuilder:printcolumn:name="On-demand",type=integer,JSONPath=`.status.onDemand`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.queued`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ExecutionQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the limits.
	Spec Limits `json:"spec"`
	// Status counts the namespace's Executions.
	// +optional
	Status QuotaStatus `json:"status,omitzero"`
}

// ClusterExecutionQuota limits the Executions of several namespaces together.
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=cequota
// +kubebuilder:printcolumn:name="Limit",type=integer,JSONPath=`.spec.maxConcurrent`
// +kubebuilder:printcolumn:name="Running",type=integer,JSONPath=`.status.running`
// +kubebuilder:printcolumn:name="On-demand",type=integer,JSONPath=`.status.onDemand`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.queued`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterExecutionQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the limits and says which namespaces share them.
	Spec ClusterQuotaSpec `json:"spec"`
	// Status counts the Executions of those namespaces.
	// +optional
	Status QuotaStatus `json:"status,omitzero"`
}

// ClusterQuotaSpec defines the limits that the selected namespaces share.
type ClusterQuotaSpec struct {
	// NamespaceSelector selects the namespaces by label; all of them by default. A selector that is not valid
	// matches all of them too, so that a mistake disables no limit.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	Limits `json:",inline"`
}

// Limits bound Executions. For a limit that no quota sets, the operator's default applies. Lowering a limit stops
// no running Execution.
type Limits struct {
	// MaxConcurrent is the number of slots: how many Executions run at once. 0 suspends admission.
	// The default is 40 for a namespace, and 50 for all the namespaces that no cluster quota limits.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxConcurrent *int32 `json:"maxConcurrent,omitempty"`
	// MaxOnDemand is how many on-demand Executions run at once, in addition to maxConcurrent. The defaults are the same.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxOnDemand *int32 `json:"maxOnDemand,omitempty"`
	// MaxQueued bounds the Executions without a slot; a new one beyond the limit is Rejected. The default is 10000 for a namespace.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxQueued *int32 `json:"maxQueued,omitempty"`
	// MaxParallelSteps bounds one Execution's Jobs at a time. The default is 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxParallelSteps *int32 `json:"maxParallelSteps,omitempty"`
	// MaxTimeout caps the timeouts of workflows and steps, for runs that start from now on.
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(0+[dhms])+$')",message="must be at least 1s"
	// +optional
	MaxTimeout Duration `json:"maxTimeout,omitempty"`
}

// ReasonInvalidSelector is why a cluster quota is not Ready.
const ReasonInvalidSelector Reason = "InvalidSelector"

// QuotaStatus counts the Executions that a quota covers. It is refreshed at most once a second.
type QuotaStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, and Stalled while the selector is invalid.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	Counts `json:",inline"`
}

// Counts holds the number of unfinished Executions in each state.
type Counts struct {
	// Running counts the runs that hold a slot.
	// +optional
	Running int32 `json:"running"`
	// OnDemand counts the runs that hold an on-demand slot.
	// +optional
	OnDemand int32 `json:"onDemand"`
	// Queued counts the runs that wait for a slot, their series or their Workflow.
	// +optional
	Queued int32 `json:"queued"`
	// Waiting counts the paused runs.
	// +optional
	Waiting int32 `json:"waiting"`
}

// ExecutionQuotaList is a list of ExecutionQuotas.
// +kubebuilder:object:root=true
type ExecutionQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExecutionQuota `json:"items"`
}

// ClusterExecutionQuotaList is a list of ClusterExecutionQuotas.
// +kubebuilder:object:root=true
type ClusterExecutionQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterExecutionQuota `json:"items"`
}
