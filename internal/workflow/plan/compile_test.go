package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

func compileText(t *testing.T, text string) (*plan.Plan, error) {
	t.Helper()
	var spec api.WorkflowSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return plan.CompileSpec(&spec)
}

func TestStepProblems(t *testing.T) {
	for steps, expected := range map[string]string{
		`{name: a, needs: [b], print: x}, {name: b, print: x}`:                                         "cycle: a -> b -> a",
		`{name: build, print: x}, {name: b, needs: [biuld], print: x}`:                                 `did you mean "build"?`,
		`{name: a, loop: {forEach: [], steps: [{name: a, print: x}]}}`:                                 "another step has this name",
		`{name: a, loop: {forEach: text, steps: [{name: b, print: x}]}}`:                               "must be a list",
		`{name: a, print: "${{ item }}"}`:                                                              `step "a" (spec.steps[0].print)`,
		`{name: a, bash: "\necho ${{ 1 }}"}`:                                                           "line 2: a script cannot hold ${{ }}",
		`{name: a, bash: x, env: [{name: OUTPUT}]}`:                                                    "reserved by Sluice",
		`{name: a, bash: x, serviceAccountName: "${{ 'x' }}"}`:                                         "service account name cannot be an expression",
		`{name: a, bash: x, resources: {limits: {cpu: "1e999999"}}}`:                                   "is not a quantity",
		`{name: a, bash: x, timeout: 3h}`:                                                              "from 1s to 2h",
		`{name: a, http: {url: example.test}}`:                                                         "begins with http",
		`{name: a, wait: {until: "2030-01-01T09:00:00"}}`:                                              "time with a zone",
		`{name: a, ask: {question: q, answers: [go, stop]}}`:                                           "nothing depends on the answer",
		`{name: a, ask: {question: q, answers: [go], continueOn: [goo]}}`:                              "not among the answers",
		`{name: a, ask: {question: q, continueOn: [go], default: go}}`:                                 "never given by a timeout",
		`{name: a, ask: {question: q, answers: [go]}}, {name: b, set: "${{ steps.a.output.answer }}"}`: "",
	} {
		if _, err := compileText(t, "steps: ["+steps+"]"); (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected %q", steps, err, expected)
		}
	}
}

func TestLongestScriptMayUseMultibyteCharacters(t *testing.T) {
	if _, err := compileText(t, "steps: [{name: a, bash: "+strings.Repeat("日", 60000)+"}]"); err != nil {
		t.Error(err)
	}
}

func TestAdmissionProperties(t *testing.T) {
	type admissionProperties struct{ beginsWithPause, sideEffects, onDemand bool }
	for spec, expected := range map[string]admissionProperties{
		`steps: [{name: a, wait: {duration: 60s}}]`:                                        {},
		`steps: [{name: a, wait: {duration: 61s}}, {name: b, bash: x}]`:                    {beginsWithPause: true, sideEffects: true},
		`steps: [{name: a, ask: {question: q}}, {name: b, needs: [], print: x}]`:           {},
		`steps: [{name: a, ask: {question: q}, notify: {bash: x}}]`:                        {},
		`{onDemand: true, steps: [{name: a, http: {url: "http://h"}}]}`:                    {onDemand: true},
		`steps: [{name: a, http: {url: "http://h", body: x}}]`:                             {sideEffects: true},
		`{onDemand: true, concurrency: {mode: Serial}, steps: [{name: a, print: x}]}`:      {},
		`steps: [{name: a, loop: {forEach: [], steps: [{name: b, call: {workflow: w}}]}}]`: {sideEffects: true},
	} {
		p, err := compileText(t, spec)
		if err != nil {
			t.Fatal(err)
		}
		if actual := (admissionProperties{p.BeginsWithPause, p.SideEffects, p.OnDemand}); actual != expected {
			t.Errorf("%s: properties %+v, expected %+v", spec, actual, expected)
		}
	}
}

// A list of steps compiles if and only if it has no cycle, and each step reads only its direct or transitive needs.
func TestNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 6).Draw(t, "steps")
		indexGenerator, name := rapid.IntRange(0, n-1), func(i int) string { return fmt.Sprint("s", i) }
		spec, needs := api.WorkflowSpec{Steps: make([]api.Step, n)}, make([][]int, n)
		for i := range n {
			spec.Steps[i].Name, spec.Steps[i].Print = name(i), new("x")
			if rapid.Bool().Draw(t, "has needs") {
				needs[i], spec.Steps[i].Needs = rapid.SliceOfN(indexGenerator, 0, 2).Draw(t, "needs"), []string{}
				for _, j := range needs[i] {
					spec.Steps[i].Needs = append(spec.Steps[i].Needs, name(j))
				}
				continue
			}
			for j := range i {
				needs[i] = append(needs[i], j)
			}
		}
		var isReachable func(from, to, depth int) bool
		isReachable = func(from, to, depth int) bool {
			return depth > 0 && slices.ContainsFunc(needs[from], func(j int) bool { return j == to || isReachable(j, to, depth-1) })
		}
		reader, read := indexGenerator.Draw(t, "reader"), indexGenerator.Draw(t, "read")
		spec.Steps[reader].Print = new("${{ steps." + name(read) + ".output }}")
		valid := isReachable(reader, read, n)
		for i := range n {
			valid = valid && !isReachable(i, i, n)
		}

		p, err := plan.CompileSpec(&spec)
		if (err == nil) != valid {
			t.Fatalf("valid is %t, and the error %v", valid, err)
		}
		for i := 0; valid && i < n; i++ {
			if slices.ContainsFunc(needs[i], func(j int) bool { return slices.Index(p.Steps.Order, j) >= slices.Index(p.Steps.Order, i) }) {
				t.Fatalf("step %d precedes one of its needs in %v", i, p.Steps.Order)
			}
		}
	})
}
