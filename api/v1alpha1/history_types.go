package v1alpha1

// History is the retention policy for finished runs. It prunes only those that Sluice started or that have a generateName: an
// Execution that you named stays until you delete it, or until its own spec.ttl.
type History struct {
	// Limit is the number of runs kept; 100 by default. The last success and last failure are always kept until the ttl.
	// Previews and Rejected runs are each counted separately, so that they evict no other run.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Limit *int32 `json:"limit,omitempty"`
	// TTL is the maximum retention time after a run finishes; 30d by default.
	// +optional
	TTL Duration `json:"ttl,omitempty"`
}
