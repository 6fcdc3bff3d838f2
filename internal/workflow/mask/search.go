package mask

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// minFragmentLength is the length of the shortest part of a sensitive string that MaskFragments masks, in bytes.
const minFragmentLength = 10

// span is a half-open range of byte offsets.
type span struct{ start, end int }

// HasMatch reports whether text contains a sensitive string.
func (s *Set) HasMatch(text string) bool { return len(s.findSpans(text)) > 0 }

// MaskText replaces each sensitive string in text with Placeholder.
func (s *Set) MaskText(text string) string { return replaceSpans(text, 0, s.findSpans(text)) }

// MaskTail masks text and returns at most its last size bytes. A string that the truncation splits is masked too, if text
// has MaxPatternLength bytes before that offset.
func (s *Set) MaskTail(text string, size int) string {
	masked := replaceSpans(text, findTailStart(text, size), s.findSpans(text))
	return masked[findTailStart(masked, size):]
}

func findTailStart(text string, size int) int {
	start := max(len(text)-size, 0)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return start
}

// MaskFragments is Mask for an error message, which may quote any part of a value.
func (s *Set) MaskFragments(text string) string {
	if s == nil {
		return text
	}
	offsets := map[string][]int{}
	for i := 0; i+minFragmentLength <= len(text); i++ {
		offsets[text[i:i+minFragmentLength]] = append(offsets[text[i:i+minFragmentLength]], i)
	}
	spans := s.findSpans(text)
	for _, value := range s.ListValues() {
		for i := 0; i+minFragmentLength <= len(value); i++ {
			fragment := value[i : i+minFragmentLength]
			for _, start := range offsets[fragment] {
				spans = append(spans, span{start, start + minFragmentLength})
			}
			delete(offsets, fragment)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, next := range spans {
		merged = appendSpan(merged, next)
	}
	return replaceSpans(text, 0, merged)
}

// findSpans returns the disjoint ranges of text that patterns cover, in order.
func (s *Set) findSpans(text string) (spans []span) {
	if s == nil {
		return nil
	}
	for i := range len(text) {
		for _, part := range s.segments {
			if length := max(part.matchSubstring(text[i:]), part.matchToken(text, i)); length > 0 {
				spans = appendSpan(spans, span{i, i + length})
			}
		}
	}
	return spans
}

func appendSpan(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && next.start <= spans[last].end {
		spans[last].end = max(spans[last].end, next.end)
		return spans
	}
	return append(spans, next)
}

// matchSubstring returns the length of the longest pattern that text starts with, or 0.
func (s *segment) matchSubstring(text string) int {
	if len(text) < minSubstringLength {
		return 0
	}
	if word, bit := hashPrefix(text); s.prefixFilter[word]&bit == 0 {
		return 0
	}
	// The longest pattern that is a prefix of text is also a prefix of the last pattern that sorts before text.
	for text = text[:min(len(text), MaxPatternLength)]; len(text) >= minSubstringLength; {
		index, found := slices.BinarySearch(s.substrings, text)
		if found {
			return len(text)
		} else if index == 0 {
			return 0
		}
		previous, common := s.substrings[index-1], 0
		for common < len(previous) && previous[common] == text[common] {
			common++
		}
		text = text[:common]
	}
	return 0
}

func hashPrefix(text string) (word, bit uint64) {
	hash := binary.LittleEndian.Uint64([]byte(text[:minSubstringLength])) * 0x9E3779B97F4A7C15 >> 48
	return hash / 64, 1 << (hash % 64)
}

// trailingEscape matches an escape sequence that ends with a letter or digit, after which a new token starts.
var trailingEscape = regexp.MustCompile(`(\\[nrt]|%[[:xdigit:]]{2}|\x1b\[[0-9;]*[mK])$`)

// matchToken returns the length of the longest short pattern that is a whole token at text[start:], or 0.
func (s *segment) matchToken(text string, start int) int {
	const maxEscapeLength = 24
	for end := min(start+s.maxTokenLength, len(text)); end > start; end-- {
		if end < len(text) && isAlphanumeric(text[end]) || !containsSorted(s.tokens, text[start:end]) {
			continue
		}
		if start == 0 || !isAlphanumeric(text[start-1]) || trailingEscape.MatchString(text[max(start-maxEscapeLength, 0):start]) {
			return end - start
		}
	}
	return 0
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// replaceSpans returns text[from:] with Placeholder for each span that reaches into it.
func replaceSpans(text string, from int, spans []span) string {
	if len(spans) == 0 {
		return text[from:]
	}
	var masked strings.Builder
	for _, s := range spans {
		if s.end > from {
			masked.WriteString(text[from:max(s.start, from)])
			masked.WriteString(Placeholder)
			from = s.end
		}
	}
	masked.WriteString(text[from:])
	// A chunk of a long pattern can end within a character.
	return strings.ToValidUTF8(masked.String(), "")
}
