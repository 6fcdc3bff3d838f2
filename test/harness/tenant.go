package harness

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Tenant creates and reads Sluice objects in one namespace.
type Tenant struct {
	Namespace string
	cluster   *Cluster
}

// CreateTenant creates a namespace with labelPairs ("key=value") for the spec, and returns its Tenant.
func (c *Cluster) CreateTenant(labelPairs ...string) Tenant {
	ginkgo.GinkgoHelper()
	return c.GetTenant(c.CreateNamespace(labelPairs...))
}

// GetTenant returns the tenant of a namespace that exists.
func (c *Cluster) GetTenant(namespace string) Tenant { return Tenant{Namespace: namespace, cluster: c} }

// ApplyWorkflow creates or replaces a Workflow, given its spec as YAML.
func (t Tenant) ApplyWorkflow(name, spec string) {
	ginkgo.GinkgoHelper()
	workflow := &api.Workflow{ObjectMeta: t.newObjectMeta(name)}
	gomega.Expect(yaml.UnmarshalStrict([]byte(spec), &workflow.Spec)).To(gomega.Succeed())
	t.createOrUpdate(workflow, &api.Workflow{})
}

// ApplyQuota creates or replaces the ExecutionQuota named default, given its spec as YAML.
func (t Tenant) ApplyQuota(spec string) {
	ginkgo.GinkgoHelper()
	quota := &api.ExecutionQuota{ObjectMeta: t.newObjectMeta("default")}
	gomega.Expect(yaml.UnmarshalStrict([]byte(spec), &quota.Spec)).To(gomega.Succeed())
	t.createOrUpdate(quota, &api.ExecutionQuota{})
}

func (t Tenant) newObjectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.Namespace, Name: name}
}

func (t Tenant) createOrUpdate(object, existing client.Object) {
	ginkgo.GinkgoHelper()
	ctx, c := context.Background(), t.cluster.Client
	if c.Get(ctx, client.ObjectKeyFromObject(object), existing) != nil {
		gomega.Expect(c.Create(ctx, object)).To(gomega.Succeed())
		return
	}
	// Retry on conflict: the operator may update status between Get and Update.
	gomega.Eventually(func(g gomega.Gomega) {
		g.Expect(c.Get(ctx, client.ObjectKeyFromObject(object), existing)).To(gomega.Succeed())
		object.SetResourceVersion(existing.GetResourceVersion())
		g.Expect(c.Update(ctx, object)).To(gomega.Succeed())
	}).Should(gomega.Succeed())
}

// StartRun creates an Execution of a Workflow, with a generated name. Each spec is a YAML fragment of its spec.
func (t Tenant) StartRun(workflow string, spec ...string) Run {
	ginkgo.GinkgoHelper()
	exe := &api.Execution{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, GenerateName: workflow + "-"},
		Spec:       api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: workflow}},
	}
	for _, fragment := range spec {
		gomega.Expect(yaml.UnmarshalStrict([]byte(fragment), &exe.Spec)).To(gomega.Succeed())
	}
	gomega.Expect(t.cluster.Client.Create(context.Background(), exe)).To(gomega.Succeed())
	return t.GetRun(exe.Name)
}

// ListExecutions lists the Executions in the tenant's namespace.
func (t Tenant) ListExecutions() []api.Execution {
	ginkgo.GinkgoHelper()
	var list api.ExecutionList
	gomega.Expect(t.cluster.Client.List(context.Background(), &list, client.InNamespace(t.Namespace))).To(gomega.Succeed())
	return list.Items
}

// Run refers to an Execution by namespace and name.
type Run struct {
	types.NamespacedName
	cluster *Cluster
}

// GetRun returns the Execution with this name, which need not exist yet.
func (t Tenant) GetRun(name string) Run {
	return Run{NamespacedName: types.NamespacedName{Namespace: t.Namespace, Name: name}, cluster: t.cluster}
}

// GetExecution reads the Execution. It returns an empty object if the Execution does not exist.
func (r Run) GetExecution() *api.Execution {
	ginkgo.GinkgoHelper()
	exe := &api.Execution{}
	gomega.Expect(client.IgnoreNotFound(r.cluster.Client.Get(context.Background(), r.NamespacedName, exe))).To(gomega.Succeed())
	return exe
}

// GetState returns the phase, with the reason if there is one: "Running", "Failed/TimedOut".
func (r Run) GetState() string {
	ginkgo.GinkgoHelper()
	status := r.GetExecution().Status
	return formatState(string(status.Phase), status.Reason)
}

func formatState(phase string, reason api.Reason) string {
	if reason == "" {
		return phase
	}
	return fmt.Sprintf("%s/%s", phase, reason)
}

// GetStep returns the status of a step. It is empty until the run lists its steps.
func (r Run) GetStep(name string) api.StepStatus {
	ginkgo.GinkgoHelper()
	for _, step := range r.GetExecution().Status.Steps {
		if step.Name == name {
			return step
		}
	}
	return api.StepStatus{}
}

// PollStepState returns a function for Eventually that reads the named step's "Phase" or "Phase/Reason".
func (r Run) PollStepState(name string) func() string {
	return func() string {
		step := r.GetStep(name)
		return formatState(string(step.Phase), step.Reason)
	}
}

// WaitUntilFinished waits until the run has finished, and asserts that its "Phase" or "Phase/Reason" equals expected.
func (r Run) WaitUntilFinished(expected string) *api.Execution {
	ginkgo.GinkgoHelper()
	var exe *api.Execution
	gomega.Eventually(func() bool {
		exe = r.GetExecution()
		return exe.Status.IsFinished()
	}).Should(gomega.BeTrue(), "%s has not finished", r.Name)
	gomega.Expect(formatState(string(exe.Status.Phase), exe.Status.Reason)).To(gomega.Equal(expected), exe.Status.Message)
	return exe
}

// CancelExecution sets spec.cancel.
func (r Run) CancelExecution() {
	ginkgo.GinkgoHelper()
	cancel := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`))
	gomega.Expect(r.cluster.Client.Patch(context.Background(), r.GetExecution(), cancel)).To(gomega.Succeed())
}

// DeleteExecution deletes the Execution.
func (r Run) DeleteExecution() {
	ginkgo.GinkgoHelper()
	gomega.Expect(r.cluster.Client.Delete(context.Background(), r.GetExecution())).To(gomega.Succeed())
}
