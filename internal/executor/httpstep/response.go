package httpstep

import (
	"bytes"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/executor/protocol"
)

// maxBodyBytes is the read limit for a response body. It exceeds the output limit, because JSON is compacted.
const maxBodyBytes = 4 * protocol.MaxSize

var errTooLarge = errors.New("the response is over 1 MiB")

// retryAfterPattern matches a number of seconds or an HTTP date, neither of which can contain a link.
var retryAfterPattern = regexp.MustCompile(`^(\d{1,10}|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)$`)

// stepOutput is the output of the step.
type stepOutput struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    any               `json:"body"`
}

// buildOutput returns the step's JSON output. On an error the output has no body, and may have no headers.
func (x *exchange) buildOutput(response *http.Response) ([]byte, error) {
	r := stepOutput{Status: response.StatusCode, Headers: map[string]string{}}
	if x.isNotification() {
		if delay := response.Header.Get("Retry-After"); retryAfterPattern.MatchString(delay) {
			r.Headers["retry-after"] = delay
		}
		return encodeOutput(r)
	}
	for name, values := range response.Header {
		if !x.isCredentialHeader(name) {
			r.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
		}
	}
	var bodyErr error
	r.Body, bodyErr = readBody(response)
	output, err := encodeOutput(r)
	if len(output) > protocol.MaxSize {
		bodyErr = errTooLarge
		output, err = encodeOutput(stepOutput{Status: r.Status, Headers: map[string]string{}})
	}
	return output, errors.Join(bodyErr, err)
}

func encodeOutput(r stepOutput) ([]byte, error) {
	var output bytes.Buffer
	encoder := json.NewEncoder(&output)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return bytes.TrimSpace(output.Bytes()), err
}

// readBody returns a JSON value if the body is declared as one or is an object or array, and otherwise its text.
func readBody(response *http.Response) (any, error) {
	body, err := readDecompressedBody(response)
	switch {
	case err != nil:
		return nil, err
	case len(body) == 0:
		return "", nil
	}
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // An invalid Content-Type is treated as absent.
	if body, err = decodeText(body, parameters["charset"]); err != nil {
		return nil, err
	}
	declared := strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
	text := bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !json.Valid(text) || !declared && text[0] != '{' && text[0] != '[' {
		return string(body), nil
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
