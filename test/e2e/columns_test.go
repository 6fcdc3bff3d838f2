package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("kubectl get executions", func() {
	It("prints each run's status columns, and selects by workflow and phase", func() {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", "steps: [{name: say, print: hello}, {name: end, stop: {result: Failed, message: Enough}}, {name: never, print: bye}]")
		failed, pending := tenant.StartRun("flow", "trigger: Manual"), tenant.StartRun("missing")
		failed.WaitUntilFinished("Failed/Stopped")
		Eventually(pending.GetState).Should(Equal("Pending/WorkflowNotFound"))
		getExecutionTable := func(args ...string) ([]string, error) {
			table, err := cluster.RunKubectl("", append([]string{"get", "exe", "--namespace", tenant.Namespace}, args...)...)
			return strings.Fields(table), err
		}

		Expect(getExecutionTable("--field-selector", "spec.workflowRef.name=flow", "--output", "wide")).To(HaveExactElements(
			"NAME", "WORKFLOW", "TRIGGER", "PHASE", "REASON", "PROGRESS", "DURATION", "AGE", "MESSAGE",
			failed.Name, "flow", "Manual", "Failed", "Stopped", "2/3", HaveSuffix("s"), Not(BeEmpty()), "Stopped", "by", "step", `"end":`, "Enough"))
		Expect(getExecutionTable("--field-selector", "status.phase=Pending", "--output", "name")).To(ConsistOf("execution.sluice.dev/" + pending.Name))
	})
})
