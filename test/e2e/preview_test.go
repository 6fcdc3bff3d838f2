package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A Preview", func() {
	var (
		tenant harness.Tenant
		server *recordingServer
	)
	BeforeEach(func() { tenant, server = cluster.CreateTenant(), startRecordingServer(nil) })

	It("executes no side effect, including in loops, calls, notify and finally", func() {
		tenant.ApplyWorkflow("child", `steps: [{name: write, bash: "true"}]`)
		run := applyAndStart(tenant, "release", fmt.Sprintf(`
steps:
  - {name: read, http: {url: %[1]s/read}}
  - {name: write, http: {url: %[1]s/write, method: DELETE}}
  - {name: bash, bash: "true"}
  - {name: python, python: pass}
  - {name: container, container: {image: "busybox:1", command: ["true"]}}
  - {name: call, call: {workflow: child}}
  - {name: harmless, sideEffects: false, call: {workflow: child}}
  - {name: mocked, bash: "true", mock: {status: "${{ steps.read.output.status }}"}}
  - {name: each, loop: {forEach: [1], steps: [{name: inner, bash: "true"}]}}
  - {name: ask, timeout: 1s, ask: {question: "Well?"}, notify: {http: {url: %[1]s/notify}}}
finally: [{name: last, bash: "true"}]
output: ${{ steps.mocked.output }}`, server.URL), "trigger: Preview")

		Expect(waitForOutput(run)).To(MatchJSON(`{"status": 200}`))
		const skipped = "Skipped/Preview"
		Expect(getStepStates(run)).To(Equal(map[string]string{
			"read": "Succeeded", "write": skipped, "bash": skipped, "python": skipped, "container": skipped, "call": skipped,
			"harmless": "Succeeded", "mocked": "Succeeded/Mocked", "each": "Succeeded", "ask": "Succeeded", "last": skipped,
		}))
		Expect(listJobs(tenant)).To(ConsistOf(HaveField("Name", run.GetStep("read").Job)))
		Expect(server.getRequests()).To(ConsistOf(HaveField("Path", "/read")))
	})

	It("with allowSideEffects executes side effects, and ignores an approval's mock", func() {
		run := applyAndStart(tenant, "release", fmt.Sprintf(`
steps:
  - {name: approve, ask: {question: "Ship?", continueOn: [approve]}, mock: {answer: approve}}
  - {name: write, http: {url: %q, method: POST}}`, server.URL), "trigger: Preview")
		run.WaitUntilFinished("Succeeded")

		run = tenant.StartRun("release", "{trigger: Preview, allowSideEffects: true}")
		waitForPause(run, "approve")
		Expect(server.getRequests()).To(BeEmpty())
		answerAsAlice(run, "approve", "answer: approve")
		run.WaitUntilFinished("Succeeded")
		Expect(server.getRequests()).To(HaveLen(1))
	})
})
