package e2e

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// denyGateRemovalManifests holds a policy that denies scheduling gate removal in one namespace, and a pod to probe that it is enforced.
const denyGateRemovalManifests = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}]
  validations: [{expression: "has(object.spec.schedulingGates) == has(oldObject.spec.schedulingGates)", message: gates stay}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
---
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec: {schedulingGates: [{name: example.com/never}], containers: [{name: probe, image: "busybox:1"}]}
`

var _ = Describe("A step that cannot start", func() {
	const (
		timeout = 3 * time.Second
		busybox = "container: {image: 'busybox:1', command: ['true']}"
	)
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })

	runKubectl := func(args ...string) {
		GinkgoHelper()
		runKubectlIn(tenant, args...)
	}
	startSingleStepRun := func(workflow, fields string) harness.Run {
		GinkgoHelper()
		tenant.ApplyWorkflow(workflow, "steps: [{name: work, "+fields+"}]")
		return tenant.StartRun(workflow)
	}

	// expectBlockedUntilFixed starts two runs whose step is blocked. One fails at its startTimeout. The other, blocked for longer
	// than its timeout by then, succeeds after fix is called.
	expectBlockedUntilFixed := func(step, reason, expectedMessage string, fix func()) {
		GinkgoHelper()
		blockedRun := startSingleStepRun("patient", fmt.Sprintf("timeout: %s, %s", timeout, step))
		// A loaded cluster may not have reported the cause before a short startTimeout expires, so retry with a longer one.
		startTimeout := timeout + time.Second
		Eventually(func() string {
			expiringRun := startSingleStepRun("impatient", fmt.Sprintf("startTimeout: %s, %s", startTimeout, step))
			startTimeout *= 2
			expiringRun.WaitUntilFinished("Failed/StepFailed")
			Expect(expiringRun.PollStepState("work")()).To(Equal("Failed/StartTimeout"))
			Eventually(expiringRun.PollStepPods("work")).Should(BeEmpty())
			return expiringRun.GetStep("work").Message
		}).Should(ContainSubstring(expectedMessage))

		Eventually(blockedRun.GetExecution).Should(HaveField("Status", And(
			HaveField("Message", And(HavePrefix(`Step "work" cannot start yet`), ContainSubstring(expectedMessage))),
			HaveField("Steps", ConsistOf(And(HaveField("Phase", api.StepPending), HaveField("Reason", BeEquivalentTo(reason))))))))
		fix()
		blockedRun.WaitUntilFinished("Succeeded")
		Expect(blockedRun.GetStep("work").Attempts).To(BeEquivalentTo(1))
	}

	It("reports a missing image until it exists or startTimeout expires", Label("kubelet"), func() {
		image := cluster.StartServer(http.NotFoundHandler()).Listener.Addr().String() + "/" + tenant.Namespace + ":1"
		expectBlockedUntilFixed(fmt.Sprintf("container: {image: %q, command: [/busybox, 'true']}", image),
			"ImagePullBackOff", image, func() { cluster.LoadBusyboxAs(image) })
	})

	It("reports a missing Secret until it exists or startTimeout expires", func() {
		expectBlockedUntilFixed("env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token}}}], "+busybox,
			"CreateContainerConfigError", `secret "keys" not found`,
			func() { runKubectl("create", "secret", "generic", "keys", "--from-literal=token=x") })
	})

	It("reports Unschedulable until a node matches or startTimeout expires", func() {
		expectBlockedUntilFixed(fmt.Sprintf("nodeSelector: {%s: here}, %s", tenant.Namespace, busybox),
			"Unschedulable", "didn't match Pod's node affinity/selector", func() {
				DeferCleanup(runKubectl, "label", "nodes", "--all", tenant.Namespace+"-")
				runKubectl("label", "nodes", "--all", tenant.Namespace+"=here")
			})
	})

	It("reports an exhausted ResourceQuota until it has capacity or startTimeout expires", func() {
		createResourceQuota(tenant, "pods=0")
		expectBlockedUntilFixed(busybox, "FailedCreate", "exceeded quota: budget", func() { runKubectl("delete", "quota", "budget") })
	})

	It("reports a Pod Security violation until the level is relaxed or startTimeout expires", func() {
		runKubectl("label", "namespace", tenant.Namespace, harness.RestrictedLabel)
		expectBlockedUntilFixed(busybox, "FailedCreate", `violates PodSecurity "restricted:latest"`,
			func() { runKubectl("label", "namespace", tenant.Namespace, "pod-security.kubernetes.io/enforce-") })
	})

	It("reports a policy that denies scheduling gate removal until it is deleted or startTimeout expires", func() {
		cluster.ApplyManifests(tenant.Namespace, fmt.Sprintf(denyGateRemovalManifests, tenant.Namespace))
		removePolicy := func() {
			runKubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", tenant.Namespace, "--ignore-not-found")
		}
		DeferCleanup(removePolicy)
		Eventually(func() error {
			_, err := cluster.RunKubectl("", "patch", "pod", "probe", "--namespace", tenant.Namespace, "--dry-run=server", "--patch", `{"spec": {"schedulingGates": null}}`)
			return err
		}).Should(MatchError(ContainSubstring("gates stay")))
		expectBlockedUntilFixed(busybox, "SchedulingGated", "gates stay", removePolicy)
	})

	It("starts after a finished Job is deleted, if finished Jobs exhaust a ResourceQuota", func() {
		createResourceQuota(tenant, "count/jobs.batch=1")
		tenant.ApplyWorkflow("flow", "steps: [{name: a, bash: 'true'}, {name: b, bash: 'true'}]")
		tenant.StartRun("flow").WaitUntilFinished("Succeeded")
	})

	It("fails immediately on an invalid image name", Label("kubelet"), func() {
		run := startSingleStepRun("flow", "container: {image: 'Not/Valid:1', command: ['true']}")
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.PollStepState("work")()).To(Equal("Failed/InvalidImageName"))
	})

	It("fails immediately on a Job that the API server rejects as invalid, and leaves no ConfigMap", func() {
		run := startSingleStepRun("flow", "resources: {requests: {cpu: 2}, limits: {cpu: 1}}, files: [{name: a, value: a}], "+busybox)
		Expect(run.WaitUntilFinished("Failed/StepFailed").Status.Message).To(ContainSubstring("must be less than or equal to cpu limit"))
		Expect(run.PollStepState("work")()).To(Equal("Failed/FailedCreate"))
		Eventually(cluster.RunKubectl).WithArguments("", "get", "configmaps", "--namespace", tenant.Namespace, "--selector", api.LabelExecutionUID).
			WithPolling(kubectlPollInterval).Should(BeEmpty())
	})

	It("is never attempted if its memory limit has no unit or the wrong one", func() {
		for _, amount := range []string{"128m", "512"} {
			run := startSingleStepRun("flow", "resources: {limits: {memory: "+amount+"}}, "+busybox)
			Expect(run.WaitUntilFinished("Failed/InvalidWorkflow").Status.Message).To(ContainSubstring("%s is less than a megabyte", amount))
		}
	})

	It("still reports the cause after the run has failed for another reason", func() {
		journal := cluster.NewJournal()
		tenant.ApplyWorkflow("flow", fmt.Sprintf(`
pod: {volumes: [{name: keys, secret: {secretName: keys}}]}
steps:
  - {name: other, timeout: 10m, bash: %s}
  - {name: work, needs: [], volumeMounts: [{name: keys, mountPath: /keys}], %s}`, journal.BuildScript("hold"), busybox))
		run := tenant.StartRun("flow")
		Eventually(run.PollStepState("work")).Should(Equal("Pending/FailedMount"))
		journal.ReleaseWithExitCode(run, 1)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("work")).To(And(HaveField("Phase", api.StepCancelled), HaveField("Message", ContainSubstring(`secret "keys" not found`))))
	})

	It("can be cancelled, and leaves no Job", func() {
		run := startSingleStepRun("flow", "nodeSelector: {nowhere: here}, "+busybox)
		Eventually(run.PollStepState("work")).Should(Equal("Pending/Unschedulable"))
		run.CancelExecution()
		run.WaitUntilFinished("Cancelled/Cancelled")
		Expect(listJobs(tenant)).To(BeEmpty())
		Eventually(run.PollStepPods("work")).Should(BeEmpty())
	})
})
