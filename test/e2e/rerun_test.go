package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A rerun from the failure", func() {
	It("runs only the 40 of 2,000 items that failed", func() {
		t := cluster.CreateTenant()
		t.ApplyWorkflow("items", `
steps:
  - name: each
    loop:
      forEach: ${{ range(2000) }}
      maxFailures: 40
      steps:
        - name: work
          set: "${{ [execution.name][execution.name == 'first' && item % 50 == 0 ? 1 : 0] }}"
output:
  first: ${{ size(steps.each.output.filter(by, by == 'first')) }}
  second: ${{ size(steps.each.output.filter(by, by == 'second')) }}`)
		first := startNamedRun(t, "first", "{workflowRef: {name: items}}").WaitUntilFinished("Succeeded")
		Expect(first.Status.Steps[0].Loop.Failed).To(BeEquivalentTo(40))
		second := startNamedRun(t, "second", "{workflowRef: {name: items}, retryOf: first}").WaitUntilFinished("Succeeded")
		Expect(marshalJSON(second.Status.Output)).To(MatchJSON(`{"first": 1960, "second": 40}`))
	})

	It("reuses inputs, results and a retained workspace, repeats approvals, and is rejected if steps changed or the workspace is deleted", func() {
		t, dir := cluster.CreateTenant(), cluster.CreateSharedDir()
		buildSpec := func(retain bool, build string) string {
			return fmt.Sprintf(`
workspace: {retain: %t}
inputs: [{name: version, type: String, required: true}]
steps:
  - name: build
    env: [{name: VERSION, value: "${{ inputs.version }}"}]
    bash: echo %s >> %[3]s/log; echo "$VERSION" > "$WORKSPACE/artifact"; echo built > "$OUTPUT"
  - {name: approve, ask: {question: Ship it, answers: [go, halt], continueOn: [go]}}
  - name: ship
    env: [{name: BUILD, value: "${{ steps.build.output }} ${{ inputs.version }}"}]
    bash: test -e %[3]s/mended; echo "$BUILD $(cat "$WORKSPACE/artifact")" >> %[3]s/log`, retain, build, dir)
		}
		t.ApplyWorkflow("release", buildSpec(true, "build"))
		first := t.StartRun("release", `inputs: {version: "7"}`)
		answerAsAlice(first, "approve", "answer: go")
		first.WaitUntilFinished("Failed/StepFailed")

		t.ApplyWorkflow("release", buildSpec(true, "changed"))
		Expect(t.StartRun("release", "retryOf: "+first.Name).WaitUntilFinished("Failed/InvalidRetry").Status.Message).To(ContainSubstring("have changed"))

		t.ApplyWorkflow("release", buildSpec(true, "build"))
		Expect(os.WriteFile(filepath.Join(dir, "mended"), nil, 0o644)).To(Succeed())
		second := t.StartRun("release", "retryOf: "+first.Name)
		answerAsAlice(second, "approve", "answer: go")
		workspace := second.WaitUntilFinished("Succeeded").Status.Workspace
		Expect(second.PollStepState("build")()).To(Equal("Succeeded/Reused"))
		Expect(os.ReadFile(filepath.Join(dir, "log"))).To(BeEquivalentTo("build\nbuilt 7 7\n"))

		owners, err := cluster.RunKubectl("", "get", "pvc", workspace, "--namespace", t.Namespace, "--output", "jsonpath={.metadata.ownerReferences[*].name}")
		Expect(strings.Fields(owners), err).To(ConsistOf(first.Name, second.Name))
		Expect(cluster.RunKubectl("", "delete", "pvc", workspace, "--namespace", t.Namespace, "--wait=false")).Error().NotTo(HaveOccurred())
		Expect(t.StartRun("release", "retryOf: "+first.Name).WaitUntilFinished("Failed/InvalidRetry").Status.Message).To(ContainSubstring("workspace was deleted"))
	})
})
