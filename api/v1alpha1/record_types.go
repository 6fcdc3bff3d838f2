package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Record is immutable, compressed storage that only Sluice writes: pinned Workflow specs, large values and finished
// iterations. To read one: kubectl get record NAME -o jsonpath={.spec.data} | base64 -d | gunzip
//
// +kubebuilder:object:root=true
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/substitute=disabled"
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Record struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the content.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a Record is immutable"
	Spec RecordSpec `json:"spec"`
}

// RecordFormat is the version of the format that Records are written in.
const RecordFormat = 1

// RecordSpec is a JSON document, compressed with gzip.
type RecordSpec struct {
	// Format is the version of the stored format.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Format int32 `json:"format"`
	// Size of the document in bytes, before compression.
	Size int64 `json:"size"`
	// Data is the compressed document, or its first part.
	// ---
	// With the format byte, CEL would read it as URL-safe base64, and so reject every update, including the garbage collector's.
	// +kubebuilder:validation:Format=""
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9+/]*={0,2}$`
	// +kubebuilder:validation:XValidation:rule="size(self) % 4 == 0",message="must be base64"
	Data []byte `json:"data"`
	// MoreParts counts the Records NAME-1, NAME-2 and so on whose data follows this one's.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MoreParts int32 `json:"moreParts,omitempty"`
}

// RecordList is a list of Records.
// +kubebuilder:object:root=true
type RecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Record `json:"items"`
}
