package expr

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	jsonWhitespace = " \t\r\n"
	byteOrderMark  = "\uFEFF"
)

// commonJSONErrors maps the text at the offset of a syntax error to its cause.
var commonJSONErrors = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^(?i:-?(nan|inf(inity)?))\b`), "NaN and Infinity are not JSON numbers; write null"},
	{regexp.MustCompile(`^(True|False|None)\b`), "JSON writes True, False and None as true, false and null"},
	{regexp.MustCompile(`^,\s*[]}]`), "a trailing comma is not allowed"},
	{regexp.MustCompile(`^'`), "JSON strings take double quotes, not single quotes"},
	{regexp.MustCompile(`^/[/*]`), "JSON has no comments"},
	{regexp.MustCompile(`^` + byteOrderMark), "a byte order mark is not allowed"},
}

// findSyntaxError returns the position and the cause of the first syntax error in data, or nil if data is one JSON
// value. The message quotes no word of data, as a fragment of a secret could not be masked.
func findSyntaxError(data []byte) error {
	// Invalid UTF-8 here means a lone surrogate escape, which ParseJSON accepts.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	if err == nil {
		rest := bytes.TrimLeft(data[decoder.InputOffset():], jsonWhitespace)
		if len(rest) == 0 {
			return nil
		}
		return newSyntaxError(data, len(data)-len(rest), "more text follows the first value")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return newSyntaxError(data, len(data), "unexpected end of input")
	}
	offset := min(int(syntax.ByteOffset), len(data))
	// The decoder stops inside a word such as nan or -Infinity, and after a trailing comma.
	wordStart := len(bytes.TrimRight(data[:offset], "-nN"))
	previousToken := max(len(bytes.TrimRight(data[:offset], jsonWhitespace))-1, 0)
	for _, commonError := range commonJSONErrors {
		for _, start := range []int{wordStart, offset, previousToken} {
			if commonError.pattern.Match(data[start:]) {
				return newSyntaxError(data, start, commonError.cause)
			}
		}
	}
	return newSyntaxError(data, offset, syntax.Err.Error())
}

func newSyntaxError(data []byte, offset int, cause string) error {
	before := data[:offset]
	line, column := 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("invalid JSON at line %d, column %d: %s", line, column, cause)
}

// ExplainUnparsedJSON returns why text that starts like a JSON object or array is not one, as a clause that starts
// with "; ". For valid JSON and for any other text it returns "".
func ExplainUnparsedJSON(text string) string {
	// A step's output may start with a byte order mark, so that is not the cause.
	text = strings.TrimPrefix(text, byteOrderMark)
	start := strings.TrimLeft(text, jsonWhitespace)
	if !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return ""
	}
	if err := findSyntaxError([]byte(text)); err != nil {
		return "; the text was not parsed because it is " + err.Error()
	}
	return ""
}
