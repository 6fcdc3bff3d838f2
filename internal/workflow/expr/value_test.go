package expr

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func generateValue(depth int) *rapid.Generator[Value] {
	kinds := []*rapid.Generator[Value]{
		rapid.Just(Value{}),
		rapid.Map(rapid.Bool(), NewBool),
		rapid.Map(rapid.Int64(), NewInt),
		rapid.Map(rapid.Uint64(), newUint),
		rapid.Map(rapid.Float64(), newFloat),
		rapid.Map(rapid.StringMatching(`-?[1-9][0-9]{20,30}`), mustParseJSON),
		rapid.Map(rapid.String(), NewString),
		rapid.Just(NewString("${{ 1+1 }}")),
	}
	if depth > 0 {
		member := generateValue(depth - 1)
		kinds = append(kinds,
			rapid.Map(rapid.SliceOfN(member, 0, 4), NewArray),
			rapid.Map(rapid.MapOfN(rapid.String(), member, 0, 4), NewObject))
	}
	return rapid.OneOf(kinds...)
}

func TestCanonicalJSON(t *testing.T) {
	for text, expected := range map[string]string{
		` { "b" : [ ], "a" : {} } `:  `{"a":{},"b":[]}`,
		`[1.0, -0, -0.0, 1e3, 1.50]`: `[1,0,0,1000,1.5]`,
		`[1e-7, 1e20, -1e19]`:        `[1e-07,1e+20,-1e+19]`,
		`9007199254740993.0`:         `9007199254740993`,
		`-9223372036854775808`:       `-9223372036854775808`,
		`18446744073709551615`:       `18446744073709551615`,
		`-123456789012345678901234`:  `-123456789012345678901234`,
		`"<&>\u00e9\u0001\n\/"`:      `"<&>é\u0001\n/"`,
	} {
		if actual := string(mustParseJSON(text).ToJSON()); actual != expected {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
}

func TestInvalidJSON(t *testing.T) {
	for text, expected := range map[string]string{
		``:                          "unexpected end of input",
		`{"a":`:                     "unexpected end of input",
		`{"a" 1}`:                   "at line 1, column 6",
		`1 2`:                       "more text follows",
		`{}}`:                       "more text follows",
		"\uFEFF{}":                  "byte order mark",
		`1e999`:                     "quote it",
		"\"\xff\"":                  "not UTF-8",
		strings.Repeat("[", 20_000): "max depth",
	} {
		if _, err := ParseJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestAccessors(t *testing.T) {
	parsed, err := ParseJSON([]byte(`{"b": [null, "s", 1.5, true, {}], "a": 1}`))
	if err != nil {
		t.Fatal(err)
	}
	holder := struct{ V Value }{parsed}
	list, _ := holder.V.GetField("b")
	var actual []string
	for i := range list.Len() + 1 {
		actual = append(actual, string(list.GetItem(i).Kind())+":"+list.GetItem(i).ToText())
	}
	if expected := []string{"Null:", "String:s", "Number:1.5", "Boolean:true", "Object:{}", "Null:"}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	if _, found := list.GetField("a"); found || list.Kind() != KindArray || !slices.Equal(holder.V.GetKeys(), []string{"a", "b"}) {
		t.Errorf("wrong fields or kind in %s", holder.V.ToJSON())
	}
	if out, err := json.Marshal(holder); string(out) != `{"V":{"a":1,"b":[null,"s",1.5,true,{}]}}` {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestInvalidUTF8EncodesAsValidJSON(t *testing.T) {
	if v := NewObject(map[string]Value{"a\xff": NewString("b\xff")}); !canRoundTrip(v) {
		t.Errorf("%q does not round-trip", v.ToJSON())
	}
}

func canRoundTrip(v Value) bool {
	parsed, err := ParseJSON(v.ToJSON())
	return err == nil && parsed.Equal(v) && bytes.Equal(parsed.ToJSON(), v.ToJSON()) && v.Size() == len(v.ToJSON())
}

func TestValueEqualityMatchesJSONEquality(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := generateValue(3).Draw(t, "a"), generateValue(1).Draw(t, "b")
		if !canRoundTrip(a) || a.Equal(b) != bytes.Equal(a.ToJSON(), b.ToJSON()) {
			t.Fatalf("round trip or Equal is inconsistent for %s and %s", a.ToJSON(), b.ToJSON())
		}
	})
}
