package upgrade

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

const (
	secretValue     = "correct-horse-battery"
	secretReference = `valueFrom: {secretKeyRef: {name: credentials, key: token}}`
)

func prepareRunningScript(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	run := startRun(tenant, fmt.Sprintf(`
workspace: {size: 1Mi}
steps:
  - {name: before, bash: %s}
  - {name: during, timeout: 10m, bash: %s}
  - {name: after, files: [{name: text, value: "${{ steps.during.output }}"}], bash: %s}
finally: [{name: cleanup, bash: %s}]
output: ${{ steps.after.output }}`,
		journal.BuildScript(`printf saved > "$WORKSPACE/file"`),
		journal.BuildScript("echo first line", "hold", "echo last line", printLargeText+` > "$OUTPUT"`),
		journal.BuildScript(`cat "$WORKSPACE/file" "$FILES/text" > "$OUTPUT"`),
		journal.BuildScript()))
	waitForJournal(journal, run, "+before -before +during")
	return func() {
		Expect(runPlugin(tenant, "logs", run.Name, "during")).To(Equal("first line"))
		journal.ReleaseRuns(run)
		Expect(waitForOutput(tenant, run)).To(Equal("saved" + largeText))
		Expect(strings.TrimSpace(run.GetStep("during").Log)).To(Equal("first line\nlast line"))
		Expect(runPlugin(tenant, "logs", run.Name, "during")).To(Equal("first line\nlast line"))
		Expect(journal.FormatEntries(run)).To(Equal("+before -before +during -during +after -after +cleanup -cleanup"))
	}
}

func prepareRunningRequest(tenant harness.Tenant) func() {
	var requestCount atomic.Int32
	upgraded := make(chan struct{})
	server := cluster.StartServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		if r.Header.Get("Authorization") != secretValue {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		select {
		case <-upgraded:
			fmt.Fprintf(w, `{"text": %q}`, largeText)
		case <-r.Context().Done():
		}
	}))
	createSecret(tenant, secretValue)
	run := startRun(tenant, fmt.Sprintf(`
steps:
  - {name: during, timeout: 10m, http: %[1]s}
  - {name: after, http: %[1]s}
output: ${{ steps.during.output.body.text + steps.after.output.body.text }}`,
		fmt.Sprintf(`{method: POST, url: %q, headers: [{name: Authorization, %s}]}`, server.URL, secretReference)))
	Eventually(requestCount.Load).Should(BeEquivalentTo(1))
	return func() {
		close(upgraded)
		Expect(waitForOutput(tenant, run)).To(Equal(largeText + largeText))
		Expect(requestCount.Load()).To(BeEquivalentTo(2))
	}
}

func prepareScriptWithSecret(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	createSecret(tenant, secretValue)
	run := startRun(tenant, fmt.Sprintf(`
steps:
  - {name: during, timeout: 10m, env: [{name: TOKEN, %[1]s}], bash: %[2]s}
  - {name: after, env: [{name: TOKEN, %[1]s}, {name: PREVIOUS, value: "${{ steps.during.output }}"}], bash: %[3]s}
output: ${{ steps.after.output }}`, secretReference,
		journal.BuildScript("hold", `echo "token is $TOKEN"`, `{ printf '%s ' "$TOKEN"; `+printLargeText+`; } > "$OUTPUT"`),
		journal.BuildScript(`printf '%s %s' "$TOKEN" "$PREVIOUS" | sha256sum | cut -c -64 > "$OUTPUT"`)))
	waitForJournal(journal, run, "+during")
	return func() {
		journal.ReleaseRuns(run)
		expectedSum := sha256.Sum256([]byte(secretValue + " " + secretValue + " " + largeText))
		Expect(waitForOutput(tenant, run)).To(Equal(fmt.Sprintf("%x", expectedSum)))
		Expect(journal.FormatEntries(run)).To(Equal("+during -during +after -after"))
		Expect(run.GetStep("during").Log).To(HavePrefix("token is [redacted]"))
		Expect(runPlugin(tenant, "logs", run.Name, "during")).To(Equal("token is [redacted]"))
		Expect(runPlugin(tenant, "output", run.Name, "during")).To(Equal("[redacted] " + largeText))
	}
}

func prepareRunningLoop(tenant harness.Tenant) func() {
	const itemCount = 200
	journal, padding := cluster.NewJournal(), largeText[:1000]
	run := startRun(tenant, fmt.Sprintf(`
steps:
  - name: each
    loop:
      forEach: ${{ range(%d).map(i, string(i) + " %s") }}
      steps:
        - {name: script, if: index %% 60 == 0, timeout: 10m, env: [{name: INDEX, value: "${{ index }}"}], bash: %s}
        - {name: result, set: "${{ item }}"}
output: ${{ steps.each.output.join(",") }}`, itemCount, padding, journal.BuildScript(`[ "$INDEX" != 120 ] || hold`)))
	waitForJournal(journal, run, "+script -script +script -script +script")
	Expect(run.GetStep("each").Loop.FinishedRecord).NotTo(BeEmpty())
	return func() {
		Expect(runPlugin(tenant, "output", run.Name, "each[7].result")).To(Equal("7 " + padding))
		journal.ReleaseRuns(run)
		var expected []string
		for i := range itemCount {
			expected = append(expected, fmt.Sprint(i, " ", padding))
		}
		Expect(waitForOutput(tenant, run)).To(Equal(strings.Join(expected, ",")))
		Expect(journal.ListStartedRuns()).To(HaveLen(4))
		Expect(runPlugin(tenant, "get", run.Name, "--all")).To(And(ContainSubstring("each[0]"), ContainSubstring("each[199]")))
	}
}

func prepareRunningCall(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	tenant.ApplyWorkflow("callee", "inputs: [{name: text}]\noutput: ${{ inputs.text + steps.work.output }}\n"+
		journal.BuildSteps("hold", `echo returned > "$OUTPUT"`))
	run := startRun(tenant, fmt.Sprintf(`
steps: [{name: call, call: {workflow: callee, inputs: {text: %q}}}]
output: ${{ steps.call.output }}`, largeText))
	Eventually(journal.ListActiveRuns).Should(HaveLen(1))
	Eventually(run.GetState).Should(Equal("Waiting/AwaitingCall"))
	return func() {
		journal.ReleaseRuns(tenant.GetRun(run.GetStep("call").Execution))
		Expect(waitForOutput(tenant, run)).To(Equal(largeText + "returned"))
		Expect(journal.ListStartedRuns()).To(HaveLen(1))
		Expect(tenant.ListExecutions()).To(HaveLen(2))
	}
}
