package gateway

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"
)

func compressText[W io.WriteCloser](t *testing.T, newWriter func(io.Writer) W, text string) string {
	var compressed bytes.Buffer
	writer := newWriter(&compressed)
	if _, err := io.WriteString(writer, text); err != nil || writer.Close() != nil {
		t.Fatal("cannot compress the text", err)
	}
	return compressed.String()
}

func TestDecompress(t *testing.T) {
	largest, gzipped := strings.Repeat("x", maxBodyBytes), compressText(t, gzip.NewWriter, "text")
	for _, c := range []struct {
		name, encoding, body, expectedContent string
		budget                                int64
		expectedOutcome                       outcome
	}{
		{"gzip", "GZIP", gzipped, "text", maxBufferedBytes, ""},
		{"two gzip members", "x-gzip", gzipped + gzipped, "texttext", maxBufferedBytes, ""},
		{"deflate", "deflate", compressText(t, zlib.NewWriter, "text"), "text", maxBufferedBytes, ""},
		{"identity", "identity", "text", "text", maxBufferedBytes, ""},
		{"a charset as the encoding", "UTF-8", "text", "text", maxBufferedBytes, ""},
		{"an empty body", "gzip", "", "", maxBufferedBytes, ""},
		{"at the size limit", "gzip", compressText(t, gzip.NewWriter, largest), largest, maxBufferedBytes, ""},
		{"1 GiB of content", "gzip", strings.Repeat(compressText(t, gzip.NewWriter, largest), 205), "", maxBufferedBytes, tooLarge},
		{"over the shared budget", "gzip", gzipped, "", 3, unavailable},
		{"truncated", "gzip", gzipped[:len(gzipped)-1], "", maxBufferedBytes, malformed},
		{"not compressed", "gzip", "text", "", maxBufferedBytes, malformed},
		{"unsupported", "br", "text", "", maxBufferedBytes, unsupportedEncoding},
	} {
		reader := &budgetedReader{budget: semaphore.NewWeighted(c.budget)}
		content, rejection := reader.decompressBody(getContentEncoding(http.Header{"Content-Encoding": {c.encoding}}), []byte(c.body))
		var actualOutcome outcome
		if rejection != nil {
			actualOutcome = rejection.Outcome
		}
		if string(content) != c.expectedContent || actualOutcome != c.expectedOutcome || reader.acquiredBytes > maxBodyBytes+1 {
			t.Errorf("%s: content = %.20q, rejection = %v, acquired bytes = %d", c.name, content, rejection, reader.acquiredBytes)
		}
	}
}
