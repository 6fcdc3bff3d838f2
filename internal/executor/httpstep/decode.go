package httpstep

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice.dev/sluice/internal/httpbody"
)

// readDecompressedBody reads the response body and decodes its Content-Encoding. net/http decodes only gzip, and only
// if it set Accept-Encoding itself.
func readDecompressedBody(response *http.Response) ([]byte, error) {
	body, err := readWithLimit(response.Body)
	if err != nil {
		return nil, fmt.Errorf("reading the response: %w", err)
	}
	encodings := strings.FieldsFunc(strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ",")),
		func(c rune) bool { return c == ',' || c == ' ' })
	for _, encoding := range slices.Backward(encodings) {
		if body, err = decompressBody(body, encoding); err != nil {
			return nil, fmt.Errorf("cannot decode the response's Content-Encoding %.40q: %w", encoding, err)
		}
	}
	return body, nil
}

func decompressBody(body []byte, encoding string) ([]byte, error) {
	if len(body) == 0 || encoding == "identity" || encoding == "utf-8" || encoding == "none" { // Some servers send the last two.
		return body, nil
	}
	reader, err := httpbody.NewDecompressor(encoding, body)
	switch {
	// RFC 9110 defines deflate as zlib, but some servers omit the zlib header.
	case errors.Is(err, zlib.ErrHeader):
		reader = flate.NewReader(bytes.NewReader(body))
	case errors.Is(err, httpbody.ErrUnsupportedEncoding):
		return nil, errors.New("only gzip and deflate are supported: set the Accept-Encoding header to one of them")
	case err != nil:
		return nil, err
	}
	return readWithLimit(reader)
}

func readWithLimit(reader io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, maxBodyBytes+1))
	if len(data) > maxBodyBytes {
		return nil, errTooLarge
	}
	return data, err
}

// charsetDeclarationPattern matches an XML declaration at the start of a document, or an HTML meta element.
var charsetDeclarationPattern = regexp.MustCompile(`(?i)(?:^\s*<\?xml[^>]*\sencoding|<meta[^>]*charset)\s*=\s*["']?([\w.:-]+)`)

// decodeText converts a body to UTF-8 by its byte order mark, the charset of its Content-Type, or its own declaration.
func decodeText(body []byte, charset string) ([]byte, error) {
	if charset == "" && !utf8.Valid(body) {
		if declared := charsetDeclarationPattern.FindSubmatch(body[:min(len(body), 1024)]); declared != nil {
			charset = string(declared[1])
		}
	}
	text, err := httpbody.DecodeText(body, charset)
	switch {
	case errors.Is(err, httpbody.ErrUnknownCharset):
		return nil, fmt.Errorf("the response is in the unknown charset %q: fetch it in a bash or python step", charset)
	case errors.Is(err, httpbody.ErrNotUTF8):
		return nil, errors.New("the response is not UTF-8 text and declares no other charset: use HEAD, or fetch it in a bash or python step")
	}
	return text, err
}
