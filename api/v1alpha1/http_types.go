package v1alpha1

// HTTP is a request, sent from a pod in the Workflow's namespace.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="set exactly one of url and urlFrom"
// +kubebuilder:validation:XValidation:rule="!(has(self.body) && has(dyn(self).json))",message="set body or json, not both"
type HTTP struct {
	// URL is an http or https URL, with expressions.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	URL string `json:"url,omitempty"`
	// URLFrom reads the URL from a Secret or ConfigMap. A Secret's value is masked.
	// +optional
	URLFrom *ValueSource `json:"urlFrom,omitempty"`
	// Method is GET by default, or POST if there is a body.
	// +kubebuilder:validation:Enum=GET;HEAD;POST;PUT;PATCH;DELETE;OPTIONS
	// +optional
	Method string `json:"method,omitempty"`
	// Query adds URL-encoded query parameters. Values take expressions, and a list repeats its parameter.
	// +optional
	Query map[string]JSON `json:"query,omitempty"`
	// Headers of the request.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Headers []Header `json:"headers,omitempty"`
	// Body is sent as text, with expressions.
	// +optional
	Body *string `json:"body,omitempty"`
	// JSON is sent as application/json: any value, with expressions in its strings.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	JSON *JSON `json:"json,omitempty"`
	// ExpectStatus lists statuses that count as success besides 2xx.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:Minimum=100
	// +kubebuilder:validation:items:Maximum=599
	// +optional
	ExpectStatus []int32 `json:"expectStatus,omitempty"`
	// CAFrom holds PEM certificates to trust besides the system's.
	// +optional
	CAFrom *ValueSource `json:"caFrom,omitempty"`
}

// Header is a header of a request.
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueFrom))",message="set value or valueFrom, not both"
type Header struct {
	// Name of the header.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-!#$%&'*+.^_|~0-9A-Za-z]+$`
	Name string `json:"name"`
	// Value is text, with expressions.
	// +optional
	Value string `json:"value,omitempty"`
	// ValueFrom reads the value from a Secret or ConfigMap. A Secret's value is masked.
	// +optional
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
	// Prefix prefixes the value, such as "Bearer ".
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Prefix string `json:"prefix,omitempty"`
}
