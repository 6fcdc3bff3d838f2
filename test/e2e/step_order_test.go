package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
)

var _ = Describe("The order of steps", func() {
	It("follows needs, and neither a skipped step nor a tolerated failure blocks it", func() {
		run := applyAndStart(cluster.CreateTenant(), "order", `
steps:
  - {name: late, needs: [early], set: "${{ steps.early.output + 1 }}"}
  - {name: early, needs: [], set: 1}
  - {name: skipped, if: steps.late.output > 2, set: 3}
  - {name: failed, continueOnError: true, set: "${{ steps.late.output.nothing }}"}
  - {name: last, if: "${{ steps.failed.phase == 'Failed' }}", print: "${{ [steps.late.output, steps.skipped.output, steps.failed.output] }}"}
output: ${{ steps.last.output }}`)
		Expect(waitForOutput(run)).To(Equal(`"[2,null,null]"`))
		Expect(getStepStates(run)).To(HaveKeyWithValue("skipped", "Skipped/ConditionFalse"))
	})

	DescribeTable("ends at a stop", func(result string) {
		run := applyAndStart(cluster.CreateTenant(), "early", `
steps:
  - {name: enough, stop: {result: `+result+`, message: "${{ 1 + 1 }} is enough"}}
  - {name: next, print: unreached}
finally: [{name: last, print: "${{ execution.result }}"}]`)
		Expect(run.WaitUntilFinished(result + "/Stopped").Status.Message).To(Equal(`Stopped by step "enough": 2 is enough`))
		Expect(run.GetStep("next").Phase).To(Equal(api.StepNotStarted))
		Expect(readStepOutput(run, "last")).To(Equal(marshalJSON(result)))
	}, Entry(nil, "Succeeded"), Entry(nil, "Failed"))
})
