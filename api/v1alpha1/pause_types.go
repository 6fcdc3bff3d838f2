package v1alpha1

// Wait is a delay of at most 14d.
// +kubebuilder:validation:XValidation:rule="has(self.duration) != has(self.until)",message="set exactly one of duration and until"
type Wait struct {
	// Duration is how long to wait, such as 5m, or an expression that returns that.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.contains('${{') || self.matches('^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?$') && self != ''",message="must be whole numbers with the units d, h, m and s, largest first, such as 90s, 1h30m or 14d"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]+[dhms]([0-9]+[hms])*$') || (self.contains('d') ? int(self.split('d')[0]) * 86400 + (self.endsWith('d') ? 0 : duration(self.split('d')[1]).getSeconds()) : duration(self).getSeconds()) <= 14 * 86400",message="must be at most 14d"
	// +optional
	Duration string `json:"duration,omitempty"`
	// Until is a time such as 2030-01-31T09:00:00Z, or an expression that returns one. A past time ends the wait immediately.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Until string `json:"until,omitempty"`
}

// Ask prompts a user with a question.
type Ask struct {
	// Question is shown as plain text.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Question string `json:"question"`
	// Answers lists the choices; without it any text is an answer. Quote "yes" and "no", which YAML reads as booleans.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +optional
	Answers []string `json:"answers,omitempty"`
	// ContinueOn makes the step an approval: any other answer, or a timeout, ends the run as Cancelled/Declined.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +optional
	ContinueOn []string `json:"continueOn,omitempty"`
	// Default is the answer on timeout.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Default string `json:"default,omitempty"`
}

// Form asks a user for typed values.
type Form struct {
	// Question is shown above the fields, as plain text.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Question string `json:"question,omitempty"`
	// Fields declares the values. On timeout, each is its default, or null.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	Fields []Parameter `json:"fields"`
}

// Responders says who may answer.
type Responders struct {
	// Users are Kubernetes user names. An expression may return a name or a list of names.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Users []string `json:"users,omitempty"`
	// Groups are Kubernetes groups. An expression may return a name or a list of names.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Groups []string `json:"groups,omitempty"`
	// Link also lets anyone answer who has the link that notify sends.
	// +optional
	Link bool `json:"link,omitempty"`
}

// Notify sends the link to a pause. Its log is not recorded, since it might hold the link.
// +kubebuilder:validation:XValidation:rule="has(self.http) != has(self.bash)",message="set exactly one of http and bash"
type Notify struct {
	// HTTP sends a request, with ${{ link }} wherever the link belongs.
	// +optional
	HTTP *HTTP `json:"http,omitempty"`
	// Bash runs a script, which reads the link from $SLUICE_LINK.
	// +kubebuilder:validation:MaxLength=60000
	// +optional
	Bash *string `json:"bash,omitempty"`
	// Timeout bounds each attempt. The default is 60s.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	JobOptions `json:",inline"`
}
