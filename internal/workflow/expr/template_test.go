package expr

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var testScope = Scope{
	Inputs:     []string{"n", "half", "name", "tag", "list", "long", "dry-run", "tricky"},
	Steps:      []string{"build", "build-image", "skipped", "step-1"},
	OtherSteps: []string{"later"},
	Loops:      map[string]string{"inner": "later"},
	Variables:  []string{"inputs", "steps", "execution", "event", "item", "index", "failure"},
}

func mustParseJSON(text string) Value {
	v, err := ParseJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

func newTestEnv() Env {
	return Env{
		Now: time.Date(2026, 3, 29, 3, 30, 0, 0, time.FixedZone("", 2*3600)),
		Vars: map[string]Value{
			"inputs": mustParseJSON(`{"n": 7.0, "half": 0.5, "name": "Zoë", "tag": null, "list": [3, 1.5, 2],
				"long": 123456789012345678901234567890, "dry-run": true, "tricky": "${{ 1+1 }} $(X) \"q\"\n"}`),
			"steps": mustParseJSON(`{"build": {"output": {"regions": ["eu", "us"], "id": 9007199254740993}, "exitCode": 0},
				"build-image": {"output": "img"}, "skipped": {"output": null}, "step-1": {"output": 1}}`),
			"event": mustParseJSON(`{"body": {"Ref": "main"}, "headers": {"x-github-event": "push", "host": "h"}, "query": {}}`),
			"index": NewInt(2),
		},
	}
}

// formatResult evaluates template and returns the result as JSON, or the compile or evaluation error.
func formatResult(template *Template, err error) string {
	if err != nil {
		return "compile: " + err.Error()
	}
	v, err := template.EvalValue(newTestEnv())
	if err != nil {
		return "eval: " + err.Error()
	}
	return string(v.ToJSON())
}

func expectResults(t *testing.T, compile func(string, Scope) (*Template, error), cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if actual := formatResult(compile(c[0], testScope)); actual != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], actual, c[1])
		}
	}
}

func compileCode(code string, s Scope) (*Template, error) {
	return CompileText(openDelimiter+code+" "+closeDelimiter, s)
}

func compileJSONText(text string, s Scope) (*Template, error) { return CompileJSON([]byte(text), s) }

func TestTemplates(t *testing.T) {
	expectResults(t, CompileText, [][2]string{
		{"", `""`},
		{"plain }} ${ {x}", `"plain }} ${ {x}"`},
		{"${{ inputs.n }}", `7`},
		{"${{ inputs.n }}\n", `7`},
		{"${{ inputs.n }}\r\n", `7`},
		{" ${{ inputs.n }}", `" 7"`},
		{"${{inputs.n}}${{inputs.tag}}/${{inputs.list}}\n", `"7/[3,1.5,2]\n"`},
		{`${{ {"a": {"b": 1}} }}`, `{"a":{"b":1}}`},
		{`${{{"a":{"b":1}}}}}`, `"{\"a\":{\"b\":1}}}"`},
		{`${{ "}}" }}`, `"}}"`},
		{`${{ "${{" }} 1 }}`, `"${{ 1 }}"`},
		{`${{ '\'}}' + r"\" + """ "}}" """ }}`, `"'}}\\ \"}}\" "`},
		{"${{ 1 // it's {one\n + 1 // two }}", `2`},
		{"<${{ inputs.tricky }}>", `"<${{ 1+1 }} $(X) \"q\"\n>"`},
	})
}

func TestConditions(t *testing.T) {
	expectResults(t, CompileCondition, [][2]string{
		{"inputs.n > 6.5", `true`},
		{" ${{ inputs.n > 7 }}\n", `false`},
		{`inputs.tricky.startsWith("${{")`, `true`},
		{"${{ true }} && ${{ false }}", `compile: line 1, column 1: a condition is one expression; put ${{ }} around all of it, or leave it out`},
		{`"yes"`, `compile: line 1, column 1: expected true or false, got string; compare it, as in x == "yes" or x != null`},
		{" ", `compile: line 1, column 1: the expression is empty`},
	})
	for code, expectError := range map[string]bool{`inputs["dry-run"]`: false, `inputs.tag`: true, `inputs.name`: true} {
		template, err := CompileCondition(code, testScope)
		if err != nil {
			t.Fatal(err)
		}
		if actual, err := template.EvalBool(newTestEnv()); (err != nil) != expectError || actual == expectError {
			t.Errorf("%s: Bool returned %v, %v", code, actual, err)
		}
	}
}

func TestJSONTemplates(t *testing.T) {
	expectResults(t, compileJSONText, [][2]string{
		{`{"b": [1, "${{ index }}", {"c": "n=${{ inputs.n }}"}], "a": null}`, `{"a":null,"b":[1,2,{"c":"n=7"}]}`},
		{`"\u0024{{ index }}"`, `2`},
		{`{"a": [0, {"b-c": "x ${{ 1 / 0 }}"}]}`, `eval: at a[1]["b-c"], line 1, column 9: division by zero`},
		{`{"a": {"b": "${{ }}"}}`, `compile: at a.b, line 1, column 4: the expression is empty`},
		{`{"${{ index }}": 1}`, `compile: at ["${{ index }}"], line 1, column 1: a key cannot hold an expression; ` +
			`build the whole object in one, as in ${{ {inputs.key: 1} }}`},
	})
}

func TestConstant(t *testing.T) {
	for text, expected := range map[string]bool{`{"a": ["b", 1]}`: true, `null`: true, `{"a": ["${{ 1 }}"]}`: false} {
		template, err := compileJSONText(text, testScope)
		if err != nil {
			t.Fatal(err)
		}
		if v, ok := template.GetConstant(); ok != expected || (ok && !v.Equal(mustParseJSON(text))) {
			t.Errorf("%s: Constant returned %s, %v", text, v.ToJSON(), ok)
		}
	}
}

func TestReferencedStepsAndVariables(t *testing.T) {
	for _, c := range []struct{ code, steps, names string }{
		{`1`, "", ""},
		{`[steps.skipped, steps["build"].output, steps.?build, index]`, "build skipped", "steps index"},
		{`has(steps.build) && steps[?"step-1"].hasValue()`, "build step-1", "steps"},
		{`steps[inputs.name]`, "build build-image skipped step-1", "inputs steps"},
		{`steps.map(s, s)`, "build build-image skipped step-1", "steps"},
		{`[{"x": 1}].map(steps, steps.x)`, "", ""},
		{`item.map(item, item)`, "", "item"},
		{`cel.bind(steps, steps.build, steps.x)`, "build", "steps"},
	} {
		template, err := compileCode(c.code, testScope)
		if err != nil {
			t.Fatal(err)
		}
		names := slices.DeleteFunc(slices.Clone(testScope.Variables), func(name string) bool { return !template.ReadsVariable(name) })
		if !slices.Equal(template.Steps(), strings.Fields(c.steps)) || !slices.Equal(names, strings.Fields(c.names)) {
			t.Errorf("%s reads the steps %v and the names %v", c.code, template.Steps(), names)
		}
	}
}

func TestConcurrentEvaluation(t *testing.T) {
	template, err := compileCode(`inputs.list.map(x, x * index).sort()`, testScope)
	if err != nil {
		t.Fatal(err)
	}
	env := newTestEnv()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 200 {
				if actual, err := template.EvalText(env); actual != "[3,4,6]" {
					t.Errorf("got %s, %v", actual, err)
				}
			}
		})
	}
	group.Wait()
}

func TestTemplatesPreserveValues(t *testing.T) {
	template, err := CompileJSON([]byte(`["${{ item }}", "${{ fromJSON(toJSON(item)) }}", "<${{ item }}>"]`), testScope)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		v := generateValue(3).Draw(t, "value")
		actual, err := template.EvalValue(Env{Vars: map[string]Value{"item": v}})
		if expected := NewArray([]Value{v, v, NewString("<" + v.ToText() + ">")}); err != nil || !actual.Equal(expected) {
			t.Fatalf("got %s, %v; expected %s", actual.ToJSON(), err, expected.ToJSON())
		}
	})
}
