package records

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

// EncodeSingleRecord encodes a small document as one Record, for clients that watch Records instead of fetching them.
func EncodeSingleRecord(doc offload.Document, meta metav1.ObjectMeta) (*api.Record, error) {
	parts, err := encodeDocument(doc, meta)
	if err != nil {
		return nil, fmt.Errorf("compressing %s: %w", doc.Name, err)
	}
	if len(parts) > 1 {
		return nil, fmt.Errorf("%s does not fit in one Record", doc.Name)
	}
	return parts[0], nil
}

// DecodeSingleRecord decodes a document that is stored in one Record.
func DecodeSingleRecord(record *api.Record) ([]byte, error) {
	if record.Spec.MoreParts > 0 {
		return nil, fmt.Errorf("%s has more than one part", record.Name)
	}
	return decodeDocument(record.Name, func(string) (*api.Record, error) { return record, nil })
}
