package e2e

import (
	"context"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/test/harness"
)

func runKubectlIn(tenant harness.Tenant, args ...string) string {
	GinkgoHelper()
	output, err := cluster.RunKubectl("", append(args, "--namespace", tenant.Namespace)...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// createResourceQuota returns once admission enforces the quota.
func createResourceQuota(tenant harness.Tenant, hard string) {
	GinkgoHelper()
	runKubectlIn(tenant, "create", "quota", "budget", "--hard", hard)
	runKubectlIn(tenant, "wait", "quota/budget", "--for=jsonpath={.status.used}", "--timeout", harness.DefaultTimeout.String())
}

func getStepContainer(run harness.Run, step string) corev1.Container {
	GinkgoHelper()
	return run.WaitForStepPod(step).Spec.Containers[0]
}

var _ = Describe("On a managed platform, a step's pod", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })

	It("has a fully qualified image and blocks autoscaler eviction, unless pod.annotations overrides that", func() {
		const karpenter, autoscaler = "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/safe-to-evict"
		defaults := applyAndStart(tenant, "defaults", "steps: [{name: bash, bash: 'true'}, {name: python, needs: [], python: pass}]")
		overridden := applyAndStart(tenant, "overridden", fmt.Sprintf("{pod: {annotations: {%s: 'false', %s: 'true'}}, steps: [{name: bash, bash: 'true'}]}", karpenter, autoscaler))
		harness.WaitUntilAllFinished("Succeeded", defaults, overridden)
		Expect(defaults.WaitForStepPod("bash").Annotations).To(And(HaveKeyWithValue(karpenter, "true"), HaveKeyWithValue(autoscaler, "false")))
		Expect(overridden.WaitForStepPod("bash").Annotations).To(And(HaveKeyWithValue(karpenter, "false"), HaveKeyWithValue(autoscaler, "true")))
		Expect(getStepContainer(defaults, "bash").Image).To(Equal("docker.io/library/bash:5"))
		Expect(getStepContainer(defaults, "python").Image).To(Equal("docker.io/library/python:3-slim"))
	})

	It("sets no user or group IDs in a namespace with an OpenShift UID range", func() {
		runKubectlIn(tenant, "annotate", "namespace", tenant.Namespace, "openshift.io/sa.scc.uid-range=1000680000/10000")
		runKubectlIn(tenant, "label", "namespace", tenant.Namespace, harness.RestrictedLabel)
		run := applyAndStart(tenant, "flow", "{workspace: {}, steps: [{name: work, bash: sleep 600}]}")
		Eventually(func() string { return run.GetStep("work").Job }).ShouldNot(BeEmpty())
		Eventually(run.PollStepPods("work")).Should(ConsistOf(HaveField("Spec.SecurityContext", And(
			HaveField("RunAsUser", BeNil()), HaveField("RunAsGroup", BeNil()), HaveField("FSGroup", BeNil()),
			HaveField("SupplementalGroups", BeEmpty()), HaveField("RunAsNonRoot", HaveValue(BeTrue()))))))
		run.CancelExecution()
	})

	DescribeTable("is admitted when the step declares no resources", func(hard, limitRange, expectedMemoryRequest, expectedMemoryLimit string) {
		if limitRange != "" {
			cluster.ApplyManifests(tenant.Namespace, "{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: ["+limitRange+"]}}")
		}
		createResourceQuota(tenant, hard)
		run := applyAndStart(tenant, "flow", fmt.Sprintf(`
steps:
  - {name: bash, bash: 'true'}
  - {name: http, needs: [], http: {url: %q, expectStatus: [404]}}`, cluster.StartServer(http.NotFoundHandler()).URL))
		run.WaitUntilFinished("Succeeded")
		resources := getStepContainer(run, "bash").Resources
		Expect([]string{resources.Requests.Memory().String(), resources.Limits.Memory().String()}).To(HaveExactElements(expectedMemoryRequest, expectedMemoryLimit))
	},
		Entry("under a quota on requests", "requests.cpu=1,memory=1Gi", "", "32Mi", "0"),
		Entry("under a quota on limits", "limits.cpu=2,limits.memory=2Gi", "", "32Mi", "512Mi"),
		Entry("with a LimitRange's default", "cpu=1,limits.memory=4Gi", "{type: Container, default: {memory: 1Gi}, defaultRequest: {memory: 100Mi}}", "100Mi", "1Gi"),
		Entry("with a LimitRange's min", "limits.cpu=2,limits.memory=4Gi", "{type: Container, min: {cpu: 50m, memory: 600Mi}}", "600Mi", "600Mi"),
		Entry("with a LimitRange's max", "cpu=1", "{type: Container, max: {memory: 200Mi}}", "200Mi", "200Mi"),
		Entry("with a LimitRange for pods", "cpu=1", "{type: Pod, min: {memory: 64Mi}, max: {memory: 300Mi}, maxLimitRequestRatio: {memory: 2}}", "115200Ki", "225Mi"),
	)

	It("reports the resource fields that a ResourceQuota requires for a user-supplied image", func() {
		createResourceQuota(tenant, "requests.cpu=1,limits.memory=1Gi")
		run := applyAndStart(tenant, "flow", "steps: [{name: work, container: {image: 'busybox:1', command: ['true']}}]")
		Eventually(func() string { return run.GetStep("work").Message }).Should(ContainSubstring("Set resources.limits.memory, resources.requests.cpu"))
		run.CancelExecution()
	})
})

// suspendNewJobs registers a webhook that suspends each new Job in namespace, as Kueue's does.
func suspendNewJobs(ctx context.Context, namespace string) {
	GinkgoHelper()
	registerPatchWebhook(ctx, namespace, batchv1.GroupName, "jobs", `[{"op": "add", "path": "/spec/suspend", "value": true}]`)
	Eventually(cluster.RunKubectl).WithArguments("", "create", "job", "probe", "--namespace", namespace, "--image", "busybox:1",
		"--dry-run=server", "--output", "jsonpath={.spec.suspend}").WithPolling(kubectlPollInterval).Should(Equal("true"))
}

var _ = Describe("A step whose Job is suspended", func() {
	var tenant harness.Tenant
	BeforeEach(func() { tenant = cluster.CreateTenant() })
	setSuspend := func(run harness.Run, suspend bool) {
		GinkgoHelper()
		runKubectlIn(tenant, "patch", "job", run.GetStep("work").Job, "--patch", fmt.Sprintf(`{"spec": {"suspend": %t}}`, suspend))
	}

	It("at creation reports Suspended, and runs once the Job is resumed", func(ctx SpecContext) {
		suspendNewJobs(ctx, tenant.Namespace)
		resumed := applyAndStart(tenant, "resumed", "steps: [{name: work, bash: 'true'}]")
		expired := applyAndStart(tenant, "expired", "steps: [{name: work, startTimeout: 3s, bash: 'true'}]")
		Eventually(resumed.PollStepState("work")).Should(Equal("Pending/Suspended"))
		expired.WaitUntilFinished("Failed/StepFailed")
		Expect(expired.GetStep("work")).To(haveReasonAndMessage("StartTimeout", "is suspended"))
		setSuspend(resumed, false)
		resumed.WaitUntilFinished("Succeeded")
	})

	It("before its pod is scheduled continues in the same attempt", func() {
		run := applyAndStart(tenant, "flow", fmt.Sprintf("steps: [{name: work, nodeSelector: {%s: here}, bash: 'true'}]", tenant.Namespace))
		Eventually(run.PollStepState("work")).Should(Equal("Pending/Unschedulable"))
		setSuspend(run, true)
		Eventually(run.PollStepState("work")).Should(Equal("Pending/Suspended"))
		Eventually(run.PollStepPods("work")).Should(BeEmpty())
		DeferCleanup(runKubectlIn, tenant, "label", "nodes", "--all", tenant.Namespace+"-")
		runKubectlIn(tenant, "label", "nodes", "--all", tenant.Namespace+"=here")
		setSuspend(run, false)
		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("work").Attempts).To(BeEquivalentTo(1))
	})

	It("and resumed while the operator is down does not start a second time", Serial, func() {
		DeferCleanup(cluster.GetManager().StartProcess)
		journal := cluster.NewJournal()
		run := applyAndStart(tenant, "flow", fmt.Sprintf("steps: [{name: work, nodeSelector: {%s: here}, %s}]", tenant.Namespace, buildBlockingStep(journal)))
		Eventually(run.PollStepState("work")).Should(Equal("Pending/Unschedulable"))
		cluster.GetManager().StopProcess()
		DeferCleanup(runKubectlIn, tenant, "label", "nodes", "--all", tenant.Namespace+"-")
		runKubectlIn(tenant, "label", "nodes", "--all", tenant.Namespace+"=here")
		Eventually(journal.ListStartedRuns).Should(HaveLen(1))
		setSuspend(run, true)
		Eventually(run.PollStepPods("work")).Should(BeEmpty())
		setSuspend(run, false)
		Eventually(run.PollStepPods("work")).Should(HaveLen(1))

		cluster.GetManager().StartProcess()
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("work")).To(haveReasonAndMessage("Evicted", "suspended"))
		Expect(journal.ListStartedRuns()).To(HaveLen(1))
	})

	It("while it runs fails as Evicted, and its Job is deleted", func() {
		run := applyAndStart(tenant, "flow", "steps: [{name: work, timeout: 10m, bash: sleep 600}]")
		Eventually(run.PollStepState("work")).Should(Equal("Running"))
		setSuspend(run, true)
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(run.GetStep("work")).To(haveReasonAndMessage("Evicted", "suspended"))
		Eventually(listJobs).WithArguments(tenant).Should(BeEmpty())
	})
})
