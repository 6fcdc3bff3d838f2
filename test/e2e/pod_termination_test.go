package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("An attempt", func() {
	DescribeTable("that fails reports a specific reason", func(step, state, expectedMessage string) {
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", "steps: [{name: work, "+step+"}]")
		run := tenant.StartRun("flow")
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(And(HavePrefix(`Step "work" failed`), ContainSubstring(expectedMessage)))
		Expect(run.PollStepState("work")()).To(Equal(state))
		Expect(run.GetStep("work")).To(And(HaveField("Attempts", int32(1)), HaveField("ExitCode", HaveValue(Not(BeZero())))))
		Expect(run.PollStepPods("work")()).To(HaveLen(1))
	},
		Entry("a non-zero exit", "bash: 'echo no such table >&2; exit 3'", "Failed/NonZeroExit", "exit code 3; see kubectl logs"),
		Entry("a command that does not exist", "container: {image: 'busybox:1', command: [no-such-command]}", "Failed/StartError", "no-such-command"),
		Entry("too much memory", Label("kubelet"),
			"resources: {limits: {memory: 32Mi}}, bash: 'text=x; for _ in {1..28}; do text=$text$text; done'", "Failed/OOMKilled", "resources.limits.memory"),
	)

	deleteJob := func(policy metav1.DeletionPropagation) func(context.Context, harness.Run) error {
		return func(ctx context.Context, run harness.Run) error {
			return cluster.Client.Delete(ctx, run.WaitForStepJob("work"), client.PropagationPolicy(policy))
		}
	}

	DescribeTable("that is interrupted fails although its script exits 0, and is not run again",
		func(ctx SpecContext, interrupt func(context.Context, harness.Run) error, state string) {
			tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
			tenant.ApplyWorkflow("flow", "pod: {grace: 3s}\n"+journal.BuildSteps("trap 'exit 0' TERM", "hold"))
			run := tenant.StartRun("flow")
			Eventually(journal.ListActiveRuns).Should(HaveLen(1))
			Eventually(run.PollStepState("work")).Should(Equal("Running"))
			Expect(interrupt(ctx, run)).To(Succeed())

			run.WaitUntilFinished("Failed/StepFailed")
			Expect(run.PollStepState("work")()).To(Equal(state))
			Eventually(run.PollStepPods("work")).Should(BeEmpty())
			Expect(journal.FormatEntries(run)).To(Equal("+work -work"))
		},
		Entry("by an eviction", func(ctx context.Context, run harness.Run) error {
			return cluster.Client.SubResource("eviction").Create(ctx, run.WaitForStepPod("work"), &policyv1.Eviction{})
		}, "Failed/Evicted"),
		Entry("by deleting its pod by force", func(ctx context.Context, run harness.Run) error {
			return cluster.Client.Delete(ctx, run.WaitForStepPod("work"), client.GracePeriodSeconds(0))
		}, "Failed/PodLost"),
		Entry("by deleting its Job", deleteJob(metav1.DeletePropagationBackground), "Failed/JobLost"),
		Entry("by deleting its Job in the foreground", deleteJob(metav1.DeletePropagationForeground), "Failed/JobLost"),
	)

	It("that the kubelet evicts for its use of storage fails although it exits 0", Label("kubelet"), func() {
		const fillDiskScript = `"trap 'exit 0' TERM; head -c 3000000 /dev/zero >$FILE; sleep 600 & wait"`
		tenant := cluster.CreateTenant()
		tenant.ApplyWorkflow("flow", `
pod: {volumes: [{name: small, emptyDir: {sizeLimit: 1Mi}}]}
steps:
  - name: volume
    timeout: 10m
    env: [{name: FILE, value: /small/file}]
    volumeMounts: [{name: small, mountPath: /small}]
    bash: `+fillDiskScript+`
  - name: container
    needs: []
    timeout: 10m
    env: [{name: FILE, value: /tmp/file}]
    resources: {limits: {ephemeral-storage: 1Mi}}
    container: {image: "busybox:1", command: [sh, -c, `+fillDiskScript+`]}
  - {name: modest, needs: [], volumeMounts: [{name: small, mountPath: /small}], bash: touch /small/file}`)
		run := tenant.StartRun("flow")
		run.WaitUntilFinished("Failed/StepFailed")
		for _, step := range []string{"volume", "container"} {
			Expect(run.PollStepState(step)()).To(Equal("Failed/Evicted"))
			Expect(run.GetStep(step).Message).To(ContainSubstring("1Mi"))
		}
		Expect(run.PollStepState("modest")()).To(Equal("Succeeded"))
	})

	It("whose Job is deleted with orphan propagation is tracked until its pod exits", func(ctx SpecContext) {
		tenant, journal := cluster.CreateTenant(), cluster.NewJournal()
		tenant.ApplyWorkflow("flow", journal.BuildSteps("hold"))
		run := tenant.StartRun("flow")
		Eventually(journal.ListActiveRuns).Should(HaveLen(1))
		Expect(deleteJob(metav1.DeletePropagationOrphan)(ctx, run)).To(Succeed())
		Eventually(run.PollStepPods("work")).Should(ConsistOf(HaveField("OwnerReferences", BeEmpty())))

		journal.ReleaseRuns(run)
		run.WaitUntilFinished("Succeeded")
		Eventually(run.PollStepPods("work")).Should(BeEmpty())
		Expect(journal.FormatEntries(run)).To(Equal("+work -work"))
	})
})
