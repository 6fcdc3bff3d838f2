package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A retry after a finally step with side effects", func() {
	DescribeTable("never reports success with nothing deployed", func(rollback, retryPolicy, expected string) {
		tenant := cluster.CreateTenant()
		first := applyAndStart(tenant, "release", `
pod: {env: [{name: DIR, value: `+cluster.CreateSharedDir()+`}]}
steps:
  - {name: deploy, bash: 'touch "$DIR/deployed"'}
  - {name: verify, bash: 'test -e "$DIR/failed-once" || { touch "$DIR/failed-once"; exit 1; }; test -e "$DIR/deployed"'}
finally:
  - {name: undo, if: execution.result == "Failed", bash: 'rm "$DIR/deployed"', `+rollback+`}`)
		first.WaitUntilFinished("Failed/StepFailed")

		retry := tenant.StartRun("release", "retryOf: "+first.Name, retryPolicy)
		if status := retry.WaitUntilFinished(expected).Status; expected == "Succeeded" {
			Expect(retry.PollStepState("deploy")()).To(Equal("Succeeded"))
		} else {
			Expect(status.Message).To(containSubstrings(`"undo"`, `"deploy"`, "retryPolicy"))
		}
	},
		Entry("with rollback: true", "rollback: true", "{}", "Succeeded"),
		Entry("with no declaration", "", "{}", "Failed/InvalidRetry"),
		Entry("with retryPolicy: Restart", "", "retryPolicy: Restart", "Succeeded"),
	)
})
