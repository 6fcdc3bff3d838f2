package lint_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/internal/ui/lint"
)

// workflowHeader occupies lines 1 to 4.
const workflowHeader = "apiVersion: sluice.dev/v1alpha1\nkind: Workflow\nmetadata: {name: a}\nspec:\n"

// expectProblems expects the problems of text, as "LINE FIELD: MESSAGE", to start with expectedPrefixes, in any order.
func expectProblems(t *testing.T, text string, expectedPrefixes ...string) {
	t.Helper()
	g := NewWithT(t)
	report, err := lint.CheckFiles(lint.File{Name: "file", Content: []byte(text)})
	g.Expect(err).NotTo(HaveOccurred())
	var actual []string
	for _, problem := range report.Problems {
		actual = append(actual, fmt.Sprintf("%d %s: %s", problem.Line, problem.Field, problem.Message))
	}
	var matchers []OmegaMatcher
	for _, prefix := range expectedPrefixes {
		matchers = append(matchers, HavePrefix(prefix))
	}
	g.Expect(actual).To(ConsistOf(matchers), text)
}

func TestConvertedScalarsInFreeFormValues(t *testing.T) {
	for value, expected := range map[string]string{
		"{y: 2}":               `.y: kubectl reads the key y as "true"`,
		"{010: a}":             `.010: kubectl reads the key 010 as "8"`,
		"{1.10: a}":            `.1.10: kubectl reads the key 1.10 as "1.1"`,
		"{zip: 01234}":         ".zip: kubectl reads 01234 as 668",
		"{zip: 08901}":         ".zip: kubectl reads 08901 as 8901",
		"{country: NO}":        ".country: kubectl reads NO as false",
		"[[a, on]]":            "[0][1]: kubectl reads on as true",
		"3.10":                 ": kubectl reads 3.10 as 3.1",
		"1234e56":              ": kubectl reads 1234e56 as 1.234e+59",
		"0x1F":                 ": kubectl reads 0x1F as 31",
		"1_2":                  ": kubectl reads 1_2 as 12",
		"+4930123":             ": kubectl reads +4930123 as 4930123",
		"12345678901234567890": ": the API server rounds 12345678901234567890",
		"{assignee: null}":     ".assignee: kubectl apply drops a key whose value is null",
		"{a: 1, a: 2}":         ".a: duplicate key",
		"{<<: {a: off}, b: 1}": ".a: kubectl reads off as false",
	} {
		expectProblems(t, workflowHeader+"  steps:\n  - {name: a, set: "+value+"}", "6 spec.steps[0].set"+expected)
	}
	expectProblems(t, workflowHeader+`  steps:
  - name: a
    set: [0, -1, 1.0, 0.25, .5, 1e-6, 2.5e3, true, False, null, "NO", '01234', !!str yes, 1.2.3, 12:30, 2026-01-31, -, {"y": 1, 200: ok}]`)
}

func TestConvertedScalarsInOtherFields(t *testing.T) {
	const steps = "  steps: [{name: a, bash: ls}]\n"
	expectProblems(t, workflowHeader+"  suspend: yes\n  inputs: [{name: a, type: Boolean, default: no}, {name: b, type: Number, default: 1.50}]\n"+
		"  pod: {volumes: [{name: v, secret: {secretName: s, defaultMode: 0400}}]}\n"+steps)
	expectProblems(t, workflowHeader+steps+"  history: {limit: 010}", "6 spec.history.limit: kubectl reads 010 as the octal number 8")
	expectProblems(t, workflowHeader+steps+"  pod: {nodeSelector: {on: a}}", "6 spec.pod.nodeSelector.on: kubectl reads the key")
	expectProblems(t, workflowHeader+`  steps: [{name: a, http: {url: "http://a.test", query: {limit: 50, ratio: 0.5, version: 2.0}}}]`,
		"5 spec.steps[0].http.query.version: kubectl reads 2.0 as 2")
	expectProblems(t, workflowHeader+steps+steps, "6 spec.steps: duplicate key: kubectl drops the value on line 5")
	expectProblems(t, "kind: List\nitems:\n- apiVersion: sluice.dev/v1alpha1\n  kind: Execution\n  metadata: {name: a}\n  spec: {workflowRef: {name: a}, inputs: {zip: 01234}}",
		"6 spec.inputs.zip: kubectl reads 01234 as 668")
	expectProblems(t, `{"apiVersion": "sluice.dev/v1alpha1", "kind": "Workflow", "metadata": {"name": "a"}, "spec": {"steps": [{"name": "a", "set": 1.50}]}}`)
}

func TestDocumentsThatKubectlMisreads(t *testing.T) {
	const valid = workflowHeader + "  steps: [{name: a, print: a}]\n"
	withCR := func(text string) string { return strings.ReplaceAll(text, "\n", "\r") }
	expectProblems(t, withCR(valid))
	expectProblems(t, valid+"...\n--- # a comment\n"+valid+"...\n")
	expectProblems(t, withCR(valid+"---\n"+valid+"  typo: 1"), "6 : lines end with CR only", "12 spec.typo: unknown field")
	expectProblems(t, withCR("--- # a comment\n"+valid), "1 : lines end with CR only")
	for _, separator := range []string{"----", "--- next", "---kind: Workflow"} {
		expectProblems(t, valid+separator+"\n"+valid+"  typo: 1", "6 : invalid document separator", "12 spec.typo: unknown field")
	}
	expectProblems(t, valid+"...\n"+valid, "6 : the YAML document ends here")
	expectProblems(t, valid+"  description: caf\xe9", "6 : the text is not UTF-8")
}

func TestSyntaxErrorsNameTheCause(t *testing.T) {
	expectProblems(t, workflowHeader+"\tsteps: []", "5 : this is not valid YAML: the line is indented with a tab")
	expectProblems(t, "```yaml\n"+workflowHeader, "1 : this is not valid YAML: the line is a Markdown code fence")
	expectProblems(t, strings.Replace(workflowHeader, " ", "\u00a0", 1), "1 : this is not valid YAML: the line has a no-break space")
}

func TestCallInputs(t *testing.T) {
	const callee = `
---
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata: {name: callee}
spec:
  inputs: [{name: version, required: true}, {name: count, type: Number}]
  steps: [{name: a, print: a}]`
	call := func(inputs string) string { return "{name: c, call: {workflow: callee, inputs: " + inputs + "}}" }
	for step, expected := range map[string][]string{
		call(`{version: "1", count: "${{ 1 }}"}`):  nil,
		call(`{version: "${{ execution.name }}"}`): nil,
		call(`{version: "1", count: many}`):        {`5 spec.steps[0].call.inputs.count: input "count" of Workflow "callee" must be of type Number`},
		call(`{versiom: "${{ execution.name }}"}`): {
			`5 spec.steps[0].call.inputs.versiom: input "versiom" of Workflow "callee" is not declared; did you mean "version"?`,
			`5 spec.steps[0].call.inputs.version: input "version" of Workflow "callee" is required`,
		},
		"{name: each, loop: {forEach: [1], steps: [" + call("{}") + "]}}": {"5 spec.steps[0].loop.steps[0].call.inputs.version: "},
		"{name: c, call: {workflow: elsewhere, inputs: {a: 1}}}":          nil,
	} {
		expectProblems(t, workflowHeader+"  steps: ["+step+"]"+callee, expected...)
	}
}

func TestRestrictedStepKinds(t *testing.T) {
	const loop = "loop: {forEach: [1], steps: [{name: inner, print: a}]}"
	for field, expected := range map[string]string{
		"call: {workflow: b}":             "call: a finally step cannot call",
		loop:                              "loop: a finally step cannot loop",
		"wait: {duration: 1s}":            "wait: a finally step cannot pause",
		"ask: {question: a}, timeout: 1h": "ask: a finally step cannot pause",
		"form: {question: a}":             "form: a finally step cannot pause",
	} {
		expectProblems(t, workflowHeader+"  steps: [{name: a, print: a}]\n  finally: [{name: b, "+field+"}]", "6 spec.finally[0]."+expected)
	}
	expectProblems(t, workflowHeader+"  steps: [{name: a, loop: {forEach: [1], steps: [{name: b, "+loop+"}]}}]",
		"5 spec.steps[0].loop.steps[0].loop: a loop cannot contain another loop")
	expectProblems(t, workflowHeader+"  steps: [{name: a, bash: ls, rollback: true}]", "5 spec.steps[0].rollback: only a finally step")
}
