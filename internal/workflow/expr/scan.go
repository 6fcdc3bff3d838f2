package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	openDelimiter  = "${{"
	closeDelimiter = "}}"
)

// source is the original text of a template.
type source struct {
	text string
	// path locates text within a JSON value. It is nil for a standalone template.
	path *jsonPath
}

// span is the byte range of one expression in its source, excluding the delimiters.
type span struct{ start, end int }

// findExpressions returns the span of each ${{ }} expression in the source.
func (s source) findExpressions() ([]span, error) {
	var codes []span
	for from := 0; ; {
		offset := strings.Index(s.text[from:], openDelimiter)
		if offset < 0 {
			return codes, nil
		}
		start := from + offset + len(openDelimiter)
		end := findCloseDelimiter(s.text, start)
		if end < 0 {
			return nil, s.newErrorAt(from+offset,
				`this ${{ has no matching }}; check its quotes and braces, or write ${{ "${{" }} for the text itself`)
		}
		codes = append(codes, span{start, end})
		from = end + len(closeDelimiter)
	}
}

// findCondition returns the span of the single expression of a condition.
func (s source) findCondition() (span, error) {
	first := strings.Index(maskStringsAndComments(s.text), openDelimiter)
	if first < 0 {
		return span{0, len(s.text)}, nil
	}
	codes, err := s.findExpressions()
	if err != nil {
		return span{}, err
	}
	if before, after := s.getSurroundingText(codes[0]); strings.TrimSpace(before+after) != "" {
		return span{}, s.newErrorAt(first, "a condition is one expression; put ${{ }} around all of it, or leave it out")
	}
	return codes[0], nil
}

// getSurroundingText returns the text before and after the delimiters of code.
func (s source) getSurroundingText(code span) (before, after string) {
	return s.text[:code.start-len(openDelimiter)], s.text[code.end+len(closeDelimiter):]
}

// findCloseDelimiter returns the offset of the }} that closes the expression at offset start, or -1.
func findCloseDelimiter(text string, start int) int {
	depth := 0
	for i := start; i < len(text); {
		if end := skipStringOrComment(text, i); end > i {
			i = end
			continue
		}
		switch {
		case depth == 0 && strings.HasPrefix(text[i:], closeDelimiter):
			return i
		case text[i] == '{':
			depth++
		case text[i] == '}' && depth > 0:
			depth--
		}
		i++
	}
	return -1
}

// skipStringOrComment returns the end offset of the CEL string or comment that starts at i, or i if there is none.
func skipStringOrComment(text string, i int) int {
	switch {
	case text[i] == '"' || text[i] == '\'' || text[i] == '`':
		return findStringEnd(text, i)
	case strings.HasPrefix(text[i:], "//"):
		for i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], closeDelimiter) {
			i++
		}
	}
	return i
}

func findStringEnd(text string, start int) int {
	prefix := strings.ToLower(text[max(start-2, 0):start])
	raw := strings.HasSuffix(prefix, "r") || prefix == "rb"
	quotes := text[start : start+1]
	if triple := strings.Repeat(quotes, 3); strings.HasPrefix(text[start:], triple) {
		quotes = triple
	}
	for i := start + len(quotes); i < len(text); i++ {
		if strings.HasPrefix(text[i:], quotes) {
			return i + len(quotes)
		}
		if text[i] == '\\' && !raw {
			i++
		}
	}
	return len(text)
}

// maskStringsAndComments replaces the string literals and comments in code with spaces.
func maskStringsAndComments(code string) string {
	out := []byte(code)
	for i := 0; i < len(code); {
		end := skipStringOrComment(code, i)
		for j := i; j < end; j++ {
			out[j] = ' '
		}
		i = max(end, i+1)
	}
	return string(out)
}

// newErrorAt returns a single-line error with the line and column of a byte offset into the source.
func (s source) newErrorAt(offset int, message string) error {
	before := s.text[:offset]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	location := fmt.Sprintf("line %d, column %d", line, column)
	if s.path != nil {
		location = "at " + sanitizeText(s.path.String(), maxPathLength) + ", " + location
	}
	return fmt.Errorf("%s: %s", location, sanitizeText(message, maxMessageLength))
}

// jsonPath identifies a member of a JSON value: an object field if key is set, otherwise an array index.
type jsonPath struct {
	parent *jsonPath
	key    *string
	index  int
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (p *jsonPath) String() string {
	var segments []string
	for ; p != nil; p = p.parent {
		switch {
		case p.key == nil:
			segments = append(segments, fmt.Sprintf("[%d]", p.index))
		case identifier.MatchString(*p.key):
			segments = append(segments, "."+*p.key)
		default:
			segments = append(segments, "["+quoteName(*p.key)+"]")
		}
	}
	slices.Reverse(segments)
	return strings.TrimPrefix(strings.Join(segments, ""), ".")
}
