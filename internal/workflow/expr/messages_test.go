package expr

import (
	"strings"
	"testing"
)

func TestErrors(t *testing.T) {
	for _, c := range []struct{ text, stage, message string }{
		{"é\r\n é ${{ 1 +\r\n 'é' + }}", "compile: line 3, column 8", "syntax error: unexpected end of expression"},
		{"a ${{ 'b }}", "compile: line 1, column 3", "no matching }}"},
		{"é ${{ 'é' + input.n }}", "compile: line 1, column 13", `did you mean "inputs"?`},
		{"${{ link }}", "compile: line 1, column 5", `"link" is not available here`},
		{"${{ inputs.nmae }}", "compile: line 1, column 11", `did you mean "name"?`},
		{"${{ steps.biuld }}", "compile", `did you mean "build"?`},
		{"${{ steps.later.output }}", "compile", "add it to `needs`"},
		{"${{ steps.inner.output }}", "compile", `inside the loop "later"`},
		{"${{ secrets.token }}", "compile", "use valueFrom"},
		{`${{ string(inputs.n) == inputs.n }}`, "eval", `"7" is text, so it never equals 7; convert it with int()`},
		{`${{ inputs.n != string(inputs.half) }}`, "eval", `convert it with double()`},
		{`${{ string(index) in inputs.list }}`, "eval", `convert it with int()`},
		{`${{ inputs["dry-run"] == "True" }}`, "eval", `convert it with bool()`},
		{"${{ steps.build.outputs }}", "compile", `did you mean "output"?`},
		{`${{ execution[?"UID"] }}`, "compile", `did you mean "uid"?`},
		{"${{ has(event.header) }}", "compile", `did you mean "headers"?`},
		{"${{ failure.attempts }}", "compile", `did you mean "attempt"?`},
		{"${{ steps.build-image.output }}", "compile: line 1, column 5", `steps["build-image"]`},
		{"${{ steps.step-1.output }}", "compile", `steps["step-1"]`},
		{"${{ steps.build-imag.output }}", "compile", `brackets: steps["build-imag"]; did you mean "build-image"?`},
		{"${{ inputs.?dry-run }}", "compile", `inputs[?"dry-run"]`},
		{"${{ event.headers.X-GitHub-Event }}", "compile", `headers["X-GitHub-Event"]`},
		{"${{ toJson(1) }}", "compile", `no function "toJson"; did you mean "toJSON"?`},
		{"${{ math.cel(1) }}", "compile", `did you mean "math.ceil"?`},
		{"${{ math.ceil(1, 2) }}", "compile", `math.ceil() does not take (int, int)`},
		{"${{ item.orValue() }}", "compile", `: orValue() does not take (dyn)`},
		{"${{ item.map(x) }}", "compile", `map() does not take these arguments`},
		{`${{ "part-" + index }}`, "compile: line 1, column 13", `"+" does not take (string, int); convert with string()`},
		{`${{ index == "1" }}`, "compile", `"==" does not take (int, string)`},
		{`${{ index && true }}`, "compile", `expected true or false, got int`},
		{`${{ duration("soon") }}`, "compile", `"soon" is not a duration`},
		{`${{ timestamp("today") }}`, "compile", `today`},
		{`${{ inputs.name.matches("(") }}`, "compile", `missing closing )`},
		{"${{ " + strings.Repeat("1+", maxExpressionLength) + "1 }}", "compile", "longer than 8192 characters"},
		{"${{ steps.build.output.region }}", "eval: line 1, column 23", `no key "region" (found "id", "regions"); did you mean "regions"?`},
		{"${{ inputs.list.map(x, x.a) }}", "eval: line 1, column 25", `cannot read "a" of a value of type int`},
		{"${{ steps.skipped.output.a }}", "eval", `cannot read "a" of null`},
		{"${{ inputs.name.a }}", "eval", `use fromJSON()`},
		{"${{ inputs.list[3] }}", "eval", `no index 3 in a list of 3 items`},
		{"${{ inputs.tag.map(x, x) }}", "eval", `cannot iterate over null`},
		{"${{ inputs.name + inputs.n }}", "eval: line 1, column 17", `"+" does not take (string, int)`},
		{"${{ inputs.tag > 1 }}", "eval", `(null, int); test for null`},
		{"${{ inputs.long + 1 }}", "eval", `beyond 64 bits`},
		{"${{ inputs.name ? 1 : 2 }}", "eval", `expected true or false, got string`},
		{"${{ string(inputs.list) }}", "eval", `use toJSON()`},
		{"${{ inputs.list.join() }}", "eval", `join() takes strings, got int`},
		{`${{ [1, "a"].sort() }}`, "eval", `cannot sort int with string`},
		{"${{ 9223372036854775807 + index }}", "eval", `overflow`},
		{"${{ [1.0 / 0] }}", "eval", `+Inf, which is not a JSON number`},
		{"${{ math.sqrt(-1) }}", "eval", `NaN`},
		{`${{ b"\xff" }}`, "eval", `use base64.encode()`},
		{`${{ type(1) }}`, "eval", `has no JSON form`},
		{`${{ {1: 1, "1": 2} }}`, "eval", `both "1"`},
		{`${{ {[1]: 1} }}`, "eval", `a key must be`},
		{`${{ range(1, 2, 0) }}`, "eval", `cannot be 0`},
		{`${{ formatTime(now(), "%Y-%m-%d") }}`, "eval", `2006-01-02`},
		{`${{ formatTime(now(), "YYYY-MM-DD") }}`, "eval", `2006-01-02`},
		{`${{ formatTime(now(), "15", "Local") }}`, "eval", `"Local" is not a time zone`},
		{`${{ formatTime(inputs.name, "15") }}`, "eval", `formatTime() does not take (string, string)`},
		{`${{ parseTime("15", "15", inputs.n) }}`, "eval", `parseTime() does not take (string, string, int)`},
		{`${{ inputs.list[1234567.5] }}`, "eval", `no index 1234567.5 in`},
		{`${{ string(index) == dyn(1234567.5) }}`, "eval", `never equals 1234567.5;`},
		{`${{ now().getHours("Local") }}`, "eval", `"Local" is not a time zone`},
		{`${{ {"\n\x1b": 1}[inputs.tricky] }}`, "eval", `(found "\n\x1b")`},
	} {
		actual := formatResult(CompileText(c.text, testScope))
		if !strings.HasPrefix(actual, c.stage) || !strings.Contains(actual, c.message) || strings.ContainsAny(actual, "\r\n\x1b") {
			t.Errorf("%.80s\n got %s\nwant %s ... %s", c.text, actual, c.stage, c.message)
		}
	}
}

func TestHyphenParsesAsSubtraction(t *testing.T) {
	expectResults(t, compileCode, [][2]string{{`[inputs.n-1, inputs.n-index, "steps.build-image"]`, `[6,5,"steps.build-image"]`}})
}

func TestFindNearestName(t *testing.T) {
	candidates := []string{"build", "builds", "deploy-prod", "ünïcode"}
	for name, expected := range map[string]string{
		"biuld": "build", "BUILDS": "builds", "deploy_prd": "deploy-prod", "unïcode": "ünïcode", "test": "", "": "",
	} {
		if actual, ok := FindNearestName(name, candidates); actual != expected || ok != (expected != "") {
			t.Errorf("Nearest(%q) = %q, %v; expected %q", name, actual, ok, expected)
		}
	}
}
