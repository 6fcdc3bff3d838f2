// Package request defines the runner's input: a JSON-encoded Request and related environment variables.
package request

// Environment variables of the runner's container.
const (
	// Env contains the JSON-encoded Request.
	Env = "SLUICE_REQUEST"
	// EnvBodyFile contains the path of a body that is too large to inline in the Request.
	EnvBodyFile = "SLUICE_BODY_FILE"
	// EnvCAFile contains the path of the CA certificates to trust in addition to the system's.
	EnvCAFile = "SLUICE_CA_FILE"
	// EnvLink holds the link of a notify action.
	EnvLink = "SLUICE_LINK"
)

// Request describes an HTTP request. It references values from Secrets by environment variable name.
type Request struct {
	Method  string              `json:"method,omitempty"`
	URL     Value               `json:"url"`
	Query   map[string][]string `json:"query,omitempty"`
	Headers []Header            `json:"headers,omitempty"`
	Body    *string             `json:"body,omitempty"`
	// JSON is true if Body is JSON.
	JSON         bool    `json:"json,omitempty"`
	ExpectStatus []int32 `json:"expectStatus,omitempty"`
	// LinkPlaceholder is set for a notify action. Each occurrence of it is replaced with the link.
	LinkPlaceholder string `json:"linkPlaceholder,omitempty"`
}

// Value is literal text, or the name of the environment variable that contains it.
type Value struct {
	Text string `json:"text,omitempty"`
	Env  string `json:"env,omitempty"`
	// Public is true if the variable comes from a ConfigMap, and so is not masked in errors.
	Public bool `json:"public,omitempty"`
}

// IsSecret reports whether the value comes from a Secret and must be masked.
func (v Value) IsSecret() bool { return v.Env != "" && !v.Public }

// Header is a header of a Request.
type Header struct {
	Name   string `json:"name"`
	Prefix string `json:"prefix,omitempty"`
	Value
}
