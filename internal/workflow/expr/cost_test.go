package expr

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// newLargeEnv returns an Env with 1 MiB of text in inputs.name, and a list of itemCount small objects in item.
func newLargeEnv(itemCount int) Env {
	list, byName := make([]Value, itemCount), map[string]Value{}
	for i := range list {
		name := fmt.Sprint("partition-", i)
		list[i] = NewObject(map[string]Value{"id": NewInt(int64(i)), "name": NewString(name), "ready": NewBool(i%2 == 0)})
		byName[name] = list[i]
	}
	inputs := map[string]Value{"name": NewString(strings.Repeat("some plain text\n", 1<<16)), "list": NewObject(byName)}
	return Env{TotalCost: new(uint64), Vars: map[string]Value{"item": NewArray(list), "inputs": NewObject(inputs)}}
}

// buildDoublingExpression returns code that binds x to seed, rebinds it to step 40 times, and evaluates body.
func buildDoublingExpression(seed, step, body string) string {
	const repeatCount = 40
	return "cel.bind(x, " + seed + ", " + strings.Repeat("cel.bind(x, "+step+", ", repeatCount) + body + strings.Repeat(")", repeatCount+1)
}

func buildNestedLoops(condition string) string {
	return "cel.bind(r, range(1000), r.all(a, r.all(b, r.all(c, " + condition + "))))"
}

var overLimitExpressions = map[string]string{
	"loops":            buildNestedLoops("true"),
	"arithmetic":       buildNestedLoops("a + b * 1.5 >= 0"),
	"discarded errors": buildNestedLoops("inputs.list.nothing || true") + " || true",
	"mismatches":       buildNestedLoops("dyn(a) + dyn('') || true"),
	"reads":            buildNestedLoops("item[a].id >= 0"),
	"zones":            buildNestedLoops(`now().getHours("Europe/Paris") >= 0`),
	"unknown zones":    buildNestedLoops(`now().getHours("Europe/" + string(c)) >= 0 || true`),
	"far times":        buildNestedLoops(`formatTime(timestamp(200000000000 + c), "15", "Europe/Paris") != ""`),
	"long doubles":     "range(1000).map(a, range(1000).map(b, string(1e300)))",
	"layouts":          buildNestedLoops(`formatTime(now(), "2006-01-02") != ""`),
	"durations":        buildNestedLoops(`duration("1d") > duration("1s")`),
	"patterns":         buildNestedLoops(`!"".matches("(?i)[B-\\x{1E942}]" + string(c))`),
	"sizes":            buildNestedLoops("size(inputs.name) > 0"),
	"keys":             buildNestedLoops("!(inputs.name in inputs.list)"),
	"comparisons":      buildNestedLoops("inputs.list == inputs.list"),
	"members":          buildNestedLoops("!(-1 in item)"),
	"hashes":           buildNestedLoops("sha512(inputs.name) != ''"),
	"sorts":            buildNestedLoops("size(item.sortBy(x, x.name)) > 0"),
	"sets":             buildNestedLoops("size(item.distinct()) > 0"),
	"encoding":         buildNestedLoops("toJSON(item) != ''"),
	"maps":             "range(1000).map(a, range(1000).map(b, {a: b}))",
	"lists":            "range(1000).map(a, range(2000).map(b, [b]))",
	"views":            "range(1000).map(a, item.reverse())",
	"range":            "range(9223372036854775807)",
	"builtin range":    "range(1000).map(a, lists.range(1000000))",
	"strings":          buildDoublingExpression("'ab'", "x + x", "size(x)"),
	"concatenation":    buildDoublingExpression("[1]", "x + x", "size(x)"),
	"shared result":    buildDoublingExpression("[1]", "[x, x]", "x"),
	"shared maps":      buildDoublingExpression("{}", "{'a': x, 'b': x}", "x"),
	"shared JSON":      buildDoublingExpression("[1]", "[x, x]", "toJSON(x)"),
	"shared equal":     buildDoublingExpression("[1]", "[x, x]", "x == x"),
	"shared in":        buildDoublingExpression("[1]", "[x, x]", "x in [x]"),
	"shared flatten":   buildDoublingExpression("[1]", "[x, x]", "x.flatten(99)"),
	"shared format":    buildDoublingExpression("[1]", "[x, x]", "'%s'.format([x])"),
	"shared option":    buildDoublingExpression("[1]", "[x, x]", "'%s'.format([optional.of(x)])"),
	"shared unwrap":    buildDoublingExpression("[1]", "[x, x]", "optional.unwrap(x)"),
	"shared least":     buildDoublingExpression("[1]", "[x, x]", "math.least(x)"),
	"replace":          "inputs.name.replace('', inputs.name)",
	"join":             "item.map(x, '').join(inputs.name)",
	"join items":       "item.map(x, inputs.name).join()",
	"format":           "item.map(x, '%s').join().format(item.map(x, inputs.name))",
	"split":            "range(100).map(a, inputs.name.split(''))",
	"runes":            "range(100).map(a, inputs.name.upperAscii())",
	"parse":            "cel.bind(s, '[' + item.map(x, '{\"\":{}}').join(',') + ']', range(100).map(a, fromJSON(s)))",
	"search":           "cel.bind(s, item.map(x, 'aaaaaaaaaa').join(), (s + s).indexOf(s + 'b'))",
	"match":            "inputs.name.matches('(?s).{1000}z')",
}

var typicalExpressions = []string{
	"item.map(x, {'id': x.id * 2, 'label': x.name.upperAscii() + '-' + string(x.id)})",
	"item.filter(x, x.ready && x.name.matches('^partition-[0-9]+$')).size()",
	"range(size(item)).map(i, item[i].name in inputs.list)",
	"item.map(x, '%s=%d'.format([x.name, x.id])).join(',').split(',').distinct().sort()",
	"item.sortBy(x, -x.id).transformMapEntry(i, x, {x.name: x})",
	"inputs.list.transformList(name, x, x.id)",
	"fromJSON(toJSON(item)) == item",
	"sets.equivalent(item, item.reverse())",
	`item.map(x, formatTime(timestamp("2026-01-31T09:00:00Z"), "Mon, 02 Jan 2006 15:04:05 MST", "America/Argentina/Buenos_Aires"))`,
	`item.map(x, formatTime(parseTime("2026-01-31 09:00:00", "2006-01-02 15:04:05", "Asia/Tokyo"), "2006-01-02 15:04", "Europe/Paris"))`,
	`item.map(x, formatTime(timestamp(x.id), "15:04", ["Europe/Paris", "Asia/Tokyo", "UTC"][x.id % 3]))`,
	`item.map(x, [now().getHours("Europe/Paris"), now().getDayOfWeek("+02:00"), now().getFullYear("Asia/Tokyo")])`,
}

func mustCompile(tb testing.TB, code string) *Template {
	tb.Helper()
	template, err := compileCode(code, testScope)
	if err != nil {
		tb.Fatalf("%.80s: %v", code, err)
	}
	return template
}

func measureCost(t *testing.T, code string, env Env) uint64 {
	t.Helper()
	before := *env.TotalCost
	if _, err := mustCompile(t, code).EvalValue(env); err != nil {
		t.Errorf("%s: %v", code, err)
	}
	return *env.TotalCost - before
}

func TestCostLimitBoundsMemory(t *testing.T) {
	const maxAllocatedBytes = 400 << 20
	env := newLargeEnv(20_000)
	for name, code := range overLimitExpressions {
		template := mustCompile(t, code)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := template.EvalValue(env)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), "cost limit") {
			t.Errorf("%s: got %v, expected the cost limit", name, err)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxAllocatedBytes {
			t.Errorf("%s allocated %d MiB", name, allocated>>20)
		}
	}
}

func TestTypicalExpressionsHaveLinearCost(t *testing.T) {
	small, large := newLargeEnv(2000), newLargeEnv(20_000)
	for _, code := range typicalExpressions {
		if smallCost, largeCost := measureCost(t, code, small), measureCost(t, code, large); smallCost == 0 || largeCost > 12*smallCost {
			t.Errorf("%s costs %d for 2,000 items and %d for 20,000", code, smallCost, largeCost)
		}
	}
	for _, code := range []string{"item[7].name", "size(item)", "item", "item != [] && inputs.list != null", "item.last()"} {
		if smallCost, largeCost := measureCost(t, code, small), measureCost(t, code, large); smallCost != largeCost {
			t.Errorf("%s costs %d for 2,000 items and %d for 20,000", code, smallCost, largeCost)
		}
	}
}

func TestOneMiBInputStaysWithinCostLimit(t *testing.T) {
	env := newLargeEnv(0)
	measureCost(t, `inputs.name.split("\n").filter(l, l != "").map(l, l.trim())`, env)
	measureCost(t, `[sha256(inputs.name), base64.encode(inputs.name), inputs.name.replace("some", "other").lowerAscii()]`, env)
	measureCost(t, `inputs.name.matches("error: [a-z]+") || inputs.name.indexOf("no such words") > 0`, env)
	env.Vars["item"] = mustParseJSON("[" + strings.Repeat("1,", 1<<19-1) + "1]")
	measureCost(t, "toJSON(item)", env)
	measureCost(t, "item.filter(x, x > 1)", env)
}

func TestLargeResultsAreRejected(t *testing.T) {
	env := newLargeEnv(20_000)
	env.Vars["failure"] = mustParseJSON(strings.Repeat("[", maxResultDepth) + strings.Repeat("]", maxResultDepth))
	for text, expected := range map[string]string{
		`"${{ range(1000).map(i, item) }}"`:                          "20 MB",
		`"x${{ range(1000).map(i, item) }}"`:                         "20 MB",
		`"` + strings.Repeat("${{ inputs.name }}", 21) + `"`:         "20 MB",
		`[` + strings.Repeat(`"${{ item }}",`, 30) + `1]`:            "20 MB",
		`[` + strings.Repeat(`"x${{ inputs.name }}",`, 100) + `1]`:   "cost limit",
		`[` + strings.Repeat(`"${{ item == item }}",`, 100) + `"1"]`: "cost limit",
		`["${{ failure }}"]`:                                         "levels deep",
	} {
		if _, err := evalJSON(text, env); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.50s: got %v, expected %q", text, err, expected)
		}
	}
}

func evalJSON(text string, env Env) (Value, error) {
	template, err := compileJSONText(text, testScope)
	if err != nil {
		return Value{}, err
	}
	return template.EvalValue(env)
}

// worstCaseExpressions would take exponential time to compile if an AST or a type could double at each step.
var worstCaseExpressions = map[string]string{
	"optMap":    "item.?a" + strings.Repeat(".optMap(x, x)", 40),
	"map types": buildDoublingExpression("{1: 1}", "{x: x}", "1"),
	"wide":      "[" + strings.Repeat("1+1,", maxExpressionLength/4-2) + "]",
	"loops":     "[" + strings.Repeat("item.map(x,x.a),", maxExpressionLength/16-2) + "]",
	"generic":   "[" + strings.Repeat("item==item,", maxExpressionLength/11-2) + "]",
	"deep type": "range(1).first()" + strings.Repeat(".optMap(x, optional.of(x))", 60),
}

func TestWorstCaseExpressionsCompile(t *testing.T) {
	for _, code := range worstCaseExpressions {
		mustCompile(t, code)
	}
}

func BenchmarkCompile(b *testing.B) {
	texts := map[string]string{"constant": "plain text", "simple": "${{ steps.build.output.regions[0] }}"}
	for name, code := range worstCaseExpressions {
		texts[name] = openDelimiter + code + closeDelimiter
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := CompileText(text, testScope); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func benchmarkEval(b *testing.B, name, code string, env Env) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		template := mustCompile(b, code)
		env.TotalCost = new(uint64)
		for b.Loop() {
			_, _ = template.EvalValue(env) // The tests check the results.
		}
		b.ReportMetric(float64(*env.TotalCost)/float64(b.N), "units/op")
	})
}

func BenchmarkSimpleExpressions(b *testing.B) {
	benchmarkEval(b, "read", "steps.build.output.regions[0]", newTestEnv())
	benchmarkEval(b, "condition", `inputs.n > 3 && inputs.name != "x"`, newTestEnv())
}

func BenchmarkTypicalExpressions(b *testing.B) {
	for _, items := range []int{2000, 20_000} {
		env := newLargeEnv(items)
		for i, code := range typicalExpressions {
			benchmarkEval(b, fmt.Sprintf("%d/items=%d", i, items), code, env)
		}
	}
}

func BenchmarkOverLimitExpressions(b *testing.B) {
	env := newLargeEnv(20_000)
	for name, code := range overLimitExpressions {
		benchmarkEval(b, name, code, env)
	}
}
