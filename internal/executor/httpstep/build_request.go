package httpstep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"

	"sluice.dev/sluice/internal/executor/httpstep/request"
)

func (x *exchange) newRequest(ctx context.Context) (*http.Request, error) {
	link, _ := x.lookupEnv(request.EnvLink)
	x.secrets = x.secrets.WithValues(link)
	address, err := x.buildURL(link)
	if err != nil {
		return nil, err
	}
	body, hasBody, err := x.buildBody(link)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if hasBody {
		method = http.MethodPost
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.connected.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, cmp.Or(x.spec.Method, method), address.String(), strings.NewReader(body))
	if err != nil {
		return nil, unwrapURLError(err)
	}
	x.setHeaders(req, link)
	setDefaultHeader(req.Header, "User-Agent", "sluice")
	if x.spec.JSON {
		setDefaultHeader(req.Header, "Content-Type", "application/json")
	} else if hasBody {
		setDefaultHeader(req.Header, "Content-Type", "text/plain; charset=utf-8")
	}
	return req, nil
}

// lookupTrimmedEnv reads a variable that the kubelet set from a Secret or ConfigMap, and trims whitespace, because such
// values often have an accidental trailing newline.
func (x *exchange) lookupTrimmedEnv(variable string) (string, bool) {
	value, found := x.lookupEnv(variable)
	return strings.TrimSpace(value), found
}

func (x *exchange) substituteLink(text, link string) string {
	if !x.isNotification() {
		return text
	}
	return strings.ReplaceAll(text, x.spec.LinkPlaceholder, link)
}

func (x *exchange) buildURL(link string) (*url.URL, error) {
	text, field := strings.TrimSpace(x.substituteLink(x.spec.URL.Text, url.QueryEscape(link))), "url"
	secret := x.spec.URL.IsSecret()
	if x.spec.URL.Env != "" {
		text, _ = x.lookupTrimmedEnv(x.spec.URL.Env)
		field = "the value of urlFrom"
	}
	address, err := url.Parse(text)
	switch {
	case err != nil && !secret && strings.Contains(text, "://"): // The parse error quotes parts of the URL.
		return nil, fmt.Errorf("url is not valid: %w", unwrapURLError(err))
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New(field + " must be a valid address that begins with http:// or https://")
	case secret:
		x.secrets = x.secrets.WithValues(text)
		x.secretHost = address.Hostname()
	}
	query := url.Values{}
	for name, values := range x.spec.Query {
		for _, value := range values {
			query.Add(name, x.substituteLink(value, link))
		}
	}
	// The URL's own query string may be signed, so it is not re-encoded.
	if escapeURL(address); address.RawQuery != "" && len(query) > 0 {
		address.RawQuery += "&"
	}
	address.RawQuery += query.Encode()
	return address, nil
}

// escapeURL percent-encodes the characters that are invalid in a request line, and preserves existing escapes.
// Otherwise net/url re-encodes the path from its decoded form, which turns %2F into a slash, and sends the query
// unescaped.
func escapeURL(address *url.URL) {
	address.RawPath, address.RawQuery = escapeBytes(address.RawPath, "\"<>\\^`{|}"), escapeBytes(address.RawQuery, `"`)
}

// escapeBytes encodes spaces, control characters, bytes outside ASCII, and those in reserved.
func escapeBytes(text, reserved string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte(reserved, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

func (x *exchange) buildBody(link string) (body string, present bool, err error) {
	if file, isSet := x.lookupEnv(request.EnvBodyFile); isSet {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", false, fmt.Errorf("reading the body: %w", err)
		}
		x.spec.Body = new(string(content))
	}
	if x.spec.Body == nil {
		return "", false, nil
	}
	if x.spec.JSON {
		quoted, _ := json.Marshal(link) // Marshaling a string cannot fail.
		link = string(quoted[1 : len(quoted)-1])
	}
	return x.substituteLink(*x.spec.Body, link), true, nil
}

func (x *exchange) setHeaders(req *http.Request, link string) {
	for _, header := range x.spec.Headers {
		// A YAML block scalar ends with a newline, which is invalid in a header value.
		value := strings.TrimRight(x.substituteLink(header.Text, link), "\r\n")
		if header.Env != "" {
			var found bool
			if value, found = x.lookupTrimmedEnv(header.Env); !found {
				continue // The header's optional key is missing.
			}
		}
		if header.IsSecret() {
			x.secrets = x.secrets.WithValues(value, header.Prefix+value)
			x.secretHeaders = append(x.secretHeaders, header.Name)
		}
		if strings.EqualFold(header.Name, "Host") {
			req.Host = header.Prefix + value
		} else {
			req.Header.Add(header.Name, header.Prefix+value)
		}
	}
}

func setDefaultHeader(header http.Header, name, value string) {
	if header.Values(name) == nil {
		header.Set(name, value)
	}
}
