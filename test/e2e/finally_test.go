package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("Finally", func() {
	// The step "parse" fails unless the answer is a number.
	const workflow = `
timeout: %[1]s
steps:
  - {name: slow, timeout: %[1]s, bash: %[2]s}
  - {name: choose, needs: [], ask: {question: "Which number?"}}
  - {name: parse, needs: [choose], set: "${{ int(steps.choose.output.answer) }}"}
finally:
  - {name: last, env: [{name: RESULT, value: "${{ execution.result }}"}], bash: %[3]s}`

	DescribeTable("runs once, after the running steps have ended", func(timeout, state string, triggerEnd func(harness.Run, harness.Journal)) {
		journal := cluster.NewJournal()
		slowExitScript := journal.BuildScript(`trap 'trap "" TERM; sleep 1; note -' EXIT`, "trap exit TERM", "hold")
		run := applyAndStart(cluster.CreateTenant(), "tidy", fmt.Sprintf(workflow, timeout, slowExitScript, journal.BuildScript(`echo "$RESULT" > "$OUTPUT"`)))
		Eventually(journal.ListStartedRuns).ShouldNot(BeEmpty())
		triggerEnd(run, journal)
		result := run.WaitUntilFinished(state).Status.Phase
		Expect(journal.FormatEntries(run)).To(Equal("+slow -slow +last -last"))
		Expect(readStepOutput(run, "last")).To(Equal(marshalJSON(result)))
	},
		Entry("on success", "5m", "Succeeded", func(run harness.Run, journal harness.Journal) {
			answerAsAlice(run, "choose", `answer: "1"`)
			journal.ReleaseRuns(run)
		}),
		Entry("on failure", "5m", "Failed/StepFailed", func(run harness.Run, journal harness.Journal) {
			answerAsAlice(run, "choose", `answer: none`)
			Eventually(run.GetState).Should(Equal("Failed/StepFailed"))
			Expect(getStepStates(run)).To(HaveKeyWithValue("last", "NotStarted"))
			journal.ReleaseRuns(run)
		}),
		Entry("on a timeout", "6s", "Failed/TimedOut", func(run harness.Run, journal harness.Journal) {
			Eventually(run.GetState).Should(Equal("Failed/TimedOut"))
			journal.ReleaseRuns(run)
		}),
		Entry("on a cancel", "5m", "Cancelled/Cancelled", func(run harness.Run, _ harness.Journal) { run.CancelExecution() }),
	)

	It("runs all its steps, and its failure overrides only a successful result", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("messy", `
inputs: [{name: number}]
steps: [{name: parse, set: "${{ int(inputs.number) }}"}]
finally: [{name: first, set: "${{ int(execution.name) }}"}, {name: second, print: done}]`)
		for number, failedStep := range map[string]string{"1": "first", "none": "parse"} {
			run := tenant.StartRun("messy", fmt.Sprintf("inputs: {number: %q}", number))
			Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(HavePrefix("Step %q failed", failedStep))
			Expect(run.GetStep("second").Phase).To(Equal(api.StepSucceeded))
		}
	})
})
