// Package httpbody decodes the Content-Encoding and charset of an HTTP body, for the gateway and the http step.
// The runner binary imports it, so it must not depend on Kubernetes packages.
package httpbody

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Errors that callers translate into their own user-facing messages.
var (
	ErrUnsupportedEncoding = errors.New("unsupported Content-Encoding")
	ErrUnknownCharset      = errors.New("unknown charset")
	ErrNotUTF8             = errors.New("invalid UTF-8")
)

// NewDecompressor returns a reader that decodes body according to encoding, a single lower-case Content-Encoding value.
// The caller must limit the number of bytes that it reads.
func NewDecompressor(encoding string, body []byte) (io.Reader, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		return zlib.NewReader(bytes.NewReader(body))
	}
	return nil, ErrUnsupportedEncoding
}

// DecodeText converts data from charset to UTF-8. A byte order mark overrides charset. If charset is "" or "utf-8",
// invalid bytes are an error and are not replaced.
func DecodeText(data []byte, charset string) ([]byte, error) {
	var decoder transform.Transformer = transform.Nop
	if charset != "" && !strings.EqualFold(charset, "utf-8") {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, ErrUnknownCharset
		}
		decoder = encoding.NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(decoder), data)
	if err == nil && !utf8.Valid(text) {
		return nil, ErrNotUTF8
	}
	return text, err
}
