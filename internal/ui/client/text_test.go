package client_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	uiclient "sluice.dev/sluice/internal/ui/client"
)

func TestSanitizeText(t *testing.T) {
	for text, expected := range map[string]string{
		"café\t日本語 👩\u200d💻\n":  "café\t日本語 👩\u200d💻\n",
		"one\r\ntwo\rthree":     "one\ntwo\\rthree",
		"\x1b[2J\u009b\b\x7f":   `\x1b[2J\u009b\b\x7f`,
		"txt.\u202eexe \x9b[2J": "txt.\\u202eexe \uFFFD[2J",
	} {
		NewWithT(t).Expect(uiclient.SanitizeText(text)).To(Equal(expected))
	}
}

func TestTruncateLineReturnsOneValidLineWithinMaxLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, maxLength := NewWithT(t), rapid.IntRange(1, 50).Draw(t, "most")
		excerpt := uiclient.TruncateLine(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")), maxLength)
		g.Expect(utf8.ValidString(excerpt)).To(BeTrue())
		g.Expect(utf8.RuneCountInString(excerpt)).To(BeNumerically("<=", maxLength))
		g.Expect(strings.ContainsFunc(excerpt, unicode.IsControl)).To(BeFalse())
	})
}
