package e2e

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"sluice.dev/sluice/test/harness"
)

// sumMetric sums the series of the metric name whose label set contains every string in labels.
func sumMetric(metricsText, name string, labels ...string) (sum float64) {
	for _, series := range regexp.MustCompile(`(?m)^`+name+`(\{.*\})? (\S+)$`).FindAllStringSubmatch(metricsText, -1) {
		if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series[1], label) }) {
			value, err := strconv.ParseFloat(series[2], 64)
			Expect(err).NotTo(HaveOccurred())
			sum += value
		}
	}
	return sum
}

var _ = It("Monitoring exports metrics for runs, the queue, quotas and steps, and logs no payload", func() {
	const payload = "a-payload-for-no-log"
	t := cluster.CreateTenant()
	t.ApplyWorkflow("w", `
inputs: [{name: text, type: String}]
steps: [{name: a, env: [{name: TEXT, value: "${{ inputs.text }}"}], bash: 'echo "$TEXT"; exit 1'}]`)
	t.StartRun("w", "inputs: {text: "+payload+"}").WaitUntilFinished("Failed/StepFailed")
	t.ApplyQuota("{maxConcurrent: 0, maxQueued: 7}")
	Eventually(t.StartRun("w", "inputs: {text: "+payload+"}").GetState).Should(Equal("Pending/NamespaceQuota"))

	var metricsText string
	namespaceLabel := `namespace="` + t.Namespace + `"`
	Eventually(func(g Gomega) {
		metricsText = cluster.GetManager().WaitForMetrics()
		g.Expect(sumMetric(metricsText, "sluice_executions_finished_total", namespaceLabel, `result="Failed"`, `reason="StepFailed"`)).To(Equal(1.0))
		g.Expect(sumMetric(metricsText, "sluice_executions", namespaceLabel, `phase="Pending"`)).To(Equal(1.0))
		g.Expect(sumMetric(metricsText, "sluice_quota_used", namespaceLabel, `limit="maxQueued"`)).To(Equal(1.0))
		g.Expect(sumMetric(metricsText, "sluice_quota_limit", namespaceLabel, `limit="maxQueued"`)).To(Equal(7.0))
		g.Expect(sumMetric(metricsText, "sluice_history_bytes", namespaceLabel)).To(BeNumerically(">", 1000))
	}).Should(Succeed())
	for _, histogram := range []string{"queue_wait", "execution_running", "step_start_delay", "step_duration"} {
		Expect(sumMetric(metricsText, "sluice_"+histogram+"_seconds_count")).To(BeNumerically(">=", 1), histogram)
	}
	Expect(cluster.GetManager().ReadLogs()).NotTo(ContainSubstring(payload))

	By("checking the library metrics that the alerts and the dashboard use; internal/metrics checks Sluice's own")
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile(harness.ResolvePath("config/monitoring", file))
		Expect(err).NotTo(HaveOccurred())
		for _, selector := range regexp.MustCompile(`(\w+)\{(?:job|name)=`).FindAllStringSubmatch(string(text), -1) {
			Expect(metricsText).To(ContainSubstring("# TYPE " + selector[1] + " "))
		}
	}
	Expect(sumMetric(metricsText, "leader_election_master_status", `name="sluice"`)).To(Equal(1.0))
})

var _ = It("Metrics requests are rejected without a valid token, or without the metrics reader role", func() {
	token, err := cluster.RunKubectl("", "create", "token", "default", "--namespace", cluster.CreateNamespace())
	Expect(err).NotTo(HaveOccurred())
	for _, program := range []harness.Program{cluster.GetManager(), cluster.GetGateway()} {
		scrapeWithToken := func(token string) error {
			_, err := program.ScrapeMetrics(token)
			return err
		}
		for _, invalidToken := range []string{"", "made-up"} {
			Eventually(scrapeWithToken).WithArguments(invalidToken).Should(MatchError(apierrors.IsUnauthorized, "Unauthorized"))
		}
		Eventually(scrapeWithToken).WithArguments(strings.TrimSpace(token)).Should(MatchError(apierrors.IsForbidden, "Forbidden"))
	}
})
