package mask

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// derivePatterns returns the texts that disclose a value: itself, its lines and its credential parts, in each encoding.
func derivePatterns(value string) []string {
	trimmed := strings.TrimSpace(value)
	texts := []string{trimmed}
	for line := range strings.FieldsFuncSeq(trimmed, func(c rune) bool { return c == '\n' || c == '\r' }) {
		// A line of punctuation, such as a closing brace, discloses nothing.
		if line = strings.TrimSpace(line); strings.ContainsFunc(line, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }) {
			texts = append(append(texts, line), findCredentialParts(line)...)
		}
	}
	slices.Sort(texts)
	var patterns []string
	for _, text := range slices.Compact(texts) {
		patterns = append(patterns, escapeText(text)...)
	}
	// echo appends a newline to what it pipes into base64.
	for _, text := range slices.Compact([]string{trimmed + "\n", value, trimmed}) {
		patterns = append(patterns, encodeBinary(text)...)
	}
	slices.Sort(patterns)
	return slices.DeleteFunc(slices.Compact(patterns), func(pattern string) bool { return pattern == "" })
}

var (
	// credentialAssignment matches key=value and key: value where the key names a credential.
	credentialAssignment = regexp.MustCompile(`(?i)(?:token|key|secret|sig|signature|pass|passwd|password|pwd|auth|code)["']?\s*[=:]\s*["']?([^\s"'&;,]+)`)
	percentEscape        = regexp.MustCompile(`%[0-9A-F]{2}`)
	htmlEscapesInJSON    = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
)

// findCredentialParts returns the parts of a URL, a header or a line of configuration that a program may print alone.
func findCredentialParts(line string) (parts []string) {
	for part := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(" \t,;=:\"'/?&@", c) }) {
		// Other parts are ordinary words, which unrelated text uses too.
		if len(part) >= 2*minSubstringLength || len(part) >= minSubstringLength && strings.ContainsAny(part, "0123456789") {
			parts = append(parts, part)
		}
	}
	for _, match := range credentialAssignment.FindAllStringSubmatch(line, -1) {
		parts = append(parts, match[1])
	}
	if address, err := url.Parse(line); err == nil {
		if password, ok := address.User.Password(); ok {
			parts = append(parts, password, base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
		}
	}
	credentials := line
	if scheme, rest, _ := strings.Cut(line, " "); strings.EqualFold(scheme, "Basic") || strings.EqualFold(scheme, "Bearer") {
		credentials, parts = rest, append(parts, rest)
	}
	if decoded, err := base64.StdEncoding.DecodeString(credentials); err == nil && utf8.Valid(decoded) {
		if _, password, ok := strings.Cut(string(decoded), ":"); ok {
			parts = append(parts, string(decoded), strings.TrimSpace(password))
		}
	}
	return parts
}

// escapeText returns text as it appears in a log, a URL, HTML, and string literals of JSON, Go, Python and the shell.
func escapeText(text string) []string {
	query := url.QueryEscape(text)
	if query == text {
		return []string{text}
	}
	component := strings.ReplaceAll(query, "+", "%20")
	quoted, _ := jsontext.AppendQuote(nil, text) // The only error is for invalid UTF-8, which is replaced.
	inJSON, inGo := string(quoted[1:len(quoted)-1]), strconv.Quote(text)
	backslashed := strings.ReplaceAll(text, `\`, `\\`)
	return []string{
		strings.ToValidUTF8(text, string(utf8.RuneError)), html.EscapeString(text),
		query, component, strings.ReplaceAll(component, "%2F", "/"), url.PathEscape(text),
		percentEscape.ReplaceAllStringFunc(query, strings.ToLower), percentEscape.ReplaceAllStringFunc(component, strings.ToLower),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), htmlEscapesInJSON.Replace(inJSON), escapeNonASCII(inJSON), inGo[1 : len(inGo)-1],
		backslashed, strings.ReplaceAll(backslashed, "'", `\'`), escapeBytes(backslashed, `\x%02x`), escapeBytes(backslashed, `\%03o`),
		strings.ReplaceAll(text, "'", `'\''`), strings.ReplaceAll(text, "'", `'"'"'`),
	}
}

// escapeNonASCII writes characters outside ASCII as Python's json module does.
func escapeNonASCII(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// escapeBytes writes each byte outside ASCII in a format.
func escapeBytes(text, format string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < utf8.RuneSelf {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, format, c)
		}
	}
	return string(escaped)
}

// encodeBinary returns text in hex and base64: alone, wrapped in lines, and as a part of longer data.
func encodeBinary(text string) []string {
	exact := base64.StdEncoding.EncodeToString([]byte(text))
	patterns := []string{exact}
	if len(text) < minSubstringLength {
		return patterns
	}
	patterns = append(patterns, hex.EncodeToString([]byte(text)))
	for _, lineWidth := range []int{64, 76} {
		for line := range slices.Chunk([]byte(exact), lineWidth) {
			patterns = append(patterns, string(line))
		}
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		patterns = append(patterns, encoding.EncodeToString([]byte(text)))
		// Within longer data, the text starts at one of three offsets in a group, and shares the characters at its ends.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), text...))
			patterns = append(patterns, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
		}
	}
	return patterns
}
