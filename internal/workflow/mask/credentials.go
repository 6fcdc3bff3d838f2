package mask

import (
	"encoding/json/jsontext"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const credentialField = `(?i:(?:access|refresh|id)[-_]?token|client[-_]?secret)`

var (
	credentialName = regexp.MustCompile(`^` + credentialField + `$`)
	// credentialText matches such a field in JSON, in a form or URL, in JSON within a JSON string, in a Python
	// dictionary, and in XML.
	credentialText = regexp.MustCompile(`\b` + credentialField +
		`(?:"\s*:\s*("(?:[^"\\]|\\.)+")|=([^\s&"'<>;,\\]+)|\\+"\s*:\s*\\+"([^"]+?)\\+"|'\s*:\s*'([^']+)'|>([^\s<]+)</)`)
	// sourceCode matches what follows access_token= in a traceback, such as a variable or a call.
	sourceCode = regexp.MustCompile(`^[A-Za-z_.$(){}\[\]]{1,19}$`)
)

// IsCredentialField reports whether a field with this name holds an OAuth2 credential.
func IsCredentialField(name string) bool {
	return MayContainCredentials(name) && credentialName.MatchString(name)
}

// MayContainCredentials is a fast prefilter that is true for each text that contains a credential field.
func MayContainCredentials(text string) bool {
	return slices.ContainsFunc([]string{"oken", "OKEN", "ecret", "ECRET"}, func(part string) bool { return strings.Contains(text, part) })
}

// FindCredentials returns the values of the credential fields in text.
func FindCredentials(text string) (values []string) {
	if !MayContainCredentials(text) {
		return nil
	}
	for _, match := range credentialText.FindAllStringSubmatch(text, -1) {
		unquoted, _ := jsontext.AppendUnquote(nil, match[1]) // It is empty for the other syntaxes.
		unescaped, _ := url.QueryUnescape(match[2])
		for _, value := range append([]string{string(unquoted), unescaped}, match[2:]...) {
			if value != "" && value != Placeholder && !sourceCode.MatchString(match[2]) {
				values = append(values, value)
			}
		}
	}
	return values
}
