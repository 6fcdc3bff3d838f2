package httpstep

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/executor/httpstep/request"
)

const maxRedirects = 10

// redirectError reports a rejected redirect. Its message contains no server-supplied data except the status code.
type redirectError struct{ error }

// credentialHeaderPattern matches the names of headers that are treated as credentials regardless of their source.
var credentialHeaderPattern = regexp.MustCompile(
	`(?i)(^|[-_])(authorization|auth|cookie2?|api[-_]?key|secret|password|(auth|access|refresh|session|security|private|vault|id|csrf|xsrf|subject|api|^x|^)[-_]?token)$`)

func (x *exchange) newClient() (*http.Client, error) {
	roots, err := x.loadRootCAs()
	if err != nil {
		return nil, err
	}
	return &http.Client{
		// The client sets no timeout, because the step's timeout applies.
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			ForceAttemptHTTP2:      true,
			MaxResponseHeaderBytes: 256 << 10,
		},
		CheckRedirect: x.checkRedirect,
	}, nil
}

// loadRootCAs returns the system's CA certificates plus those of caFrom, or nil to use only the system's.
func (x *exchange) loadRootCAs() (*x509.CertPool, error) {
	file, set := x.lookupEnv(request.EnvCAFile)
	if !set {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) { // The optional caFrom key is missing.
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading caFrom: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("reading the system's certificates: %w", err)
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errors.New("caFrom holds no certificate: it must be PEM, as in -----BEGIN CERTIFICATE-----")
	}
	return roots, nil
}

func (x *exchange) checkRedirect(next *http.Request, via []*http.Request) error {
	switch status := next.Response.StatusCode; {
	case x.isExpectedStatus(status):
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return redirectError{fmt.Errorf("stopped after %d redirects", maxRedirects)}
	// Only HTTP 303 means that the request was processed. After another status, the GET would succeed without effect.
	case next.Method != via[len(via)-1].Method && status != http.StatusSeeOther:
		return redirectError{fmt.Errorf("HTTP %d redirects the %s, which would continue as a GET without its body: "+
			"use the redirect's target URL, or add %[1]d to expectStatus if it means success", status, via[len(via)-1].Method)}
	}
	// net/http has resolved the same Location, but from its decoded path.
	if location, err := url.Parse(next.Response.Header.Get("Location")); err == nil {
		escapeURL(location)
		next.URL = via[len(via)-1].URL.ResolveReference(location)
	}
	// net/http sets Referer to the previous URL, which may be secret.
	if next.Header.Del("Referer"); via[0].Header.Get("Referer") != "" {
		next.Header.Set("Referer", via[0].Header.Get("Referer"))
	}
	// After one cross-origin redirect, the chain stays untrusted even if it returns to the original origin.
	hops, trusted := append(slices.Clone(via), next), true
	for i, hop := range hops[1:] {
		trusted = trusted && isSameOrigin(hops[i].URL, hop.URL)
	}
	switch {
	case trusted:
		return nil
	case x.isNotification():
		return redirectError{errors.New("the server redirects to another host, which must not receive the link: use that host's URL")}
	}
	for name := range next.Header {
		if x.isCredentialHeader(name) {
			delete(next.Header, name)
		}
	}
	return nil
}

func (x *exchange) isCredentialHeader(header string) bool {
	return credentialHeaderPattern.MatchString(header) ||
		slices.ContainsFunc(x.secretHeaders, func(name string) bool { return strings.EqualFold(name, header) })
}

// isSameOrigin reports whether from and to have the same scheme, host and port, or to is the upgrade from http on port
// 80 to https on port 443.
func isSameOrigin(from, to *url.URL) bool {
	getSchemeAndPort := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(getSchemeAndPort(from) == getSchemeAndPort(to) || getSchemeAndPort(from) == "http:80" && getSchemeAndPort(to) == "https:443")
}
