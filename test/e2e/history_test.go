package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/retention"
	"sluice.dev/sluice/test/harness"
)

// largeValue is an expression whose value is offloaded to a Record.
const largeValue = `"${{ range(2000) }}"`

// listObjectNames lists the objects of a kind such as "Job.v1.batch".
func listObjectNames(t harness.Tenant, kind string, options ...client.ListOption) (names []string) {
	GinkgoHelper()
	gvk, _ := schema.ParseKindArg(kind)
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(*gvk)
	Expect(cluster.Client.List(context.Background(), &list, append(options, client.InNamespace(t.Namespace))...)).To(Succeed())
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func pollExecutionNames(t harness.Tenant) func() []string {
	return func() []string { return listObjectNames(t, "Execution.v1alpha1.sluice.dev") }
}

func pollRecordNames(t harness.Tenant) func() []string {
	return func() []string { return listObjectNames(t, "Record.v1alpha1.sluice.dev") }
}

// countRunObjects counts, by kind, the objects that runs can create in the tenant's namespace.
func countRunObjects(t harness.Tenant) map[string]int {
	counts := map[string]int{}
	countKinds := func(kinds string, options ...client.ListOption) {
		for kind := range strings.FieldsSeq(kinds) {
			if n := len(listObjectNames(t, kind, options...)); n > 0 {
				counts[strings.Split(kind, ".")[0]] = n
			}
		}
	}
	countKinds("Execution.v1alpha1.sluice.dev Record.v1alpha1.sluice.dev Response.v1alpha1.sluice.dev Job.v1.batch Pod.v1. Secret.v1. PersistentVolumeClaim.v1.")
	countKinds("ConfigMap.v1.", client.HasLabels{api.LabelExecutionUID})
	return counts
}

func startNamedRun(t harness.Tenant, name, spec string) harness.Run {
	GinkgoHelper()
	cluster.ApplyManifests(t.Namespace, fmt.Sprintf("{apiVersion: sluice.dev/v1alpha1, kind: Execution, metadata: {name: %s}, spec: %s}", name, spec))
	return t.GetRun(name)
}

var _ = Describe("History", func() {
	It("bounds the count of every kind after 2,000 runs, and deletes all objects after the ttl", highPriority, func() {
		runs := cluster.SelectLoadSize(2000, 200)
		t := cluster.CreateTenant()
		t.ApplyQuota("maxConcurrent: 5")
		const steps = `
inputs: [{name: heavy, type: Boolean, default: false}]
steps:
  - {name: small, print: hello}
  - {name: large, if: inputs.heavy, set: ` + largeValue + `}
`
		t.ApplyWorkflow("busy", "history: {limit: 10}"+steps)
		t.ApplyWorkflow("job", "history: {limit: 0, ttl: 1h}\nworkspace: {retain: true}\nsteps: [{name: a, bash: 'true'}]")
		for range 2 {
			t.StartRun("job").WaitUntilFinished("Succeeded")
		}
		harness.RunInParallel(runs, 8, func(i int) harness.Run { return t.StartRun("busy", fmt.Sprintf("inputs: {heavy: %t}", i%50 == 0)) })
		Eventually(func() float64 {
			return sumMetric(cluster.GetManager().WaitForMetrics(), "sluice_executions_finished_total", `namespace="`+t.Namespace+`"`, `result="Succeeded"`)
		}, 3*harness.DefaultTimeout, time.Second).Should(BeEquivalentTo(runs + 2))
		Eventually(countRunObjects, harness.DefaultTimeout, time.Second).WithArguments(t).Should(And(
			HaveKeyWithValue("Execution", 10+1), HaveKeyWithValue("Record", BeNumerically("<=", 2+10)),
			HaveKeyWithValue("Job", 1), HaveKeyWithValue("Pod", 1), HaveKeyWithValue("PersistentVolumeClaim", 1), HaveLen(5)))
		Expect(listObjectNames(t, "Event.v1.", client.MatchingFields{"involvedObject.kind": "Execution"})).To(BeEmpty())

		t.ApplyWorkflow("busy", "history: {limit: 10, ttl: 1s}"+steps)
		t.ApplyWorkflow("job", "history: {ttl: 1s}\nsteps: [{name: a, print: a}]")
		Eventually(countRunObjects, harness.DefaultTimeout, time.Second).WithArguments(t).Should(BeEmpty())
	})

	It("retains user-named runs with their children and Records, and the last success and failure", func() {
		t := cluster.CreateTenant()
		t.ApplyWorkflow("child", "history: {limit: 0, ttl: 1s}\nsteps: [{name: a, set: "+largeValue+"}]")
		t.ApplyWorkflow("parent", "history: {limit: 0, ttl: 1s}\nsteps: [{name: a, call: {workflow: child}}]")
		t.ApplyWorkflow("flaky", `
history: {limit: 1}
inputs: [{name: divisor, type: Number, default: 1}]
steps: [{name: a, set: "${{ [1][int(inputs.divisor) - 1] }}"}]`)
		named := startNamedRun(t, "release-1", "{workflowRef: {name: parent}}").WaitUntilFinished("Succeeded")
		child := t.GetRun(named.Status.Steps[0].Execution).GetExecution()
		startNamedRun(t, "short-lived", "{workflowRef: {name: parent}, ttl: 1s}")
		t.StartRun("parent")
		t.StartRun("flaky").WaitUntilFinished("Succeeded")
		t.StartRun("flaky", "inputs: {divisor: 0}").WaitUntilFinished("Failed/StepFailed")
		failure := t.StartRun("flaky", "inputs: {divisor: 0}").WaitUntilFinished("Failed/StepFailed")
		success := t.StartRun("flaky").WaitUntilFinished("Succeeded")
		newest := t.StartRun("flaky", "cancel: true").WaitUntilFinished("Cancelled/Cancelled")

		Eventually(pollExecutionNames(t)).Should(ConsistOf(named.Name, child.Name, failure.Name, success.Name, newest.Name))
		Eventually(pollRecordNames(t)).Should(ConsistOf(
			named.Status.WorkflowRecord, child.Status.WorkflowRecord, child.Status.Steps[0].OutputRecord, success.Status.WorkflowRecord))
	})

	It("retains a child of an active caller, the source of a retry, and a deleted Workflow's run until the ttl", func() {
		t := cluster.CreateTenant()
		t.ApplyWorkflow("child", "history: {ttl: 1s}\nsteps: [{name: a, print: a}]")
		t.ApplyWorkflow("parent", "steps: [{name: a, call: {workflow: child}}, {name: b, wait: {duration: 1h}}]")
		t.ApplyWorkflow("gone", "history: {ttl: 12s}\nsteps: [{name: a, print: a}]")
		parent := t.StartRun("parent")
		Eventually(parent.GetState).Should(Equal("Waiting/Sleeping"))
		earlier := t.StartRun("child").WaitUntilFinished("Succeeded")
		retry := t.StartRun("child", "retryOf: "+earlier.Name, "workflowRef: {name: child, version: later}")
		orphan := t.StartRun("gone").WaitUntilFinished("Succeeded")
		Expect(cluster.RunKubectl("", "delete", "workflow", "gone", "--namespace", t.Namespace)).Error().NotTo(HaveOccurred())

		Eventually(pollExecutionNames(t)).Should(ConsistOf(parent.Name, parent.GetStep("a").Execution, earlier.Name, retry.Name))
		Expect(time.Since(orphan.Status.CompletionTime.Time)).To(BeNumerically(">", retention.MinRetention+2*time.Second))
		parent.CancelExecution()
		retry.DeleteExecution()
		Eventually(pollExecutionNames(t)).Should(ConsistOf(parent.Name))
	})

	It("recreates a Record that was deleted while in use", func() {
		t := cluster.CreateTenant()
		t.ApplyWorkflow("w", "steps: [{name: a, set: "+largeValue+"}, {name: b, wait: {duration: 14d}}]")
		Eventually(t.StartRun("w").GetState).Should(Equal("Waiting/Sleeping"))
		before := pollRecordNames(t)()
		Expect(before).To(HaveLen(2))
		Expect(cluster.Client.DeleteAllOf(context.Background(), &api.Record{}, client.InNamespace(t.Namespace))).To(Succeed())
		Eventually(pollRecordNames(t)).Should(Equal(before))
	})

	It("lets a namespace with running, queued and paused executions be deleted, and frees their slots", func() {
		teamLabel := "history-" + strings.ToLower(rand.Text())
		deletedTenant, other := cluster.CreateTenant("team="+teamLabel), cluster.CreateTenant("team="+teamLabel)
		quota := &api.ClusterExecutionQuota{ObjectMeta: metav1.ObjectMeta{Name: teamLabel}, Spec: api.ClusterQuotaSpec{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"team": teamLabel}},
			Limits:            api.Limits{MaxConcurrent: new(int32(1))},
		}}
		Expect(cluster.Client.Create(context.Background(), quota)).To(Succeed())
		DeferCleanup(cluster.Client.Delete, context.Background(), quota)
		deletedTenant.ApplyWorkflow("long", "steps: [{name: a, timeout: 10m, bash: sleep 600}]")
		deletedTenant.ApplyWorkflow("paused", "steps: [{name: a, wait: {duration: 1h}}]")
		other.ApplyWorkflow("short", "steps: [{name: a, print: a}]")
		Eventually(deletedTenant.StartRun("long").PollStepState("a")).Should(Equal("Running"))
		Eventually(deletedTenant.StartRun("paused").GetState).Should(Equal("Waiting/Sleeping"))
		Eventually(deletedTenant.StartRun("long").GetState).Should(Equal("Pending/ClusterQuota"))
		waiting := other.StartRun("short")
		Eventually(waiting.GetState).Should(Equal("Pending/ClusterQuota"))

		Expect(cluster.RunKubectl("", "delete", "namespace", deletedTenant.Namespace, "--timeout", harness.DefaultTimeout.String())).Error().NotTo(HaveOccurred())
		waiting.WaitUntilFinished("Succeeded")
		Eventually(pollClusterQuotaCounts(teamLabel)).Should(BeZero())
		Eventually(cluster.GetManager().WaitForMetrics).ShouldNot(ContainSubstring(deletedTenant.Namespace))
	})
})
