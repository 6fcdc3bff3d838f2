package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// QuotaDefaultsName is the name of the only QuotaDefaults.
const QuotaDefaultsName = "cluster"

// QuotaDefaults publishes the limits that apply where no quota sets one. The manager writes it from its flags and
// reverts any other change. Every authenticated user can read it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=quotadefaults,singular=quotadefault,scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="metadata.name must be cluster"
type QuotaDefaults struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Limits are the values of the manager's flags of the same names.
	Limits DefaultLimits `json:"limits"`
}

// DefaultLimits are the limits that apply where no quota sets one.
type DefaultLimits struct {
	// NamespaceMaxConcurrent is the maxConcurrent of a namespace whose quotas set none.
	NamespaceMaxConcurrent int32 `json:"namespaceMaxConcurrent"`
	// NamespaceMaxOnDemand is the maxOnDemand of a namespace whose quotas set none.
	NamespaceMaxOnDemand int32 `json:"namespaceMaxOnDemand"`
	// ClusterMaxConcurrent is the maxConcurrent shared by the namespaces for which no cluster quota sets one.
	ClusterMaxConcurrent int32 `json:"clusterMaxConcurrent"`
	// ClusterMaxOnDemand is the maxOnDemand shared by the namespaces for which no cluster quota sets one.
	ClusterMaxOnDemand int32 `json:"clusterMaxOnDemand"`
	// MaxQueued is the maxQueued of a namespace whose quotas set none.
	MaxQueued int32 `json:"maxQueued"`
	// MaxParallelSteps is the maxParallelSteps where no quota sets one.
	MaxParallelSteps int32 `json:"maxParallelSteps"`
}

// QuotaDefaultsList is a list of QuotaDefaults.
// +kubebuilder:object:root=true
type QuotaDefaultsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuotaDefaults `json:"items"`
}
