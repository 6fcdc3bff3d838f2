package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// JSON is any JSON value.
type JSON = apiextensionsv1.JSON //nolint:govet // controller-gen has a schema for this type only under this import path.

// StoredValue is a JSON value that is stored inline when small and in a Record when large.
type StoredValue struct {
	// JSON is the value itself, as text, which the API server need not parse on each write.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	JSON string `json:"json,omitempty"`
	// Record names the Record that holds the value.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Record string `json:"record,omitempty"`
	// Encrypted holds the unmasked value if json or record is masked.
	// +optional
	Encrypted EncryptedValue `json:"encrypted,omitzero"`
}

// EncryptedValue is a JSON document that is encrypted under the key in the namespace's Secret sluice-encryption-key.
type EncryptedValue struct {
	// Data is the ciphertext in base64, if it is small.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Data string `json:"data,omitempty"`
	// Record names the Record that holds the ciphertext otherwise.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Record string `json:"record,omitempty"`
}

// IsZero reports whether there is no document.
func (e EncryptedValue) IsZero() bool { return e == EncryptedValue{} }

// ValueType is the type of an input or of a form's field.
// +kubebuilder:validation:Enum=String;Number;Boolean;Object;Array
type ValueType string

// The types of inputs and fields.
const (
	TypeString  ValueType = "String"
	TypeNumber  ValueType = "Number"
	TypeBoolean ValueType = "Boolean"
	TypeObject  ValueType = "Object"
	TypeArray   ValueType = "Array"
)

// Parameter declares an input of a Workflow or a field of a form.
type Parameter struct {
	// Name is how expressions refer to the value: letters, digits, _ and -.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_-]*$`
	Name string `json:"name"`
	// Type is String (the default), Number, Boolean, Object or Array. A value is never converted.
	// +optional
	Type ValueType `json:"type,omitempty"`
	// Description tells users what to enter.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Description string `json:"description,omitempty"`
	// Required rejects a missing value, unless there is a default.
	// +optional
	Required bool `json:"required,omitempty"`
	// Default is used when no value is given. Without it, the value is null.
	// +optional
	Default *JSON `json:"default,omitempty"`
	// Enum lists the values that are allowed.
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Enum []JSON `json:"enum,omitempty"`
	// Pattern is a regular expression (RE2) that the whole of a String must match.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Pattern string `json:"pattern,omitempty"`
}

// KeyRef names one key of a Secret or ConfigMap in the Workflow's namespace. It takes no expression.
type KeyRef struct {
	// Name of the Secret or ConfigMap.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Key within it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
	// Optional lets the step start when the key is missing.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// ValueSource reads a value from a Secret or a ConfigMap. A Secret's value is masked in all that Sluice stores or shows.
// +kubebuilder:validation:XValidation:rule="has(self.secretKeyRef) != has(self.configMapKeyRef)",message="set exactly one of secretKeyRef and configMapKeyRef"
type ValueSource struct {
	// SecretKeyRef selects a key of a Secret.
	// +optional
	SecretKeyRef *KeyRef `json:"secretKeyRef,omitempty"`
	// ConfigMapKeyRef selects a key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`
}
