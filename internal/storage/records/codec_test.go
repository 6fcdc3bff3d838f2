package records

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

func decodeParts(parts []*api.Record) ([]byte, error) {
	return decodeDocument("doc", func(name string) (*api.Record, error) {
		if i := slices.IndexFunc(parts, func(part *api.Record) bool { return part.Name == name }); i >= 0 {
			return parts[i].DeepCopy(), nil
		}
		return nil, offload.ErrLost
	})
}

func TestDecodeRoundTripsOrDetectsCorruption(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Random data is incompressible, so its size determines the number of parts.
		data := make([]byte, rapid.SampledFrom([]int{0, 1000, partSize - 100, 2 * partSize}).Draw(t, "size")+rapid.IntRange(0, 200).Draw(t, "more"))
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
		parts, err := encodeDocument(offload.Document{Name: "doc", Data: data}, metav1.ObjectMeta{})
		if err != nil || parts[len(parts)-1].Name != "doc" {
			t.Fatalf("the part with the document's name is not stored last: %v", err)
		}
		if actual, err := decodeParts(parts); err != nil || !bytes.Equal(actual, data) {
			t.Fatalf("decoded %d of %d bytes: %v", len(actual), len(data), err)
		}

		i := rapid.IntRange(0, len(parts)-1).Draw(t, "part")
		switch spec := &parts[i].Spec; rapid.SampledFrom([]string{"missing", "cut", "changed"}).Draw(t, "damage") {
		case "missing":
			parts = slices.Delete(parts, i, i+1)
		case "cut":
			spec.Data = spec.Data[:len(spec.Data)-1]
		default:
			spec.Data[len(spec.Data)-1]++
		}
		if actual, err := decodeParts(parts); !errors.Is(err, offload.ErrLost) && !bytes.Equal(actual, data) {
			t.Fatalf("corrupt parts decoded to %d different bytes with error %v", len(actual), err)
		}
	})
}

func TestNewerFormatIsNotAPermanentError(t *testing.T) {
	_, err := decodeParts([]*api.Record{{Name: "doc", Spec: api.RecordSpec{Format: api.RecordFormat + 1}}})
	if err == nil || errors.Is(err, offload.ErrLost) {
		t.Errorf("got %v, which would end the run instead of waiting for an upgrade", err)
	}
}

func TestCacheSizeIsBounded(t *testing.T) {
	c, data := newDocumentCache(), make([]byte, maxCacheBytes/4)
	for i := range 6 {
		c.putEntry(types.NamespacedName{Name: strconv.Itoa(i)}, data)
	}
	_, oldest := c.getEntry(types.NamespacedName{Name: "1"})
	_, recent := c.getEntry(types.NamespacedName{Name: "2"})
	if oldest || !recent || c.totalBytes != maxCacheBytes {
		t.Errorf("totalBytes = %d, oldest cached = %t, recent cached = %t", c.totalBytes, oldest, recent)
	}
}
