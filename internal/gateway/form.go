package gateway

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"sluice.dev/sluice/internal/workflow/expr"
)

// maxParts bounds the memory that a parsed multipart body uses.
const maxParts = 10_000

// formFields holds the values of each field, in order.
type formFields map[string][]expr.Value

// convertToObject returns each field as its value, or as a list if it is repeated.
func (f formFields) convertToObject() expr.Value {
	object := make(map[string]expr.Value, len(f))
	for name, values := range f {
		if object[name] = values[0]; len(values) > 1 {
			object[name] = expr.NewArray(values)
		}
	}
	return expr.NewObject(object)
}

// parseFields parses a URL-encoded form or query string, whose percent-escapes encode bytes in charset.
func parseFields(text, charset string) (expr.Value, error) {
	// net/url rejects an unescaped semicolon, which browsers and scripts send as a literal character.
	values, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return expr.Value{}, err
	}
	fields := formFields{}
	for rawName, rawValues := range values {
		name, err := decodeText([]byte(rawName), charset)
		if err != nil {
			return expr.Value{}, err
		}
		for _, rawValue := range rawValues {
			value, err := decodeText([]byte(rawValue), charset)
			if err != nil {
				return expr.Value{}, err
			}
			fields[string(name)] = append(fields[string(name)], expr.NewString(string(value)))
		}
	}
	return fields.convertToObject(), nil
}

// parseMultipart parses multipart/form-data.
func parseMultipart(body []byte, boundary, charset string) (expr.Value, error) {
	reader, fields := multipart.NewReader(bytes.NewReader(body), boundary), formFields{}
	for index := range maxParts + 1 {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF means that the body is truncated.
			return fields.convertToObject(), nil
		} else if err != nil {
			return expr.Value{}, err
		}
		value, err := parsePart(part, charset)
		if err != nil {
			return expr.Value{}, fmt.Errorf("part %d: %w", index+1, err)
		}
		fields[part.FormName()] = append(fields[part.FormName()], value)
	}
	return expr.Value{}, fmt.Errorf("there are more than %d parts", maxParts)
}

// parsePart returns a field as a string. It returns a file as an object with its content in text, or in base64 if the
// content is not text.
func parsePart(part *multipart.Part, defaultCharset string) (expr.Value, error) {
	if part.FormName() == "" {
		return expr.Value{}, errors.New("its Content-Disposition has no form-data name")
	}
	content, err := io.ReadAll(part)
	if err != nil {
		return expr.Value{}, err
	}
	contentType := part.Header.Get("Content-Type")
	_, parameters, _ := mime.ParseMediaType(contentType)
	if part.FileName() == "" {
		text, err := decodeText(content, cmp.Or(parameters["charset"], defaultCharset))
		return expr.NewString(string(text)), err
	}
	file := map[string]expr.Value{"filename": expr.NewString(part.FileName()), "contentType": expr.NewString(contentType)}
	// Without a charset the file is kept byte for byte: a binary file may begin like a byte order mark.
	if charset := parameters["charset"]; charset != "" {
		if text, err := decodeText(content, charset); err == nil {
			content = text
		}
	}
	if utf8.Valid(content) {
		file["text"] = expr.NewString(string(content))
	} else {
		file["base64"] = expr.NewString(base64.StdEncoding.EncodeToString(content))
	}
	return expr.NewObject(file), nil
}
