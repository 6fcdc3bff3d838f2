package upgrade

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/test/harness"
)

// largeText is too large for a termination message and for status. printLargeText is a command that prints it.
var largeText = strings.Repeat("0123456789", 2000)

const printLargeText = `printf '0123456789%.0s' {1..2000}`

// startRun saves a Workflow named flow with spec, and starts it.
func startRun(tenant harness.Tenant, spec string) harness.Run {
	GinkgoHelper()
	tenant.ApplyWorkflow("flow", spec)
	return tenant.StartRun("flow")
}

// runPlugin runs the working tree's plugin, expects exit code 0, and returns its standard output.
func runPlugin(tenant harness.Tenant, args ...string) string {
	GinkgoHelper()
	output, err := cluster.RunKubectl("", append([]string{"sluice", "--namespace", tenant.Namespace}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSuffix(output, "\n")
}

// waitForOutput waits until run has succeeded, and returns its output as the plugin prints it.
func waitForOutput(tenant harness.Tenant, run harness.Run) string {
	GinkgoHelper()
	run.WaitUntilFinished("Succeeded")
	return runPlugin(tenant, "output", run.Name)
}

// waitForJournal waits until the journal's entries for run equal expected.
func waitForJournal(journal harness.Journal, run harness.Run, expected string) {
	GinkgoHelper()
	Eventually(journal.FormatEntries).WithArguments(run).Should(Equal(expected))
}

// createSecret creates a Secret named credentials, with value under the key token.
func createSecret(tenant harness.Tenant, value string) {
	GinkgoHelper()
	Expect(cluster.Client.Create(context.Background(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "credentials"},
		StringData: map[string]string{"token": value},
	})).To(Succeed())
}
