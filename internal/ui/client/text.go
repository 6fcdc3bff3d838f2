package client

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// SanitizeText escapes terminal control characters and bidirectional overrides. It keeps newlines and tabs.
func SanitizeText(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	if !strings.ContainsFunc(text, needsEscaping) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if needsEscaping(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func needsEscaping(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r >= '\u202a' && unicode.Is(unicode.Bidi_Control, r))
}

// TruncateLine returns text as one sanitized line of at most maxLength characters.
func TruncateLine(text string, maxLength int) string {
	line := []rune(strings.Join(strings.Fields(SanitizeText(text)), " "))
	if len(line) <= maxLength {
		return string(line)
	}
	return string(line[:maxLength-1]) + "…"
}

// FormatValue returns a string unquoted, and any other value as indented JSON.
func FormatValue(value expr.Value) string {
	if value.Kind() == expr.KindString {
		return value.ToText()
	}
	var indented bytes.Buffer
	// A Value is always valid JSON.
	_ = json.Indent(&indented, value.ToJSON(), "", "  ")
	return indented.String()
}

// FormatDuration formats a duration with at most two units.
func FormatDuration(duration time.Duration) string {
	switch {
	case duration < time.Second:
		return max(duration, 0).Round(time.Millisecond).String()
	case duration < time.Hour:
		return string(api.FormatDuration(duration))
	case duration < api.Day:
		return string(api.FormatDuration(duration.Round(time.Minute)))
	default:
		return string(api.FormatDuration(duration.Round(time.Hour)))
	}
}
