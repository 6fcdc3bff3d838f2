package gateway

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/httpbody"
)

// getContentEncoding returns a request's Content-Encoding in lower case, or "" if its body is not compressed.
func getContentEncoding(header http.Header) string {
	encoding := strings.ToLower(strings.Join(header.Values("Content-Encoding"), ", "))
	// Some senders put their charset in this header.
	if slices.Contains([]string{"identity", "none", "utf-8", "utf8"}, encoding) {
		return ""
	}
	return encoding
}

// decompressBody decodes body according to encoding. It acquires each output byte from the budget, and stops after
// maxBodyBytes.
func (r *budgetedReader) decompressBody(encoding string, body []byte) ([]byte, *reply) {
	if encoding == "" || len(body) == 0 {
		return body, nil
	}
	decompressor, err := httpbody.NewDecompressor(encoding, body)
	if errors.Is(err, httpbody.ErrUnsupportedEncoding) {
		return nil, newReplyf(unsupportedEncoding, "Content-Encoding %.64q is not supported: send gzip, deflate or an uncompressed body", encoding)
	}
	if err == nil {
		r.reader = io.LimitReader(decompressor, maxBodyBytes+1)
		body, err = io.ReadAll(r)
	}
	switch {
	case errors.Is(err, errBufferBudgetExceeded):
		return nil, newOverloadedReply()
	case err != nil:
		return nil, newReplyf(malformed, "the body is not valid for Content-Encoding %s: %v", encoding, err)
	case len(body) > maxBodyBytes:
		return nil, newReplyf(tooLarge, "the body is over %d MiB after decompression: send a reference to the data instead", maxBodyBytes>>20)
	}
	return body, nil
}
