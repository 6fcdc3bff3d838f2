package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

func TestProblemsThatOnlyRejectNewRuns(t *testing.T) {
	const e, ask = `"${{ 1 }}"`, `name: a, ask: {question: q, continueOn: [go]}`
	for spec, expected := range map[string]string{
		`{inputs: [{name: v, default: ` + e + `}], steps: [{name: a, print: x}]}`:                                       "spec.inputs[0].default: this field takes no expression",
		`{pod: {annotations: {note: ` + e + `}}, steps: [{name: a, print: x}]}`:                                         "spec.pod.annotations.note: this field",
		`steps: [{name: a, print: x, if: "'${{ 1 }}' == '1'"}]`:                                                         "inside a string literal is not evaluated",
		`{inputs: [{name: v, description: ` + e + `}], steps: [{name: a, print: x}]}`:                                   "",
		`steps: [{name: a, container: {image: i, workingDir: ` + e + `}}]`:                                              "spec.steps[0].container.workingDir: this field",
		`steps: [{name: a, http: {url: "http://a.test", headers: [{name: h, prefix: ` + e + `}]}}]`:                     "headers[0].prefix: this field",
		`steps: [{name: a, http: {url: "http://a.test", query: {` + e + `: x}}}]`:                                       "http.query: a key takes no expression",
		`steps: [{name: a, ask: {question: q, continueOn: [` + e + `]}}]`:                                               "ask.continueOn[0]: this field",
		`steps: [{name: l, loop: {forEach: [1], steps: [{name: a, form: {fields: [{name: f, default: ` + e + `}]}}]}}]`: "loop.steps[0].form.fields[0].default: this field",
		`steps: [{` + ask + `, responders: {users: [u]}, notify: {http: {url: "http://a.test", body: "${{ link }}"}}}]`: "could never answer",
		`steps: [{` + ask + `, responders: {users: [u]}, notify: {bash: "send $SLUICE_LINK"}}]`:                         "could never answer",
		`steps: [{` + ask + `, responders: {users: [u], link: true}, notify: {bash: "send $SLUICE_LINK"}}]`:             "",
		`steps: [{` + ask + `, responders: {users: [` + e + `]}, notify: {bash: send}}]`:                                "",
		`{steps: [{name: a, set: {k: [` + e + `]}, mock: ` + e + `, if: "${{ true }}"}], output: [` + e + `]}`:          "",
	} {
		g := NewWithT(t)
		var decoded api.WorkflowSpec
		g.Expect(yaml.UnmarshalStrict([]byte(spec), &decoded)).To(Succeed())
		compiled, err := plan.CompileSpec(&decoded)
		g.Expect(compiled).NotTo(BeNil(), "%s: %v", spec, err)
		if expected == "" {
			g.Expect(err).NotTo(HaveOccurred(), spec)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(expected)), spec)
		}
	}
}
