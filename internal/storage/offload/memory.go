package offload

import (
	"fmt"

	"sluice.dev/sluice/internal/workflow/expr"
)

// MemorySource is a Source for running the engine without a cluster.
type MemorySource struct {
	documents map[string][]byte
	values    map[string]expr.Value
}

// NewMemorySource returns an empty Memory.
func NewMemorySource() *MemorySource {
	return &MemorySource{documents: map[string][]byte{}, values: map[string]expr.Value{}}
}

// StoreDocuments adds documents to m.
func (m *MemorySource) StoreDocuments(docs ...Document) {
	for _, doc := range docs {
		m.documents[doc.Name] = doc.Data
	}
}

// Bytes implements Source.
func (m *MemorySource) Bytes(name string) ([]byte, error) {
	data, ok := m.documents[name]
	if !ok {
		return nil, fmt.Errorf("%w: %s", ErrLost, name)
	}
	return data, nil
}

// Value implements Source.
func (m *MemorySource) Value(name string) (expr.Value, error) {
	if value, ok := m.values[name]; ok {
		return value, nil
	}
	data, err := m.Bytes(name)
	if err != nil {
		return expr.Value{}, err
	}
	value, err := expr.ParseJSON(data)
	if err != nil {
		return expr.Value{}, newCorruptRecordError(name, err)
	}
	m.values[name] = value
	return value, nil
}
