package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

var _ = Describe("needs", func() {
	It("runs branches in parallel, and a step without needs after all preceding steps", func() {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("diamond", fmt.Sprintf(`
steps:
  - {name: left, needs: [root], timeout: 10m, bash: %[1]s}
  - {name: right, needs: [root], timeout: 10m, bash: %[1]s}
  - {name: root, needs: [], bash: %[2]s}
  - {name: join, bash: %[2]s}`, journal.BuildScript("hold"), journal.BuildScript()))
		run := tenant.StartRun("diamond")
		Eventually(journal.ListActiveRuns).Should(HaveLen(2))
		journal.ReleaseRuns(run)
		run.WaitUntilFinished("Succeeded")
		Expect(strings.NewReplacer("left", "branch", "right", "branch").Replace(journal.FormatEntries(run))).
			To(Equal("+root -root +branch +branch -branch -branch +join -join"))
	})

	It("lets a cancel stop a branch that is still running after the run failed, without changing the result", func() {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("flow", fmt.Sprintf(`
steps:
  - {name: slow, timeout: 10m, bash: %s}
  - {name: broken, needs: [], stop: {result: Failed}}`, journal.BuildScript("hold")))
		run := tenant.StartRun("flow")
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))
		Expect(run.GetState()).To(Equal("Failed/Stopped"))
		run.CancelExecution()
		run.WaitUntilFinished("Failed/Stopped")
		Expect(run.PollStepState("slow")()).To(Equal("Cancelled/Cancelled"))
	})

	It("lets a running branch end after another has failed, and starts no further step", func() {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("flow", fmt.Sprintf(`
steps:
  - {name: slow, timeout: 10m, bash: %s}
  - {name: broken, needs: [], bash: exit 1}
  - {name: after, needs: [slow], bash: %s}`, journal.BuildScript("hold"), journal.BuildScript()))
		run := tenant.StartRun("flow")
		Eventually(run.GetState).Should(Equal("Failed/StepFailed"))
		journal.ReleaseRuns(run)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.PollStepState("slow")()).To(Equal("Succeeded"))
		Expect(journal.FormatEntries(run)).To(Equal("+slow -slow"))
	})

	It("with an unknown name suggests another step, never the declaring step", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", "steps: [{name: build-arm, needs: [build-ar], print: a}, {name: build-amd, needs: [], print: b}]")
		Expect(tenant.StartRun("flow").WaitUntilFinished("Failed/InvalidWorkflow").Status.Message).To(HaveSuffix(`did you mean "build-amd"?`))
	})

	It("with a cycle is reported in the Workflow's status until it is fixed", func(ctx SpecContext) {
		tenant := cluster.CreateTenant()
		const steps = "steps: [{name: hen, needs: [egg], print: cluck}, {name: egg, needs: [%s], print: crack}]"
		getCondition := func(kind string) (*metav1.Condition, error) {
			var workflow api.Workflow
			err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: tenant.Namespace, Name: "flow"}, &workflow)
			return meta.FindStatusCondition(workflow.Status.Conditions, kind), err
		}
		reportCycle := HaveField("Message", And(ContainSubstring("cycle"), ContainSubstring("hen"), ContainSubstring("egg")))

		tenant.ApplyWorkflow("flow", fmt.Sprintf(steps, "hen"))
		Eventually(getCondition).WithArguments(api.ConditionStalled).Should(And(Not(BeNil()), reportCycle))
		Expect(getCondition(api.ConditionReady)).To(HaveField("Status", metav1.ConditionFalse))
		Expect(tenant.StartRun("flow").WaitUntilFinished("Failed/InvalidWorkflow").Status).To(reportCycle)

		tenant.ApplyWorkflow("flow", fmt.Sprintf(steps, ""))
		Eventually(getCondition).WithArguments(api.ConditionStalled).Should(BeNil())
		tenant.StartRun("flow").WaitUntilFinished("Succeeded")
	})
})
