package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// registerPatchWebhook registers a mutating webhook that applies the JSON patch to each new object of resource in namespace.
func registerPatchWebhook(ctx context.Context, namespace, group, resource, patch string) {
	GinkgoHelper()
	server, certificate := cluster.StartTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{
			Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
		}}
	})})

	webhook := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:              "inject.test.sluice.dev",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	Expect(cluster.Client.Create(ctx, webhook)).To(Succeed())
	DeferCleanup(cluster.Client.Delete, context.Background(), webhook)
}

// patchEveryPod registers a webhook that applies the JSON patch to each new pod in namespace, as a service mesh does.
func patchEveryPod(ctx context.Context, namespace, patch string) {
	GinkgoHelper()
	registerPatchWebhook(ctx, namespace, corev1.GroupName, "pods", patch)
	Eventually(func() (int, error) {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "busybox:1"}}},
		}
		err := cluster.Client.Create(ctx, pod, client.DryRunAll)
		return len(pod.Spec.InitContainers) + len(pod.Spec.Containers), err
	}).Should(Equal(2), "the webhook is not active")
}

var _ = Describe("With an injected sidecar that never exits", func() {
	const sidecar = `"name": "proxy", "image": "busybox:1", "command": ["sleep", "600"]`

	DescribeTable("a step ends with its own container, and the pod is stopped", func(ctx SpecContext, path, value string) {
		tenant := cluster.CreateTenant()
		patchEveryPod(ctx, tenant.Namespace, fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, path, value))
		tenant.ApplyWorkflow("flow", `{pod: {grace: 1s}, steps: [{name: work, bash: 'echo done | tee "$OUTPUT"'}]}`)
		run := tenant.StartRun("flow")
		run.WaitUntilFinished("Succeeded")
		Expect(run.GetStep("work")).To(And(HaveField("Log", "done\n"), HaveField("Output.Raw", MatchJSON(`"done"`))))
		Eventually(run.PollStepPods("work")).ShouldNot(ContainElement(HaveField("Status.Phase", BeElementOf(corev1.PodPending, corev1.PodRunning))))
	},
		Entry("as the first container", "/spec/containers/0", "{"+sidecar+"}"),
		Entry("as an init container", Label("kubelet"), "/spec/initContainers", `[{`+sidecar+`, "restartPolicy": "Always"}]`),
	)
})
