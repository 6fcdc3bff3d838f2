package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// namespaceBackup holds the Sluice objects that a backup tool saves from a namespace.
type namespaceBackup struct {
	workflows  api.WorkflowList
	records    api.RecordList
	executions api.ExecutionList
}

// backUpRuns returns a backup with a finished run, its child and a paused run, and the log that their steps write.
func backUpRuns() (backup namespaceBackup, log string) {
	GinkgoHelper()
	t, log := cluster.CreateTenant(), filepath.Join(cluster.CreateSharedDir(), "log")
	t.ApplyWorkflow("child", "steps: [{name: a, bash: echo ran >> "+log+"}]")
	t.ApplyWorkflow("parent", "steps: [{name: a, call: {workflow: child}}]")
	t.ApplyWorkflow("paused", `
steps:
  - {name: large, set: `+largeValue+`}
  - {name: approve, ask: {question: Go on, answers: [go, halt], continueOn: [go]}}
output: ${{ size(steps.large.output) }}`)
	Eventually(startNamedRun(t, "paused", "{workflowRef: {name: paused}}").GetState).Should(Equal("Waiting/AwaitingResponse"))
	startNamedRun(t, "done", "{workflowRef: {name: parent}}").WaitUntilFinished("Succeeded")
	for _, list := range []client.ObjectList{&backup.workflows, &backup.records, &backup.executions} {
		Expect(cluster.Client.List(context.Background(), list, client.InNamespace(t.Namespace))).To(Succeed())
	}
	return backup, log
}

// restoreObject creates an object as a backup tool does: with its labels added, and with no UID or owner.
func restoreObject(t harness.Tenant, object client.Object, meta *metav1.ObjectMeta, labels map[string]string) {
	GinkgoHelper()
	*meta = metav1.ObjectMeta{Namespace: t.Namespace, Name: meta.Name, Labels: k8slabels.Merge(meta.Labels, labels), Annotations: meta.Annotations}
	Expect(client.IgnoreAlreadyExists(cluster.Client.Create(context.Background(), object))).To(Succeed())
}

func (b *namespaceBackup) restoreRecords(t harness.Tenant, labels map[string]string) {
	GinkgoHelper()
	for _, record := range b.records.DeepCopy().Items {
		restoreObject(t, &record, &record.ObjectMeta, labels)
	}
}

// restoreNamespace creates the Workflows and Executions, calls beforeStatusRestore, and then writes the statuses.
func (b *namespaceBackup) restoreNamespace(labels map[string]string, beforeStatusRestore func(harness.Tenant)) harness.Tenant {
	GinkgoHelper()
	ctx, t := context.Background(), cluster.CreateTenant("sluice.dev/restoring=true")
	for _, workflow := range b.workflows.DeepCopy().Items {
		restoreObject(t, &workflow, &workflow.ObjectMeta, labels)
	}
	for _, exe := range b.executions.DeepCopy().Items {
		restoreObject(t, &exe, &exe.ObjectMeta, labels)
	}
	beforeStatusRestore(t)
	for _, saved := range b.executions.DeepCopy().Items {
		exe := t.GetRun(saved.Name).GetExecution()
		Expect(exe.Status.Phase).To(BeEmpty())
		exe.Status = saved.Status
		Expect(cluster.Client.Status().Update(ctx, exe)).To(Succeed())
	}
	Expect(cluster.RunKubectl("", "label", "namespace", t.Namespace, "sluice.dev/restoring-")).Error().NotTo(HaveOccurred())
	return t
}

// expectRestored asserts that the answered paused run succeeds, and that no finished run has run again.
func (b *namespaceBackup) expectRestored(t harness.Tenant, log string) {
	GinkgoHelper()
	Expect(marshalJSON(t.GetRun("paused").WaitUntilFinished("Succeeded").Status.Output)).To(MatchJSON("2000"))
	for _, saved := range b.executions.Items {
		if saved.Status.IsFinished() {
			Expect(t.GetRun(saved.Name).GetExecution().Status).To(Equal(saved.Status))
		}
	}
	Expect(listObjectNames(t, "Job.v1.batch")).To(BeEmpty())
	Expect(os.ReadFile(log)).To(BeEquivalentTo("ran\n"))
}

// waitForSweeps waits until count more sweeps have succeeded.
func waitForSweeps(count float64) {
	GinkgoHelper()
	countSweeps := func() float64 {
		return sumMetric(cluster.GetManager().WaitForMetrics(), "sluice_sweeps_total", `result="Succeeded"`)
	}
	Eventually(countSweeps, harness.DefaultTimeout, time.Second/2).Should(BeNumerically(">=", countSweeps()+count))
}

// countOperatorWrites returns an upper bound on the manager's write requests, excluding lease updates and the reviews of a
// scrape.
func countOperatorWrites() (writes float64) {
	GinkgoHelper()
	server, err := cluster.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(context.Background())
	Expect(err).NotTo(HaveOccurred())
	for _, group := range []string{"sluice.dev", "events.k8s.io", "batch"} {
		for _, verb := range []string{"POST", "PUT"} {
			writes += sumMetric(string(server), "apiserver_request_total", `group="`+group+`"`, `verb="`+verb+`"`)
		}
	}
	managerMetrics := cluster.GetManager().WaitForMetrics()
	return writes + sumMetric(managerMetrics, "rest_client_requests_total", `method="PATCH"`) + sumMetric(managerMetrics, "rest_client_requests_total", `method="DELETE"`)
}

var _ = Describe("Restore and garbage collection", func() {
	It("does not rerun an Execution that Velero restores while the operator is up, or that is applied with its status", func() {
		backup, log := backUpRuns()
		velero := map[string]string{"velero.io/restore-name": "monday"}
		t := backup.restoreNamespace(velero, func(t harness.Tenant) {
			cluster.ApplyManifests(t.Namespace, `{apiVersion: sluice.dev/v1alpha1, kind: Execution, metadata: {name: dumped},
  spec: {workflowRef: {name: child}}, status: {phase: Succeeded}}`)
			// New Executions are processed in order, so the operator has now observed all earlier ones.
			Eventually(t.StartRun("paused").GetState).Should(Equal("Waiting/AwaitingResponse"))
		})
		By("restoring Records after the run that references them")
		sendResponse(t.GetRun("paused"), waitForPause(t.GetRun("paused"), "approve").ID, "alice", "answer: go")
		Eventually(cluster.GetManager().ReadLogs).Should(MatchRegexp(t.Namespace + ".*waiting for the restore"))
		backup.restoreRecords(t, velero)
		backup.expectRestored(t, log)
		Expect(t.GetRun("dumped").GetExecution().Status.StartTime).To(BeNil())
	})

	It("accepts a restore made while the operator is stopped, garbage-collects orphans, enforces --history-budget, and then stops writing", Serial, func() {
		ctx := context.Background()
		DeferCleanup(cluster.GetManager().StartProcess)
		backup, log := backUpRuns()
		orphaned, broken := cluster.CreateTenant(), cluster.CreateTenant()
		orphaned.ApplyWorkflow("w", `
workspace: {retain: true}
steps:
  - {name: large, set: `+largeValue+`}
  - {name: job, bash: "true"}
  - {name: approve, ask: {question: Go on, answers: [go, halt], continueOn: [go]}, notify: {bash: "true"}}`)
		run := orphaned.StartRun("w")
		answerAsAlice(run, "approve", "answer: go")
		run.WaitUntilFinished("Succeeded")
		broken.ApplyWorkflow("lost", "description: no other Workflow has this spec\nsteps: [{name: a, wait: {duration: 14d}}]")
		broken.ApplyWorkflow("healthy", "steps: [{name: a, wait: {duration: 14d}}]")
		lost, healthy := broken.StartRun("lost"), broken.StartRun("healthy")
		Eventually(lost.GetState).Should(Equal("Waiting/Sleeping"))
		Eventually(healthy.GetState).Should(Equal("Waiting/Sleeping"))

		cluster.GetManager().StopProcess()
		restored := backup.restoreNamespace(nil, func(t harness.Tenant) { backup.restoreRecords(t, nil) })
		Expect(cluster.Client.Delete(ctx, run.GetExecution(), client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		Eventually(pollExecutionNames(orphaned)).Should(BeEmpty())
		Expect(countRunObjects(orphaned)).To(Equal(map[string]int{"Record": 2, "Response": 1, "Job": 2, "Pod": 2, "Secret": 1, "PersistentVolumeClaim": 1}))
		Expect(cluster.RunKubectl("", "delete", "workflow/lost", "record/"+lost.GetExecution().Status.WorkflowRecord, "-n", broken.Namespace)).Error().NotTo(HaveOccurred())
		cluster.GetManager().StartWithFlags("--sweep-interval=1s", "--history-budget=64Ki")

		overBudget := cluster.CreateTenant()
		overBudget.ApplyWorkflow("quiet", "steps: [{name: a, print: a}]")
		overBudget.ApplyWorkflow("heavy", `steps: [{name: a, set: "${{ range(9000) }}"}]`)
		quiet := []string{overBudget.StartRun("quiet").WaitUntilFinished("Succeeded").Name, overBudget.StartRun("quiet").WaitUntilFinished("Succeeded").Name}
		for range 8 {
			overBudget.StartRun("heavy")
		}
		idle := cluster.CreateTenant()
		Expect(harness.RunInParallel(cluster.SelectLoadSize(1000, 100), 8, func(i int) error {
			workflow := backup.workflows.Items[0].DeepCopy()
			workflow.ObjectMeta = metav1.ObjectMeta{Namespace: idle.Namespace, Name: fmt.Sprint("idle-", i)}
			return cluster.Client.Create(ctx, workflow)
		})).To(HaveEach(Succeed()))

		lost.WaitUntilFinished("Failed/RecordLost")
		Eventually(countRunObjects, harness.DefaultTimeout, time.Second).WithArguments(orphaned).Should(BeEmpty())
		// A heavy run uses about 27 KB, so two fit in the budget.
		Eventually(pollExecutionNames(overBudget)).Should(And(ContainElements(quiet), HaveLen(len(quiet)+2)))
		Eventually(func() float64 {
			return sumMetric(cluster.GetManager().WaitForMetrics(), "sluice_history_bytes", `namespace="`+overBudget.Namespace+`"`)
		}, harness.DefaultTimeout, time.Second).Should(BeNumerically("~", 56<<10, 8<<10))
		waitForSweeps(2)
		Expect(pollRecordNames(restored)()).To(HaveLen(len(backup.records.Items)))
		answerAsAlice(restored.GetRun("paused"), "approve", "answer: go")
		backup.expectRestored(restored, log)
		Eventually(func() (bool, error) {
			var list api.WorkflowList
			err := cluster.Client.List(ctx, &list, client.InNamespace(idle.Namespace))
			return slices.ContainsFunc(list.Items, func(w api.Workflow) bool { return w.Status.ObservedGeneration != 1 }), err
		}, harness.DefaultTimeout, time.Second).Should(BeFalse())

		By("expecting sweeps with no write, once the activity from this spec and earlier ones has ended")
		Eventually(func() float64 {
			before := countOperatorWrites()
			waitForSweeps(4)
			return countOperatorWrites() - before
		}).Should(BeZero())
		Expect(healthy.GetState()).To(Equal("Waiting/Sleeping"))
	})
})
