package e2e

import (
	"crypto/sha256"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An expression", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })

	It("has the extensions and Sluice's own functions", func() {
		Expect(waitForOutput(applyAndStart(tenant, "functions", `
inputs: [{name: tag}]
steps: [{name: build-image, set: {tags: [b, a]}}]
output:
  - ${{ steps["build-image"].output.tags.sort().join("+").upperAscii() }}
  - ${{ math.greatest(range(4)) }}
  - ${{ inputs.?tag.orValue("latest") }}
  - ${{ base64.encode(toJSON(fromJSON("[1]"))) }}
  - ${{ urlEncode("a b/é") }}
  - ${{ formatTime(timestamp("2030-01-31T23:30:00Z"), "2006-01-02", "Europe/Paris") }}
  - ${{ sha256("abc").substring(0, 8) }}`))).To(MatchJSON(`["A+B", 3, "latest", "WzFd", "a%20b%2F%C3%A9", "2030-02-01", "ba7816bf"]`))
	})

	It("that does not compile makes the Workflow not Ready, and reports the step, field, position and fix", func() {
		for step, parts := range map[string][]string{
			`env: [{name: A, value: "v${{ inputs.verison }}"}], bash: make`: {"spec.steps[1].env[0].value", "line 1, column", `did you mean "version"?`},
			`print: "${{ steps.build-image.output }}"`:                      {"spec.steps[1].print", `steps["build-image"]`},
			`if: "1 +", print: x`: {"spec.steps[1].if", "line 1, column"},
			`needs: [], print: '${{ steps["build-image"].output }}'`: {"needs"},
			`bash: 'ls "$WORKSPACE"/build'`:                          {"spec.steps[1].bash", "add workspace: {}"},
			`bash: "echo ${{ inputs.version }}"`:                     {"line 1", "pass the value in env or files"},
		} {
			run := applyAndStart(tenant, fmt.Sprintf("broken-%.4x", sha256.Sum256([]byte(step))),
				`{inputs: [{name: version}], steps: [{name: build-image, print: x}, {name: second, `+step+`}]}`)
			exe, containExpectedParts := run.WaitUntilFinished("Failed/InvalidWorkflow"), containSubstrings(append(parts, `step "second"`)...)
			Expect(exe.Status.Message).To(containExpectedParts)
			Expect(waitForReadyCondition(tenant, exe.Spec.WorkflowRef.Name)).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", containExpectedParts)))
		}
	})

	It("that fails at run time reports the step, field, position and most similar key", func() {
		run := applyAndStart(tenant, "typo", `steps: [{name: build, set: {regions: [eu]}}, {name: show, print: "${{ steps.build.output.region }}"}]`)
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings(`Step "show"`, "print: line 1, column", `did you mean "regions"?`))
	})

	It("that reads a missing output reports why it is missing", func() {
		run := applyAndStart(tenant, "silent", `steps: [{name: build, bash: echo printed}, {name: show, print: "${{ steps.build.output.id }}"}]`)
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(ContainSubstring(`step "build" has no output: it wrote nothing to the file $OUTPUT`))
		Expect(tenant.StartRun("silent", "trigger: Preview").WaitUntilFinished("Failed/StepFailed").Status.Message).To(ContainSubstring("give it a mock"))
	})

	It("keeps JSON integers exact, through inputs, scripts and status", func() {
		Expect(waitForOutput(applyAndStart(tenant, "exact", `
inputs: [{name: id, type: Number}]
steps:
  - name: echo
    env: [{name: ID, value: "${{ inputs.id }}"}]
    bash: echo "[$ID, 123456789012345678901234567890]" > "$OUTPUT"
output: ["${{ steps.echo.output[0] + 2 }}", "${{ steps.echo.output[1] }}"]`, `inputs: {id: 9007199254740993}`))).To(
			Equal(`[9007199254740995,123456789012345678901234567890]`))
	})

	It("reports the position and cause of invalid JSON in a script's output", func() {
		tenant.ApplyWorkflow("callee", `{inputs: [{name: hosts, type: Array}], steps: [{name: show, print: x}]}`)
		run := applyAndStart(tenant, "invalid-json", `
steps:
  - {name: stats, bash: 'echo "{\"mean\": NaN, \"rows\": 3}" > "$OUTPUT"'}
  - {name: hosts, bash: 'echo "[1, 2,]" > "$OUTPUT"'}
  - {name: read, continueOnError: true, print: "${{ steps.stats.output.rows }}"}
  - {name: each, continueOnError: true, loop: {forEach: "${{ steps.hosts.output }}", steps: [{name: show, print: x}]}}
  - {name: call, continueOnError: true, call: {workflow: callee, inputs: {hosts: "${{ steps.hosts.output }}"}}}`)
		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("read").Message).To(ContainSubstring("invalid JSON at line 1, column 10: NaN"))
		for _, step := range []string{"each", "call"} {
			Expect(run.GetStep(step).Message).To(ContainSubstring("invalid JSON at line 1, column 6: a trailing comma"))
		}
	})

	It("that exceeds the cost limit fails without affecting other runs", func() {
		tenant.ApplyWorkflow("quiet", `{steps: [{name: sum, set: "${{ 1 + 1 }}"}], output: "${{ steps.sum.output }}"}`)
		var expensiveRuns []harness.Run
		for i, expression := range []string{
			`range(10000).map(a, range(10000).map(b, range(10000).map(c, a + b + c)))`,
			`range(2000000000)`,
			`cel.bind(a, range(100000).map(i, "0123456789").join(""), a.replace("", a))`,
		} {
			expensiveRuns = append(expensiveRuns, applyAndStart(tenant, fmt.Sprint("runaway-", i), `steps: [{name: spin, set: '${{ `+expression+` }}'}]`))
		}
		Expect(waitForOutput(tenant.StartRun("quiet"))).To(Equal("2"))
		for _, run := range expensiveRuns {
			run.WaitUntilFinished("Failed/StepFailed")
			Expect(run.GetStep("spin")).To(haveReasonAndMessage(api.ReasonExpressionError, "cost"))
		}
	})
})
