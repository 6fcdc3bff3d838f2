package expr

import (
	"strings"
	"testing"
)

func TestInvalidJSONErrorsNameTheCauseAndThePosition(t *testing.T) {
	for text, expected := range map[string]string{
		`{"mean": NaN, "rows": 3}`:   "line 1, column 10: NaN and Infinity",
		`[nan]`:                      "line 1, column 2: NaN and Infinity",
		`["é", -Infinity]`:           "line 1, column 7: NaN and Infinity",
		"[\n  1,\n  2,\n]":           "line 3, column 4: a trailing comma",
		`{"a": 1,}`:                  "line 1, column 8: a trailing comma",
		`{'a': 1}`:                   "line 1, column 2: JSON strings take double quotes",
		`{"a": None}`:                "line 1, column 7: JSON writes True, False and None",
		"{ // note\n}":               "line 1, column 3: JSON has no comments",
		"{\"a\": 1}\r\n{\"a\": 2}\n": "line 2, column 1: more text follows",
		` {"a": [1`:                  "line 1, column 10: unexpected end of input",
		"{\"a\": \"b\nc\"}":          `line 1, column 9: invalid character '\n' in string`,
		`{a: 1}`:                     "line 1, column 2: invalid character 'a'",
	} {
		for _, code := range []string{`item.rows`, `item[0]`, `item.map(x, x)`, `item.join(",")`, `item + [1]`, `1 in item`, `item.sort()`, `fromJSON(item)`} {
			_, err := mustCompile(t, code).EvalValue(Env{Vars: map[string]Value{"item": NewString(text)}})
			if err == nil || !strings.Contains(err.Error(), "invalid JSON at "+expected) || strings.Contains(err.Error(), "use fromJSON") {
				t.Errorf("%s of %q: got %v, expected %q", code, text, err, expected)
			}
		}
	}
}

func TestExplainUnparsedJSONIgnoresOtherText(t *testing.T) {
	for _, text := range []string{"", "plain words", "12 items", `{"a": 1, "a": "\ud800"}`, " [1]\n", "\uFEFF{}"} {
		if cause := ExplainUnparsedJSON(text); cause != "" {
			t.Errorf("ExplainUnparsedJSON(%q) = %q, expected no cause", text, cause)
		}
	}
}
