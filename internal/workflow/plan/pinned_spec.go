package plan

import (
	"encoding/json"
	"fmt"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

// PinPrefix is the name prefix of the Record of a pinned spec.
const PinPrefix = "workflow"

// BuildPinnedRecord returns the Record that stores a spec for the runs that use it. Equal specs share one.
func BuildPinnedRecord(spec *api.WorkflowSpec) (offload.Document, error) {
	data, err := json.Marshal(spec)
	if err != nil {
		return offload.Document{}, fmt.Errorf("cannot encode the Workflow spec: %w", err)
	}
	doc := offload.NewDocument(PinPrefix, "", data)
	doc.Shared = true
	return doc, nil
}

// ReadPinnedSpec reads and decodes the pinned spec in the named Record.
func ReadPinnedSpec(records offload.Source, name string) (*api.WorkflowSpec, error) {
	data, err := records.Bytes(name)
	if err != nil {
		return nil, err
	}
	var spec api.WorkflowSpec
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, fmt.Errorf("%w: %s is not a valid Workflow spec: %w", offload.ErrLost, name, err)
	}
	return &spec, nil
}
