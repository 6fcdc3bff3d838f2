package upgrade

import (
	"context"
	"path/filepath"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// prepareSamples applies nothing before the upgrade, so that each Ready condition comes from the working tree.
func prepareSamples(tenant harness.Tenant) func() {
	return func() {
		samples := filepath.Join(releaseDirectory, "config", "samples")
		Expect(cluster.RunKubectl("", "apply", "--namespace", tenant.Namespace, "--filename", samples)).Error().NotTo(HaveOccurred())
		Eventually(func(g Gomega) {
			var workflows api.WorkflowList
			g.Expect(cluster.Client.List(context.Background(), &workflows, client.InNamespace(tenant.Namespace))).To(Succeed())
			g.Expect(workflows.Items).NotTo(BeEmpty())
			for _, workflow := range workflows.Items {
				g.Expect(meta.FindStatusCondition(workflow.Status.Conditions, api.ConditionReady)).
					To(HaveValue(HaveField("Status", metav1.ConditionTrue)), workflow.Name)
			}
		}).Should(Succeed())
		runPlugin(tenant, "lint", samples)
		tenant.GetRun("hello-1").WaitUntilFinished("Succeeded")
	}
}
