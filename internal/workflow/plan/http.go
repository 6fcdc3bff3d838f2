package plan

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
)

// httpRequest is a compiled api.HTTP.
type httpRequest struct {
	spec            *api.HTTP
	url, body, json *Expression
	query           []namedValue
	headers         []*Expression
}

func resolveMethod(spec *api.HTTP) string {
	switch {
	case spec.Method != "":
		return spec.Method
	case spec.Body != nil || spec.JSON != nil:
		return http.MethodPost
	default:
		return http.MethodGet
	}
}

func (s fieldContext) compileRequest(spec *api.HTTP) *httpRequest {
	r := &httpRequest{spec: spec, url: s.enterField("url").compileTemplate(spec.URL)}
	if address, ok := getConstant(r.url); ok && spec.URLFrom == nil && !isHTTPURL(address.ToText()) {
		s.enterField("url").reportProblem("%.100q is not an address that begins with http:// or https://", address.ToText())
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Query)) {
		r.query = append(r.query, namedValue{name: name, value: s.enterField("query").enterField(name).compileJSON(new(spec.Query[name]))})
	}
	for i, header := range spec.Headers {
		r.headers = append(r.headers, s.enterField("headers").enterItem(i).enterField("value").compileTemplate(header.Value))
	}
	if spec.Body != nil {
		r.body = s.enterField("body").compileTemplate(*spec.Body)
	}
	if spec.JSON != nil {
		r.json = s.enterField("json").compileJSON(spec.JSON)
	}
	return r
}

func isHTTPURL(text string) bool {
	address, err := url.Parse(strings.TrimSpace(text))
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// renderQuery repeats a parameter for each item of a list.
func (q *httpRequest) renderQuery(r *renderer) url.Values {
	query := url.Values{}
	for _, parameter := range q.query {
		value, err := r.eval(parameter.value)
		r.recordError(err)
		for _, item := range listItems(value) {
			query.Add(parameter.name, r.checkArgument(parameter.value, item.ToText(), len(parameter.name)))
		}
	}
	return query
}

func (q *httpRequest) renderRequest(r *renderer) *api.HTTP {
	out := &api.HTTP{
		URL: strings.TrimSpace(r.renderArgument(q.url, 0)), URLFrom: q.spec.URLFrom, Method: resolveMethod(q.spec),
		Headers:      slices.Clone(q.spec.Headers),
		ExpectStatus: q.spec.ExpectStatus, CAFrom: q.spec.CAFrom,
	}
	for i, value := range q.headers {
		out.Headers[i].Value = r.renderArgument(value, len(out.Headers[i].Name))
	}
	if q.body != nil {
		out.Body = new(r.checkContentSize(q.body, r.renderText(q.body)))
	}
	if q.json != nil {
		value, err := r.eval(q.json)
		r.recordError(err)
		out.JSON = &api.JSON{Raw: []byte(r.checkContentSize(q.json, string(value.ToJSON())))}
	}
	return out
}
