package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A loop", func() {
	const doublingWorkflow = `
inputs: [{name: count, type: Number}]
steps:
  - name: each
    loop: {forEach: "${{ range(inputs.count) }}", steps: [{name: double, set: "${{ item * 2 }}"}]}
output: ${{ steps.each.output }}`
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })

	It("of 10,000 steps keeps every status under 256 KiB, and stores every iteration", func(ctx SpecContext) {
		changes, err := cluster.Client.Watch(ctx, &api.ExecutionList{}, client.InNamespace(tenant.Namespace))
		Expect(err).NotTo(HaveOccurred())
		defer changes.Stop()
		run := applyAndStart(tenant, "long", doublingWorkflow, "inputs: {count: 10000}")
		for finished := false; !finished; {
			var change watch.Event
			Eventually(changes.ResultChan()).Should(Receive(&change))
			status := change.Object.(*api.Execution).Status
			Expect(len(marshalJSON(status))).To(BeNumerically("<", 256<<10))
			finished = status.IsFinished()
		}

		var expected, recorded []string
		for i := range 10000 {
			expected = append(expected, strconv.Itoa(2*i))
		}
		for _, iteration := range readIterations(run, "each") {
			recorded = append(recorded, string(iteration.Steps[0].Output.Raw))
		}
		Expect(recorded).To(Equal(expected))
		Expect(waitForOutput(run)).To(Equal("[" + strings.Join(expected, ",") + "]"))
	})

	It("succeeds on an empty list, and fails before the first item on a list over the limit", func() {
		Expect(waitForOutput(applyAndStart(tenant, "each", doublingWorkflow, "inputs: {count: 0}"))).To(Equal("[]"))
		tooLong := tenant.StartRun("each", "inputs: {count: 20001}")
		exe := tooLong.WaitUntilFinished("Failed/LimitExceeded")
		Expect(exe.Status.Message).To(containSubstrings("20001 items", "20000"))
		Expect(exe.Status.Usage.StepRuns).To(BeZero())
	})

	It("processes other items in parallel with a slow one, and returns results in order", func() {
		journal := cluster.NewJournal()
		run := applyAndStart(tenant, "window", `
steps:
  - name: each
    loop:
      forEach: [a, b, c, d, e]
      parallelism: 2
      steps:
        - {name: slow, if: index == 0, `+buildBlockingStep(journal)+`}
        - {name: result, print: "${{ index }}${{ item }}"}
output: ${{ steps.each.output }}`)
		Eventually(func() *api.LoopStatus { return run.GetStep("each").Loop }).Should(HaveValue(And(
			HaveField("Succeeded", BeEquivalentTo(4)), HaveField("Active", ConsistOf(HaveField("Index", BeZero()))))))
		journal.ReleaseRuns(run)
		Expect(waitForOutput(run)).To(MatchJSON(`["0a", "1b", "2c", "3d", "4e"]`))
	})

	It("releases its slot between batches, and resumes automatically", func() {
		tenant.ApplyQuota("maxConcurrent: 1")
		const batches = `
steps:
  - name: each
    loop: {forEach: [1, 2, 3], batchSize: 2, pause: %s, steps: [{name: result, set: "${{ item }}"}]}
output: ${{ steps.each.output }}`
		long := applyAndStart(tenant, "long", fmt.Sprintf(batches, "1h"))
		Eventually(long.GetState).Should(Equal("Waiting/BetweenBatches"))
		Expect(long.GetStep("each").Message).To(HavePrefix("2 of 3 iterations done"))

		short := applyAndStart(tenant, "short", fmt.Sprintf(batches, "2s"))
		Expect(waitForOutput(short)).To(Equal("[1,2,3]"))
		iterations := readIterations(short, "each")
		Expect(iterations[2].Steps[0].StartTime.Sub(iterations[1].Steps[0].CompletionTime.Time)).To(BeNumerically(">=", 2*time.Second))
	})

	It("starts no iteration after maxFailures is exceeded, and fails if until is still false at max", func() {
		failing := applyAndStart(tenant, "failing", `
steps: [{name: each, loop: {forEach: ["1", x, "3", z, "5"], maxFailures: 1, steps: [{name: parse, set: "${{ int(item) }}"}]}}]`)
		Expect(failing.WaitUntilFinished("Failed/StepFailed").Status.Message).To(containSubstrings("2 iterations failed", "each[3].parse"))
		Expect(readIterations(failing, "each")).To(HaveLen(4))

		endless := applyAndStart(tenant, "endless", `steps: [{name: poll, loop: {until: steps.check.output > 5, max: 3, steps: [{name: check, set: "${{ index }}"}]}}]`)
		Expect(endless.WaitUntilFinished("Failed/LimitExceeded").Status.Message).To(ContainSubstring("still false after 3 iterations"))
	})
})
