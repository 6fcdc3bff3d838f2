package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"sluice.dev/sluice/internal/httpbody"
)

var (
	errNotUTF8            = errors.New("the text is not UTF-8, and Content-Type declares no other charset")
	xmlDeclarationPattern = regexp.MustCompile(`^<\?xml\s[^>]*\bencoding\s*=\s*["']([^"']+)`)
)

// decodeText converts data from charset to UTF-8. A byte order mark overrides charset, and the default is UTF-8.
func decodeText(data []byte, charset string) ([]byte, error) {
	// Aliases such as utf8 are validated as UTF-8 too, because the UTF-8 decoder would replace invalid bytes silently.
	if encoding, _ := htmlindex.Get(charset); encoding == unicode.UTF8 {
		charset = ""
	}
	text, err := httpbody.DecodeText(data, charset)
	if errors.Is(err, httpbody.ErrUnknownCharset) {
		return nil, fmt.Errorf("the charset %.64q is unknown: send UTF-8", charset)
	} else if err != nil {
		return nil, errNotUTF8
	}
	return text, nil
}

// getXMLCharset returns the encoding in the XML declaration at the start of data, or "".
func getXMLCharset(data []byte) string {
	match := xmlDeclarationPattern.FindSubmatch(data)
	// .NET declares UTF-16 in XML that it sends as UTF-8. A declaration in real UTF-16 does not match.
	if match == nil || bytes.EqualFold(match[1], []byte("utf-16")) {
		return ""
	}
	return string(match[1])
}
