// Package records stores documents as Record objects, and reads them back through a cache.
package records

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

// partSize keeps a Record, whose data grows by a third in base64, under etcd's limit of 1.5 MiB.
const partSize = 768 << 10

// encodeDocument compresses doc and splits it into Records, in creation order. The Record named doc.Name is last, so its
// existence implies that all parts exist.
func encodeDocument(doc offload.Document, meta metav1.ObjectMeta) ([]*api.Record, error) {
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	if _, err := zip.Write(doc.Data); err != nil {
		return nil, err
	}
	if err := zip.Close(); err != nil {
		return nil, err
	}
	var parts []*api.Record
	for data := range slices.Chunk(compressed.Bytes(), partSize) {
		part := &api.Record{
			ObjectMeta: *meta.DeepCopy(),
			Spec:       api.RecordSpec{Format: api.RecordFormat, Size: int64(len(doc.Data)), Data: data},
		}
		part.Name = formatPartName(doc.Name, len(parts))
		metav1.SetMetaDataLabel(&part.ObjectMeta, api.LabelDocument, doc.Name)
		setSizeAnnotation(part)
		parts = append(parts, part)
	}
	parts[0].Spec.MoreParts = int32(len(parts) - 1)
	slices.Reverse(parts)
	return parts, nil
}

// decodeDocument fetches all parts of the document name and decompresses them.
func decodeDocument(name string, fetch func(name string) (*api.Record, error)) ([]byte, error) {
	head, err := fetch(name)
	if err != nil {
		return nil, err
	}
	if head.Spec.Format > api.RecordFormat {
		return nil, fmt.Errorf("record %s has format %d, which only a newer Sluice reads: upgrade", name, head.Spec.Format)
	}
	compressed := head.Spec.Data
	for i := 1; i <= int(head.Spec.MoreParts); i++ {
		part, err := fetch(formatPartName(name, i))
		if err != nil {
			return nil, err
		}
		compressed = append(compressed, part.Spec.Data...)
	}
	data, err := decompressData(compressed, head.Spec.Size)
	if err != nil {
		return nil, fmt.Errorf("%w: %s is damaged: %w", offload.ErrLost, name, err)
	}
	return data, nil
}

func decompressData(compressed []byte, size int64) ([]byte, error) {
	zip, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	// Read one byte past size, so that the reader verifies the gzip checksum.
	data, err := io.ReadAll(io.LimitReader(zip, size+1))
	if err == nil && int64(len(data)) != size {
		err = fmt.Errorf("decompressed size differs from spec.size %d", size)
	}
	return data, err
}

func formatPartName(name string, index int) string {
	if index == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, index)
}
