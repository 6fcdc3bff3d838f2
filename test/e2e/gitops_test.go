package e2e

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// convertToLua converts a decoded JSON value.
func convertToLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			table.RawSetString(key, convertToLua(state, field))
		}
	case []any:
		for _, item := range v {
			table.Append(convertToLua(state, item))
		}
	case string:
		return lua.LString(v)
	case int64:
		return lua.LNumber(v)
	case bool:
		return lua.LBool(v)
	default:
		return lua.LNil
	}
	return table
}

// computeGitOpsHealth returns the health of object as computed by Flux (kstatus) and by Argo CD (the shipped Lua script).
func computeGitOpsHealth(object *unstructured.Unstructured) string {
	GinkgoHelper()
	flux, err := status.Compute(object)
	Expect(err).NotTo(HaveOccurred())
	patch, err := os.ReadFile(harness.ResolvePath("config/gitops/argocd/argocd-cm.yaml"))
	Expect(err).NotTo(HaveOccurred())
	var settings corev1.ConfigMap
	Expect(yaml.UnmarshalStrict(patch, &settings)).To(Succeed())
	// Argo CD runs the scripts without the Lua standard libraries.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", convertToLua(state, object.Object))
	Expect(state.DoString(settings.Data["resource.customizations.health.sluice.dev_"+object.GetKind()])).To(Succeed())
	return flux.Status.String() + " " + state.GetField(state.Get(-1), "status").String()
}

func pollStoredHealth(t harness.Tenant, kind, name string) func() string {
	return func() string {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(api.GroupVersion.WithKind(kind))
		Expect(cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: t.Namespace, Name: name}, object)).To(Succeed())
		return computeGitOpsHealth(object)
	}
}

var _ = Describe("GitOps", func() {
	const progressing, healthy, degraded = "InProgress Progressing", "Current Healthy", "Failed Degraded"

	It("gives Workflows, Executions and quotas the correct health in Flux and Argo CD", func() {
		t := cluster.CreateTenant()
		// A dry-run response shows the object before Sluice has reconciled it.
		computeDryRunHealth := func(manifest string) string {
			text, err := cluster.RunKubectl(manifest, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-n", t.Namespace, "-o", "json", "-f", "-")
			Expect(err).NotTo(HaveOccurred())
			object := &unstructured.Unstructured{}
			Expect(json.Unmarshal([]byte(text), object)).To(Succeed())
			return computeGitOpsHealth(object)
		}
		const workflow = "{apiVersion: sluice.dev/v1alpha1, kind: Workflow, metadata: {name: good}, spec: {steps: [{name: b, print: b}]}}"
		Expect(computeDryRunHealth(workflow)).To(Equal(progressing))
		Expect(computeDryRunHealth("{apiVersion: sluice.dev/v1alpha1, kind: Execution, metadata: {name: e}, spec: {workflowRef: {name: good}}}")).To(Equal(progressing))

		t.ApplyQuota("maxConcurrent: 5")
		t.ApplyWorkflow("good", "steps: [{name: a, print: a}]")
		t.ApplyWorkflow("bad", "steps: [{name: a, print: '${{ nonsense }}'}]")
		t.ApplyWorkflow("slow", "steps: [{name: a, wait: {duration: 1h}}]")
		Eventually(pollStoredHealth(t, "Workflow", "good")).Should(Equal(healthy))
		Expect(computeDryRunHealth(workflow)).To(Equal(progressing), "a change of spec")
		Eventually(pollStoredHealth(t, "Workflow", "bad")).Should(Equal(degraded))
		Eventually(pollStoredHealth(t, "ExecutionQuota", "default")).Should(Equal(healthy))

		paused := t.StartRun("slow", "trigger: Manual")
		expectHealth := func(run harness.Run, state, health string) {
			GinkgoHelper()
			Eventually(run.GetState).Should(Equal(state))
			Expect(pollStoredHealth(t, "Execution", run.Name)()).To(Equal(health), state)
		}
		expectHealth(paused, "Waiting/Sleeping", progressing)
		expectHealth(t.StartRun("slow", "trigger: Manual"), "Rejected/AlreadyActive", degraded)
		expectHealth(t.StartRun("missing"), "Pending/WorkflowNotFound", progressing)
		expectHealth(t.StartRun("good"), "Succeeded", healthy)
		expectHealth(t.StartRun("bad"), "Failed/InvalidWorkflow", degraded)
		paused.CancelExecution()
		expectHealth(paused, "Cancelled/Cancelled", degraded)
	})

	DescribeTable("runs a release's migration once, however often it is applied", func(mode string) {
		t := cluster.CreateTenant()
		example, err := os.ReadFile(harness.ResolvePath("config/gitops/migration/migration.yaml"))
		Expect(err).NotTo(HaveOccurred())
		runKubectl := func(verb, manifests string) string {
			GinkgoHelper()
			out, err := cluster.RunKubectl(manifests, verb, mode, "--namespace", t.Namespace, "--filename", "-")
			Expect(err).NotTo(HaveOccurred(), out)
			return out
		}
		runKubectl("apply", string(example))
		first := t.GetRun("migrate-1.4.2").WaitUntilFinished("Succeeded")
		runKubectl("apply", string(example))
		Expect(runKubectl("diff", string(example))).To(BeEmpty())
		Expect(t.GetRun(first.Name).GetExecution()).To(Equal(first))

		By("the next release, with its Execution applied before its Workflow")
		workflow, execution, _ := strings.Cut(strings.ReplaceAll(string(example), "1.4.2", "1.5.0"), "---\n")
		runKubectl("apply", execution)
		Eventually(t.GetRun("migrate-1.5.0").GetState).Should(Equal("Pending/WorkflowNotFound"))
		runKubectl("apply", workflow)
		Expect(marshalJSON(t.GetRun("migrate-1.5.0").WaitUntilFinished("Succeeded").Status.Steps[0].Output)).To(MatchJSON(`"The schema is at 1.5.0"`))
		Expect(listObjectNames(t, "Job.v1.batch")).To(HaveLen(2))
	}, Entry("client-side", "--server-side=false"), Entry("server-side", "--server-side"))

	It("does not propagate tracking labels or annotations", func() {
		t := cluster.CreateTenant()
		const trackingMetadata = `
  labels:
    {app.kubernetes.io/instance: tracked, app.kubernetes.io/managed-by: tracked, helm.sh/chart: tracked,
     kustomize.toolkit.fluxcd.io/name: tracked, helm.toolkit.fluxcd.io/name: tracked}
  annotations: {argocd.argoproj.io/tracking-id: tracked, meta.helm.sh/release-name: tracked}`
		t.ApplyWorkflow("child", "steps: [{name: a, print: a}]")
		cluster.ApplyManifests(t.Namespace, `
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: w`+trackingMetadata+`
spec:
  workspace: {retain: true}
  steps:
    - {name: large, set: `+largeValue+`}
    - {name: job, files: [{name: IN, value: a}], bash: "true"}
    - {name: call, call: {workflow: child}}
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata:
  name: e`+trackingMetadata+`
spec: {workflowRef: {name: w}}`)
		t.GetRun("e").WaitUntilFinished("Succeeded")
		createdObjects, err := cluster.RunKubectl("", "get", "executions,records,jobs,pods,pvc,configmaps,secrets", "--namespace", t.Namespace,
			"--field-selector", "metadata.name!=e", "--output", "yaml")
		Expect(err).NotTo(HaveOccurred())
		for _, kind := range []string{"Execution", "Record", "Job", "Pod", "PersistentVolumeClaim"} {
			Expect(createdObjects).To(ContainSubstring("\n  kind: " + kind + "\n"))
		}
		Expect(createdObjects).NotTo(ContainSubstring("tracked"))
	})
})
