// Package mask replaces sensitive strings in text, in the encodings in which programs print them. It is pure.
package mask

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Placeholder replaces each masked range.
	Placeholder = "[redacted]"
	// MaxPatternLength bounds a pattern, in bytes. A longer string is matched in chunks, so that a search is linear in the text.
	// A caller that truncates a text needs this many bytes of context before the truncation offset.
	MaxPatternLength = 256

	// minSubstringLength is the number of characters below which a string is masked only as a whole token.
	minSubstringLength = 8
	digestPrefix       = Placeholder + ":"
)

// Set is an immutable set of sensitive strings, safe for concurrent use. The nil Set is empty.
type Set struct {
	// segments at least halve in size from one to the next. Sets share them, so an addition copies little.
	segments []*segment
}

// segment is an immutable part of a Set.
type segment struct {
	// values, substrings and tokens are sorted. The last two hold the patterns that are derived from values.
	values, substrings, tokens []string
	// prefixFilter is a Bloom filter of the first minSubstringLength bytes of substrings.
	prefixFilter   [1 << 10]uint64
	maxTokenLength int
	size           int
}

func (s *Set) listSegments() []*segment {
	if s == nil {
		return nil
	}
	return s.segments
}

// ListValues returns the strings of the set.
func (s *Set) ListValues() (values []string) {
	for _, part := range s.listSegments() {
		values = append(values, part.values...)
	}
	return values
}

// Size returns ComputeSize of the set's strings.
func (s *Set) Size() (size int) {
	for _, part := range s.listSegments() {
		size += part.size
	}
	return size
}

// ComputeSize returns the bytes of values with a fixed overhead for each, to which the memory of a Set is proportional.
func ComputeSize(values []string) (size int) {
	const overhead = 64
	for _, value := range values {
		size += len(value) + overhead
	}
	return size
}

// FindMissing returns the distinct values that are neither blank nor in the set, in order.
func (s *Set) FindMissing(values ...string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool {
		return strings.TrimSpace(value) == "" ||
			slices.ContainsFunc(s.listSegments(), func(part *segment) bool { return containsSorted(part.values, value) })
	})
}

// WithValues returns the union of the set and values.
func (s *Set) WithValues(values ...string) *Set {
	if values = s.FindMissing(values...); len(values) == 0 {
		return s
	}
	segments, added := s.listSegments(), newSegment(values)
	for last := len(segments) - 1; last >= 0 && segments[last].size < 2*added.size; last-- {
		segments, added = segments[:last], mergeSegments(segments[last], added)
	}
	return &Set{segments: append(slices.Clip(segments), added)}
}

func newSegment(values []string) *segment {
	s := &segment{values: values, size: ComputeSize(values)}
	for _, value := range values {
		for _, pattern := range derivePatterns(value) {
			if utf8.RuneCountInString(pattern) < minSubstringLength {
				s.tokens, s.maxTokenLength = append(s.tokens, pattern), max(s.maxTokenLength, len(pattern))
			} else {
				s.substrings = slices.AppendSeq(s.substrings, splitPattern(pattern))
			}
		}
	}
	for _, pattern := range s.substrings {
		word, bit := hashPrefix(pattern)
		s.prefixFilter[word] |= bit
	}
	s.substrings, s.tokens = mergeSorted(s.substrings), mergeSorted(s.tokens)
	return s
}

func mergeSegments(a, b *segment) *segment {
	merged := &segment{
		values: mergeSorted(a.values, b.values), substrings: mergeSorted(a.substrings, b.substrings), tokens: mergeSorted(a.tokens, b.tokens),
		maxTokenLength: max(a.maxTokenLength, b.maxTokenLength), size: a.size + b.size,
	}
	for i := range merged.prefixFilter {
		merged.prefixFilter[i] = a.prefixFilter[i] | b.prefixFilter[i]
	}
	return merged
}

// splitPattern yields chunks of MaxPatternLength that cover a pattern. The last one overlaps the one before it.
func splitPattern(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		last := max(len(pattern)-MaxPatternLength, 0)
		for start := 0; start < last; start += MaxPatternLength {
			if !yield(pattern[start : start+MaxPatternLength]) {
				return
			}
		}
		yield(pattern[last:])
	}
}

// mergeSorted returns the distinct strings of lists, in order.
func mergeSorted(lists ...[]string) []string {
	merged := slices.Concat(lists...)
	slices.Sort(merged)
	return slices.Compact(merged)
}

func containsSorted(sorted []string, text string) bool {
	_, found := slices.BinarySearch(sorted, text)
	return found
}

// ComputeDigest returns a hash of a name that must be compared but not shown. It returns a digest unchanged.
func ComputeDigest(name string) string {
	if strings.HasPrefix(name, digestPrefix) {
		return name
	}
	return fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256([]byte(name)))
}
