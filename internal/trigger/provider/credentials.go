package provider

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/workflow/expr"
)

// minSubstringLength is the minimum length of a secret that is also matched as a substring of a value.
const minSubstringLength = 8

var (
	credentialNamePattern = regexp.MustCompile(`(?i)((^|[-_.\[])(auth|sig|jwt|oidc|pwd|bearer)|authorization|cookie|token|secret|passw(or)?d|signature|hmac|credentials?|` +
		`(api|access|auth|private|secret|subscription|functions)[-_]?key)\d*([-_.\[\]]|$)`)
	queryFieldNamePattern = regexp.MustCompile(`[?&]([^=&?]+)=`)
)

// IsCredentialName reports whether a header or query field with this name authenticates a sender or a proxy.
func IsCredentialName(name string) bool { return credentialNamePattern.MatchString(name) }

// RemoveCredentials returns event as it may be stored, without the headers and query fields that are named like a
// credential or contain secret, and without the provider's token in the body.
func (p *Provider) RemoveCredentials(event expr.Value, secret string) expr.Value {
	secret = strings.TrimSpace(secret)
	fields := copyFields(event)
	for _, part := range []string{"headers", "query"} {
		fields[part] = deleteFields(fields[part], func(name string, value expr.Value) bool {
			return IsCredentialName(name) || containsSecret(expr.NewString(name), secret) || containsSecret(value, secret) || hasCredentialInURL(value.ToText())
		})
	}
	if _, ok := fields["body"].GetField(p.tokenField); ok && p.tokenField != "" {
		fields["body"] = deleteFields(fields["body"], func(name string, _ expr.Value) bool { return name == p.tokenField })
	}
	return expr.NewObject(fields)
}

// containsSecret reports whether value contains secret, raw or URL-escaped. value is a string, or the list of values of
// a repeated query field.
func containsSecret(value expr.Value, secret string) bool {
	if value.Kind() == expr.KindArray {
		for i := range value.Len() {
			if containsSecret(value.GetItem(i), secret) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc([]string{secret, url.QueryEscape(secret), url.PathEscape(secret)}, func(form string) bool {
		return value.ToText() == form || len(secret) >= minSubstringLength && strings.Contains(value.ToText(), form)
	})
}

// hasCredentialInURL detects a copy of the request's URL, which proxies add in headers such as X-Original-URI.
func hasCredentialInURL(text string) bool {
	return slices.ContainsFunc(queryFieldNamePattern.FindAllStringSubmatch(text, -1), func(match []string) bool { return IsCredentialName(match[1]) })
}

func copyFields(object expr.Value) map[string]expr.Value {
	fields := make(map[string]expr.Value, object.Len())
	for _, name := range object.GetKeys() {
		fields[name], _ = object.GetField(name)
	}
	return fields
}

func deleteFields(object expr.Value, shouldDelete func(name string, value expr.Value) bool) expr.Value {
	fields := copyFields(object)
	maps.DeleteFunc(fields, shouldDelete)
	return expr.NewObject(fields)
}
