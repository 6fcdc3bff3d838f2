package expr

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"a ${{ inputs.n / 2 }} é\r\n${{ '}}' }}", `${{ {"a": {?"b": item.?c}} }}`, `${{ r"\" + """}}""" // c }}`,
		`steps.build-image.output == 1`, `${{ inputs.list.sortBy(x, -x).transformMapEntry(i, x, {i: x}) }}`,
		`${{ "%s %.1f".format([event.headers, 1]).split(" ", 2).join("-").replace("a", "b").indexOf("c", 1) }}`,
		`${{ formatTime(now() - duration("1d"), "15", "UTC") }}`, `${{ math.least(range(1, 9, 2).slice(0, 2)) % 1.5 }}`,
		`{"a": ["${{ fromJSON(toJSON(inputs)).?list.optMap(l, l.flatten().distinct()) }}"]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, compile := range []func(string, Scope) (*Template, error){CompileText, CompileCondition, compileJSONText} {
			actual := formatResult(compile(text, testScope))
			failed := strings.HasPrefix(actual, "compile: ") || strings.HasPrefix(actual, "eval: ")
			switch {
			case actual != formatResult(compile(text, testScope)):
				t.Errorf("nondeterministic result; the first was %s", actual)
			case failed && (strings.ContainsAny(actual, "\r\n") || strings.Contains(actual, ": internal error: ")):
				t.Errorf("multi-line or internal error: %s", actual)
			case !failed && !canRoundTrip(mustParseJSON(actual)):
				t.Errorf("result does not round-trip: %s", actual)
			}
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1.0, -0, 1e20, 0.1e-6, null, true], "é\u0000": "\ud800"}`, `18446744073709551616`, `[] x`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := ParseJSON(data); err == nil && (!json.Valid(data) || !canRoundTrip(v)) {
			t.Errorf("ParseJSON(%q) = %s: invalid input accepted, or no round trip", data, v.ToJSON())
		}
	})
}
