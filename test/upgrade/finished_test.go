package upgrade

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// getStoredStatus returns the status of run as JSON, with the fields that the working tree's types would drop.
func getStoredStatus(run harness.Run) []byte {
	GinkgoHelper()
	var object unstructured.Unstructured
	object.SetGroupVersionKind(api.GroupVersion.WithKind("Execution"))
	Expect(cluster.Client.Get(context.Background(), run.NamespacedName, &object)).To(Succeed())
	status, err := json.Marshal(object.Object["status"])
	Expect(err).NotTo(HaveOccurred())
	return status
}

func prepareFinishedRun(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	run := startRun(tenant, fmt.Sprintf(`
steps:
  - {name: script, bash: %s}
  - name: each
    loop: {forEach: "${{ range(20) }}", steps: [{name: copy, set: "${{ index }} ${{ steps.script.output }}"}]}
output: ${{ steps.each.output[19] }}`, journal.BuildScript("echo a log line", printLargeText+` > "$OUTPUT"`)))
	Expect(run.WaitUntilFinished("Succeeded").Status.OutputRecord).NotTo(BeEmpty())
	Expect(run.GetStep("script").OutputRecord).NotTo(BeEmpty())
	statusBefore := getStoredStatus(run)
	return func() {
		Expect(runPlugin(tenant, "output", run.Name)).To(Equal("19 " + largeText))
		Expect(runPlugin(tenant, "output", run.Name, "script")).To(Equal(largeText))
		Expect(runPlugin(tenant, "output", run.Name, "each[3].copy")).To(Equal("3 " + largeText))
		Expect(runPlugin(tenant, "logs", run.Name, "script")).To(Equal("a log line"))
		Expect(runPlugin(tenant, "get", run.Name, "--all")).To(And(ContainSubstring("Succeeded"), ContainSubstring("each[19]")))
		Expect(runPlugin(tenant, "history")).To(ContainSubstring(run.Name))
		Expect(harness.SendRequest(http.MethodGet, tenant.StartWebUI(), "")).To(HaveField("Body", ContainSubstring("flow")))
		Expect(getStoredStatus(run)).To(MatchJSON(statusBefore))
		Expect(journal.FormatEntries(run)).To(Equal("+script -script"))
	}
}

func prepareFailedRun(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	failed := startRun(tenant, fmt.Sprintf(`
steps:
  - {name: build, bash: %s}
  - name: each
    loop:
      forEach: ${{ range(3) }}
      steps: [{name: deploy, timeout: 10m, env: [{name: INDEX, value: "${{ index }}"}], bash: %s}]
finally: [{name: report, print: "${{ execution.result }}"}]
output: ${{ steps.build.output }} ${{ steps.each.output.join(",") }}`,
		journal.BuildScript(printLargeText+` > "$OUTPUT"`), journal.BuildScript(`[ "$INDEX" != 2 ] || hold`, `echo "$INDEX" > "$OUTPUT"`)))
	journal.ReleaseWithExitCode(failed, 1)
	Eventually(failed.GetState).Should(HavePrefix("Failed/"))
	return func() {
		retry := tenant.StartRun("flow", "retryOf: "+failed.Name)
		journal.ReleaseRuns(retry)
		Expect(waitForOutput(tenant, retry)).To(Equal(largeText + " 0,1,2"))
		Expect(retry.PollStepState("build")()).To(Equal("Succeeded/Reused"))
		Expect(journal.FormatEntries(retry)).To(Equal("+deploy -deploy"))
	}
}
