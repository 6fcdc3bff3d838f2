package gateway

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/trigger/provider"
	"sluice.dev/sluice/internal/workflow/expr"
)

const (
	urlEncodedMediaType = "application/x-www-form-urlencoded"
	multipartMediaType  = "multipart/form-data"
)

var (
	jsonMediaTypePattern      = regexp.MustCompile(`[/+](x-)?json$`)
	jsonLinesMediaTypePattern = regexp.MustCompile(`/(x-)?(ndjson|jsonl|jsonlines|json-lines)$`)
	// logPrefixPattern matches the start of a text such as "[ERROR] disk full".
	logPrefixPattern = regexp.MustCompile(`^\[[^\[\]{"]*\]\s*\w`)
)

// parseBody returns event.body. If a form's only field is jsonField, it returns the JSON value in that field.
func parseBody(contentType string, body []byte, jsonField string) (expr.Value, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	charset := parameters["charset"]
	content := bytes.TrimPrefix(body, []byte("\uFEFF"))
	trimmed := bytes.TrimSpace(content)
	var form expr.Value
	var err error
	switch {
	case len(trimmed) == 0:
		return expr.Value{}, nil
	case bytes.ContainsAny(trimmed[:1], "{[<"):
		// curl sends the form Content-Type by default, but a form never starts like JSON or XML.
		return parseDocument(mediaType, charset, body)
	case mediaType == multipartMediaType:
		form, err = parseMultipart(body, parameters["boundary"], charset)
	case mediaType == urlEncodedMediaType && bytes.ContainsRune(content, '='):
		form, err = parseFields(string(content), charset)
	default:
		return parseDocument(mediaType, charset, body)
	}
	if err != nil {
		return form, fmt.Errorf("invalid form: %w", err)
	}
	if wrapped, ok := form.GetField(jsonField); ok && jsonField != "" && form.Len() == 1 {
		return expr.ParseJSON([]byte(wrapped.ToText()))
	}
	return form, nil
}

// parseDocument parses a body that is not a form: JSON, NDJSON, or else text.
func parseDocument(mediaType, charset string, body []byte) (expr.Value, error) {
	// A charset parameter has no effect on valid JSON, which is UTF-8 by definition (RFC 8259, section 11).
	if charset != "" && jsontext.Value(body).IsValid() {
		charset = ""
	}
	text, err := decodeText(body, cmp.Or(charset, getXMLCharset(body)))
	if err != nil {
		return expr.Value{}, err
	}
	if jsonLinesMediaTypePattern.MatchString(mediaType) {
		return parseJSONLines(text)
	}
	// Many senders send JSON as text/plain, or without a Content-Type.
	trimmed := bytes.TrimSpace(text)
	startsLikeJSON := len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[')
	isUnlabeled := mediaType == "" || mediaType == urlEncodedMediaType
	if jsonMediaTypePattern.MatchString(mediaType) || isUnlabeled && startsLikeJSON && !logPrefixPattern.Match(trimmed) {
		value, err := expr.ParseJSON(text)
		if err != nil {
			if lines, linesErr := parseJSONLines(text); linesErr == nil {
				return lines, nil
			}
		}
		return value, err
	}
	if startsLikeJSON || isUnlabeled {
		if value, err := expr.ParseJSON(text); err == nil {
			return value, nil
		}
	}
	return expr.NewString(string(text)), nil
}

// parseJSONLines returns a list with the value of each line that is not blank.
func parseJSONLines(text []byte) (expr.Value, error) {
	var values []expr.Value
	lineNumber := 0
	for line := range bytes.Lines(text) {
		if lineNumber++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		value, err := expr.ParseJSON(line)
		if err != nil {
			return value, fmt.Errorf("line %d: %w", lineNumber, err)
		}
		values = append(values, value)
	}
	return expr.NewArray(values), nil
}

// newEvent builds the event variable of the trigger's expressions. Call Provider.RemoveCredentials before storing it.
func newEvent(r *http.Request, body expr.Value) (expr.Value, error) {
	query, err := parseFields(r.URL.RawQuery, "")
	if err != nil {
		return query, fmt.Errorf("invalid query: %w", err)
	}
	headers := make(map[string]expr.Value, len(r.Header))
	for name, values := range r.Header {
		if !provider.IsCredentialName(name) {
			headers[strings.ToLower(name)] = expr.NewString(strings.Join(values, ", "))
		}
	}
	return expr.NewObject(map[string]expr.Value{"body": body, "headers": expr.NewObject(headers), "query": query}), nil
}
