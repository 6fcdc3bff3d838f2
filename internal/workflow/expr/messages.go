package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types/ref"
)

// Messages are stored in status, so each user-supplied part has a length limit, in characters.
const (
	maxMessageLength = 600
	maxPathLength    = 200
	maxNameLength    = 64
	maxNamesListed   = 10
)

// FindNearestName returns the candidate with the smallest edit distance to name, if that is small enough to suggest a typo.
func FindNearestName(name string, candidates []string) (string, bool) {
	const maxLength = 253
	nameRunes := []rune(strings.ToLower(name))
	if len(nameRunes) > maxLength {
		return "", false
	}
	best, found, limit := "", false, min(max(len(nameRunes)/3, 1), 3)
	for _, candidate := range candidates {
		candidateRunes := []rune(strings.ToLower(candidate))
		if max(len(candidateRunes)-len(nameRunes), len(nameRunes)-len(candidateRunes)) > limit {
			continue
		}
		if d := computeEditDistance(nameRunes, candidateRunes); d <= limit {
			best, found, limit = candidate, true, d-1
		}
	}
	return best, found
}

// computeEditDistance counts the insertions, deletions, substitutions and adjacent transpositions that turn a into b.
func computeEditDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// describeUnknownName returns the error message for an undefined name, with the candidates and the closest match.
func describeUnknownName(kind, name string, candidates []string) string {
	message := fmt.Sprintf("no %s %s", kind, quoteName(name))
	if len(candidates) == 0 {
		return message + " (there are none)"
	}
	var listed []string
	for _, other := range candidates[:min(len(candidates), maxNamesListed)] {
		listed = append(listed, quoteName(other))
	}
	if more := len(candidates) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return message + " (found " + strings.Join(listed, ", ") + ")" + suggestName(name, candidates)
}

func suggestName(name string, candidates []string) string {
	const maxCandidates = 1000
	if nearest, ok := FindNearestName(name, candidates[:min(len(candidates), maxCandidates)]); ok {
		return "; did you mean " + quoteName(nearest) + "?"
	}
	return ""
}

// macroNameReplacer maps the internal functions that macros expand to back to the macro names.
var macroNameReplacer = strings.NewReplacer("@min", "least", "@max", "greatest", "@sortByAssociatedKeys", "sortBy", "@", "")

// describeMismatch returns the error message for a function or operator that has no overload for argTypes.
func describeMismatch(function string, argTypes []string) string {
	if function == opBoolean {
		return describeNonBoolean(argTypes[0])
	}
	name := macroNameReplacer.Replace(function) + "()"
	if symbol, ok := operators.FindReverse(function); ok {
		name = strconv.Quote(symbol)
	}
	return fmt.Sprintf("%s does not take (%s)", name, strings.Join(argTypes, ", "))
}

// describeMismatchWithHint returns describeMismatch plus a hint on how to convert the arguments.
func describeMismatchWithHint(function string, argTypes []string) string {
	message := describeMismatch(function, argTypes)
	has := func(name string) bool { return slices.Contains(argTypes, name) }
	switch {
	case function == opBoolean:
		return message
	case has("null"):
		return message + "; test for null, or give a default as in a.?b.orValue(0)"
	case has("optional"):
		return message + "; give the optional a default with .orValue()"
	case has(longIntegerType.TypeName()):
		return message + "; an integer beyond 64 bits needs string(), or double() to round it"
	case function == "string":
		return message + "; use toJSON()"
	case has("list") || has("map"):
		return message
	default:
		return message + "; convert with string(), int(), double(), timestamp() or duration()"
	}
}

func describeNonBoolean(actualType string) string {
	return fmt.Sprintf(`expected true or false, got %s; compare it, as in x == "yes" or x != null`, actualType)
}

func getTypeName(val ref.Val) string { return simplifyTypeNames(val.Type().TypeName()) }

var typeNameReplacer = strings.NewReplacer(
	"null_type", "null", "optional_type", "optional", "!error!", "dyn",
	"google.protobuf.Timestamp", "timestamp", "google.protobuf.Duration", "duration",
)

func simplifyTypeNames(name string) string { return typeNameReplacer.Replace(name) }

func quoteName(name string) string { return strconv.Quote(truncateText(name, maxNameLength)) }

func truncateText(text string, limit int) string {
	for offset := range text {
		if limit == 0 {
			return text[:offset] + "..."
		}
		limit--
	}
	return text
}

// sanitizeText truncates text to limit characters and escapes non-printable ones, so that it is safe in a terminal or
// log.
func sanitizeText(text string, limit int) string {
	var out strings.Builder
	for _, r := range truncateText(text, limit) {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
