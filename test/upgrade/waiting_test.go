package upgrade

import (
	"fmt"
	"net/http"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

func prepareQueuedRuns(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	tenant.ApplyQuota("maxConcurrent: 1")
	running := startRun(tenant, journal.BuildSteps("hold"))
	waitForJournal(journal, running, "+work")
	runs, names := []harness.Run{running}, []string{running.Name}
	for range 3 {
		queued := tenant.StartRun("flow")
		Eventually(queued.GetState).Should(HavePrefix("Pending/"))
		runs, names = append(runs, queued), append(names, queued.Name)
	}
	return func() {
		Expect(runPlugin(tenant, "queue")).To(MatchRegexp(`(?s)%s.*%s.*%s`, names[1], names[2], names[3]))
		journal.ReleaseRuns(runs...)
		for _, run := range runs {
			run.WaitUntilFinished("Succeeded")
		}
		Expect(journal.ListStartedRuns()).To(Equal(names))
		Expect(journal.GetPeakConcurrency()).To(Equal(1))
	}
}

func prepareSentLink(tenant harness.Tenant) func() {
	link := cluster.StartPauseWithLink(tenant.Namespace, `ask: {question: "Ship it?", answers: [approve, reject], continueOn: [approve]}`)
	run := tenant.GetRun("run")
	Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
	return func() {
		Expect(harness.SendRequest(http.MethodGet, link, "")).To(And(HaveField("Code", http.StatusOK), HaveField("Body", ContainSubstring("Ship it?"))))
		Expect(harness.SendRequest(http.MethodPost, link, "answer=approve", "Content-Type", "application/x-www-form-urlencoded")).
			To(HaveField("Code", http.StatusOK))
		Expect(waitForOutput(tenant, run)).To(MatchJSON(`{"answer": "approve", "by": "link", "timedOut": false}`))
		Expect(run.GetStep("question").Attempts).To(BeEquivalentTo(1))
	}
}

func prepareOpenForm(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	run := startRun(tenant, fmt.Sprintf(`
steps:
  - {name: before, bash: %s}
  - {name: size, form: {question: "How many?", fields: [{name: replicas, type: Number, required: true}]}}
output: ${{ steps.before.output }} ${{ steps.size.output.values.replicas }}`, journal.BuildScript(printLargeText+` > "$OUTPUT"`)))
	Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
	return func() {
		Expect(runPlugin(tenant, "get", run.Name)).To(ContainSubstring("How many?"))
		runPlugin(tenant, "respond", run.Name, "size", "-f", "replicas=3")
		Expect(waitForOutput(tenant, run)).To(Equal(largeText + " 3"))
		Expect(journal.FormatEntries(run)).To(Equal("+before -before"))
	}
}

// preparePauseWithResponders pins a spec that a stricter compiler might reject: its notify sends a link, but responders
// disallows link responses.
func preparePauseWithResponders(tenant harness.Tenant) func() {
	cluster.StartPauseWithLink(tenant.Namespace, `ask: {question: "Which version?"}, responders: {users: [alice]}`)
	run := tenant.GetRun("run")
	Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
	return func() {
		runPlugin(tenant, "respond", run.Name, "question", "v2", "--as", "alice", "--as-group", "system:masters")
		Expect(waitForOutput(tenant, run)).To(MatchJSON(`{"answer": "v2", "by": "alice", "timedOut": false}`))
	}
}
