package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An outage of the operator", Serial, func() {
	It("counts toward no timeout, and runs no step twice", func(ctx context.Context) {
		journal, manager := cluster.NewJournal(), cluster.GetManager()
		DeferCleanup(manager.StartProcess)

		betweenSteps := applyAndStart(cluster.CreateTenant(), "between", `
timeout: 20s
steps: [{name: first, bash: `+journal.BuildScript("hold")+`}, {name: second, bash: "true"}]`)
		// The missing service account blocks pod creation until the operator is down.
		startBlockedRun := func(timeouts string) (harness.Tenant, harness.Run) {
			tenant := cluster.CreateTenant()
			return tenant, applyAndStart(tenant, "blocked", `
pod: {serviceAccountName: late, grace: 1s}
steps: [{name: work, `+timeouts+`, bash: `+journal.BuildScript()+`}]`)
		}
		gatedTenant, gated := startBlockedRun("startTimeout: 15s, timeout: 10m")
		expiredTenant, expired := startBlockedRun("startTimeout: 15s, timeout: 5s")
		deletedTenant, deleted := startBlockedRun("timeout: 1m")
		tenants := []harness.Tenant{gatedTenant, expiredTenant, deletedTenant}
		for _, tenant := range tenants {
			Eventually(listJobs).WithArguments(tenant).Should(HaveLen(1))
		}
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))

		manager.KillProcess()
		journal.ReleaseRuns(betweenSteps)
		for _, tenant := range tenants {
			Expect(cluster.Client.Create(ctx, &corev1.ServiceAccount{Namespace: tenant.Namespace, Name: "late"})).To(Succeed())
		}
		Eventually(listJobs).WithArguments(expiredTenant).Should(ConsistOf(
			HaveField("Status.Conditions", ContainElement(HaveField("Reason", batchv1.JobReasonDeadlineExceeded)))))
		for _, tenant := range []harness.Tenant{gatedTenant, deletedTenant} {
			Eventually(listJobs).WithArguments(tenant).Should(ConsistOf(HaveField("Status.Active", BeEquivalentTo(1))))
		}
		Expect(cluster.Client.Delete(ctx, &listJobs(deletedTenant)[0], client.PropagationPolicy("Foreground"))).To(Succeed())
		Eventually(listJobs).WithArguments(deletedTenant).Should(BeEmpty())
		initialDeadline := *listJobs(gatedTenant)[0].Spec.ActiveDeadlineSeconds
		Expect(time.Since(betweenSteps.GetExecution().Status.StartTime.Time)).To(BeNumerically(">", 20*time.Second))
		manager.StartProcess()

		betweenSteps.WaitUntilFinished("Succeeded")
		for _, run := range []harness.Run{gated, expired, deleted} {
			run.WaitUntilFinished("Succeeded")
			Expect(run.GetStep("work").Attempts).To(BeEquivalentTo(1))
		}
		Expect(journal.ListStartedRuns()).To(ConsistOf(betweenSteps.Name, gated.Name, expired.Name, deleted.Name))
		Expect(*listJobs(gatedTenant)[0].Spec.ActiveDeadlineSeconds).To(BeNumerically(">", initialDeadline+15))
	})
})
