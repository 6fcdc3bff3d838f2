package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A call", func() {
	var tenant harness.Tenant
	BeforeEach(func() {
		tenant = cluster.CreateTenant()
		tenant.ApplyQuota("maxConcurrent: 1")
	})

	It("finishes under maxConcurrent 1, and limits call depth to 10", func() {
		run := applyAndStart(tenant, "countdown", `
inputs: [{name: left, type: Number}]
steps: [{name: deeper, if: inputs.left > 0, call: {workflow: countdown, inputs: {left: "${{ inputs.left - 1 }}"}}}]
output: ${{ steps.deeper.?output.orValue(-1) + 1 }}`, "inputs: {left: 10}")
		Expect(waitForOutput(run)).To(Equal("10"))
		Expect(tenant.GetRun(run.GetStep("deeper").Execution).GetExecution().Spec.Trigger).To(Equal(api.TriggerCall))

		Expect(tenant.StartRun("countdown", "inputs: {left: 1000}").WaitUntilFinished("Failed/LimitExceeded").Status.Message).To(ContainSubstring("the maximum call depth is 10"))
		Expect(tenant.ListExecutions()).To(HaveLen(2 * 11))
	})

	It("propagates cancellation to every descendant, and stops their containers", func() {
		tenant.ApplyWorkflow("bottom", `{steps: [{name: work, `+buildBlockingStep(cluster.NewJournal())+`}], finally: [{name: last, print: "${{ execution.result }}"}]}`)
		tenant.ApplyWorkflow("middle", `steps: [{name: call, call: {workflow: bottom}}]`)
		top := applyAndStart(tenant, "top", `steps: [{name: call, call: {workflow: middle}}]`)
		waitForChildRun := func(run harness.Run) harness.Run {
			Eventually(run.GetState).Should(Equal("Waiting/AwaitingCall"))
			return tenant.GetRun(run.GetStep("call").Execution)
		}
		middle := waitForChildRun(top)
		bottom := waitForChildRun(middle)
		Eventually(bottom.PollStepState("work")).Should(Equal("Running"))

		top.CancelExecution()
		parentCompletionTime := top.WaitUntilFinished("Cancelled/Cancelled").Status.CompletionTime.Time
		middle.WaitUntilFinished("Cancelled/Cancelled")
		Expect(bottom.WaitUntilFinished("Cancelled/Cancelled").Status.CompletionTime.Time).To(BeTemporally("<=", parentCompletionTime))
		Expect(bottom.GetStep("work").Phase).To(Equal(api.StepCancelled))
		Expect(readStepOutput(bottom, "last")).To(Equal(`"Cancelled"`))
	})

	It("cancels a child that is created after the cancellation, before it starts", func(ctx SpecContext) {
		tenant.ApplyWorkflow("bottom", `steps: [{name: first, print: x}, {name: pause, wait: {duration: 1h}}]`)
		top := applyAndStart(tenant, "top", `steps: [{name: call, call: {workflow: bottom}}]`)
		Eventually(top.GetState).Should(Equal("Waiting/AwaitingCall"))
		child := tenant.GetRun(top.GetStep("call").Execution)
		Eventually(child.GetState).Should(Equal("Waiting/Sleeping"))
		lateChild := &api.Execution{Spec: child.GetExecution().Spec}
		lateChild.Namespace, lateChild.Name = child.Namespace, child.Name
		top.CancelExecution()
		top.WaitUntilFinished("Cancelled/Cancelled")
		child.DeleteExecution()

		operator := cluster.NewClientAs("system:serviceaccount:sluice-system:sluice-manager")
		Expect(operator.Create(ctx, lateChild)).To(Succeed())
		Expect(child.WaitUntilFinished("Cancelled/Cancelled").Status.StartTime).To(BeNil())
	})

	It("fails with its child's error, and fails immediately on a Serial deadlock", func() {
		tenant.ApplyWorkflow("strict", `{inputs: [{name: env, required: true}], steps: [{name: show, print: x}]}`)
		missingInput := applyAndStart(tenant, "careless", `steps: [{name: call, call: {workflow: strict}}]`)
		Expect(missingInput.WaitUntilFinished("Failed/StepFailed").Status.Message).To(ContainSubstring(`input "env": is required`))

		serial := applyAndStart(tenant, "serial", `{concurrency: {mode: Serial}, steps: [{name: call, call: {workflow: serial}}]}`)
		serial.WaitUntilFinished("Failed/StepFailed")
		Expect(serial.GetStep("call").Reason).To(Equal(api.ReasonDeadlock))
	})
})
