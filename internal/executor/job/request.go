package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/executor/httpstep/request"
	"sluice.dev/sluice/internal/executor/protocol"
)

// maxInlineBody is the largest body for which the encoded request fits in one variable, even if every byte is escaped.
const maxInlineBody = 16 << 10

func (m *manifest) configureRequest(work *executor.EvaluatedSpec, image string) error {
	m.container.Image, m.container.Command = image, []string{"sluice-runner"}
	m.setEnvValue(protocol.EnvMessageFile, m.container.TerminationMessagePath)
	spec := work.Request
	r := request.Request{
		Method: spec.Method, URL: m.buildRequestValue("SLUICE_URL", spec.URL, spec.URLFrom), Query: work.Query,
		Body: spec.Body, ExpectStatus: spec.ExpectStatus,
	}
	for i, header := range spec.Headers {
		value := m.buildRequestValue(fmt.Sprint("SLUICE_HEADER_", i), header.Value, header.ValueFrom)
		r.Headers = append(r.Headers, request.Header{Name: header.Name, Prefix: header.Prefix, Value: value})
	}
	if spec.JSON != nil {
		r.Body, r.JSON = new(cmp.Or(string(spec.JSON.Raw), "null")), true
	}
	if body := r.Body; body != nil && (len(*body) > maxInlineBody || !utf8.ValidString(*body)) {
		m.setEnvValue(request.EnvBodyFile, m.mountFile("body", "body", m.attachFile("body", *body)))
		r.Body = nil
	}
	if spec.CAFrom != nil {
		m.setEnvValue(request.EnvCAFile, m.mountFile("ca", "ca.pem", spec.CAFrom))
	}
	if work.Link != nil {
		r.LinkPlaceholder = work.Link.Placeholder
	}
	encoded, err := json.Marshal(r)
	if len(request.Env)+len(encoded) > executor.MaxEnvSize {
		return permanentError{api.ReasonLimitExceeded, errors.New("the URL, query and headers are over 128 KiB: send large values in the body")}
	}
	m.setEnvValue(request.Env, string(encoded))
	return err
}

// buildRequestValue returns text if from is nil. Otherwise it adds variable, which the kubelet sets from the Secret or ConfigMap.
func (m *manifest) buildRequestValue(variable, text string, from *api.ValueSource) request.Value {
	if from == nil {
		return request.Value{Text: text}
	}
	m.setEnvSource(variable, from)
	return request.Value{Env: variable, Public: from.SecretKeyRef == nil}
}
