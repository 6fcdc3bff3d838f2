package integration

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

func createWithCleanup(object client.Object) {
	GinkgoHelper()
	Expect(cluster.Client.Create(context.Background(), object)).To(Succeed())
	DeferCleanup(func(ctx SpecContext) error { return client.IgnoreNotFound(cluster.Client.Delete(ctx, object)) })
}

var _ = Describe("The admission policies", func() {
	const (
		workflow       = `steps: [{name: greet, print: hello}]`
		restoringLabel = "sluice.dev/restoring=true"
	)
	var namespace string

	// createDryRun sends a dry-run create, which passes through admission but stores nothing for the operator to reconcile.
	createDryRun := func(caller client.Client, kind, spec string) error {
		return caller.Create(context.Background(), newManifest(namespace, kind, spec), client.DryRunAll)
	}
	createExecution := func(caller client.Client, trigger string) error {
		return createDryRun(caller, "Execution", "{workflowRef: {name: release}, trigger: "+trigger+"}")
	}
	createResponse := func(caller client.Client, fields string) error {
		return createDryRun(caller, "Response", "{execution: release-1, pauseID: p, answer: approve, "+fields+"}")
	}
	formatAccountName := func(name string) string { return "system:serviceaccount:" + namespace + ":" + name }
	// newNamespaceAdmin returns a client with every permission in the namespace, and none outside it.
	newNamespaceAdmin := func(user string) client.Client {
		grantRole(user, namespace, "cluster-admin", "create records.sluice.dev")
		return cluster.NewClientAs(user)
	}

	BeforeEach(func() {
		namespace = cluster.CreateNamespace()
		// The API server takes up to a second to load new policies, all together.
		Eventually(createResponse).WithArguments(cluster.Client, "by: nobody").ShouldNot(Succeed())
	})

	It("pass the API server's type check", func(ctx SpecContext) {
		Eventually(func(g Gomega) {
			var policies admissionregistrationv1.ValidatingAdmissionPolicyList
			g.Expect(cluster.Client.List(ctx, &policies, client.MatchingLabels{"app.kubernetes.io/name": "sluice"})).To(Succeed())
			g.Expect(policies.Items).To(HaveEach(HaveField("Status.TypeChecking", HaveValue(HaveField("ExpressionWarnings", BeEmpty())))))
		}).Should(Succeed())
	})

	Describe("on Workflows", func() {
		var alice client.Client

		BeforeEach(func() {
			role := &rbacv1.ClusterRole{
				ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"},
				Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"sluice.dev"}, Resources: []string{"workflows"}, Verbs: []string{"*"}}},
			}
			createWithCleanup(role)
			grantRole("alice", namespace, role.Name, "create workflows.sluice.dev")
			alice = cluster.NewClientAs("alice")
		})

		It("require permission to create Jobs in the Workflow's namespace", func() {
			grantRole("alice", cluster.CreateNamespace(), "sluice-author", "create jobs.batch")
			Expect(createDryRun(alice, "Workflow", workflow)).To(beRejectedWith(
				"alice may not create Jobs in the namespace " + namespace + ": request the role sluice-author"))

			grantRole("alice", namespace, "sluice-author", "create jobs.batch")
			Expect(createDryRun(alice, "Workflow", workflow)).To(Succeed())
		})

		It("require that permission for a spec update, but not for a metadata update or a deletion", func(ctx SpecContext) {
			existing := newManifest(namespace, "Workflow", workflow)
			createWithCleanup(existing)
			Expect(alice.Patch(ctx, existing, newMergePatch(`spec: {steps: [{name: greet, bash: env}]}`))).To(beRejectedWith("may not create Jobs"))
			Expect(alice.Patch(ctx, existing, newMergePatch(`metadata: {labels: {team: web}}`))).To(Succeed())

			// The garbage collector, which may not create Jobs either, must be able to remove its finalizer.
			Expect(alice.Delete(ctx, existing, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
			Eventually(alice.Get).WithArguments(ctx, client.ObjectKeyFromObject(existing), existing).Should(beRejectedWith("not found"))
		})
	})

	Describe("on Executions", func() {
		It("let a runner start API, Manual and Preview runs", func() {
			grantRole("alice", namespace, "sluice-runner", "create executions.sluice.dev")
			for _, trigger := range []string{"API", "Manual", "Preview", "null"} {
				Expect(createExecution(cluster.NewClientAs("alice"), trigger)).To(Succeed())
			}
		})

		DescribeTable("reserve a trigger type for the manager and the gateway", func(trigger string) {
			Expect(createExecution(cluster.NewClientAs(managerAccount), trigger)).To(Succeed())
			Expect(createExecution(cluster.NewClientAs(gatewayAccount), trigger)).To(Succeed())
			for _, other := range []client.Client{cluster.Client, newNamespaceAdmin("alice"), newNamespaceAdmin(formatAccountName("sluice-manager"))} {
				Expect(createExecution(other, trigger)).To(beRejectedWith("only Sluice starts " + trigger + " runs: set spec.trigger to API, Manual or Preview"))
			}
		}, Entry(nil, "Cron"), Entry(nil, "Webhook"), Entry(nil, "Call"))
	})

	Describe("on Responses", func() {
		DescribeTable("validate spec.by and spec.groups against the requesting user", func(fields string, outcome OmegaMatcher) {
			grantRole("alice", namespace, "sluice-responder", "create responses.sluice.dev")
			Expect(createResponse(cluster.NewClientAs("alice", "web", "oncall"), fields)).To(outcome)
		},
			Entry(nil, "by: alice", Succeed()),
			Entry(nil, "by: alice, groups: [oncall], link: false", Succeed()),
			Entry(nil, "by: bob", beRejectedWith("you can answer only as yourself: set spec.by to alice")),
			Entry(nil, "by: link", beRejectedWith("you can answer only as yourself")),
			Entry(nil, "by: alice, groups: [web, release]", beRejectedWith("you are not in the group release")),
			Entry(nil, "by: link, link: true", beRejectedWith("only the gateway sets spec.link")),
			Entry(nil, "by: alice, link: true", beRejectedWith("only the gateway sets spec.link")),
		)

		DescribeTable("allow the gateway to respond for a link, but not for a user", func(fields string, outcome OmegaMatcher) {
			Expect(createResponse(cluster.NewClientAs(gatewayAccount), fields)).To(outcome)
		},
			Entry(nil, "by: link, link: true", Succeed()),
			Entry(nil, "by: 'link:Zoë', link: true", Succeed()),
			Entry(nil, "by: alice, link: true", beRejectedWith("set spec.by to link or link:NAME")),
			Entry(nil, "by: alice", beRejectedWith("you can answer only as yourself")),
			Entry(nil, "by: link, link: true, groups: [oncall]", beRejectedWith("you are not in the group oncall")),
		)

		It("do not treat a tenant's service account named sluice-gateway as the gateway", func() {
			Expect(createResponse(newNamespaceAdmin(formatAccountName("sluice-gateway")), "by: link, link: true")).To(beRejectedWith("only the gateway"))
		})
	})

	It("allow a restorer to create triggered runs and Responses in a namespace with the restoring label", func() {
		restorer := "restorer-of-" + namespace
		grantRole(restorer, metav1.NamespaceAll, "admin", "create responses.sluice.dev")
		namespace = cluster.CreateNamespace(restoringLabel)
		for _, other := range []client.Client{cluster.NewClientAs(restorer), newNamespaceAdmin("alice")} {
			Expect(createExecution(other, "Cron")).To(beRejectedWith("only Sluice"))
			Expect(createResponse(other, "by: bob")).To(beRejectedWith("only as yourself"))
		}

		grantRole(restorer, metav1.NamespaceAll, "sluice-restorer", "restore executions.sluice.dev")
		Expect(createExecution(cluster.NewClientAs(restorer), "Cron")).To(Succeed())
		Expect(createResponse(cluster.NewClientAs(restorer), "by: bob, groups: [oncall]")).To(Succeed())
		Expect(createResponse(cluster.NewClientAs(restorer), "by: link, link: true")).To(Succeed())

		namespace = cluster.CreateNamespace()
		Expect(createExecution(cluster.NewClientAs(restorer), "Cron")).To(beRejectedWith(restoringLabel))
		Expect(createResponse(cluster.NewClientAs(restorer), "by: bob")).To(beRejectedWith("only as yourself"))
	})

	It("identify the manager and the gateway in any installation namespace", func(ctx SpecContext) {
		for _, name := range []string{"sluice-manager", "sluice-gateway"} {
			grantRole(formatAccountName(name), metav1.NamespaceAll, name, "create records.sluice.dev")
		}
		manager := cluster.NewClientAs(formatAccountName("sluice-manager"))
		Expect(createExecution(manager, "Cron")).To(Succeed())
		Expect(createResponse(cluster.NewClientAs(formatAccountName("sluice-gateway")), "by: link, link: true")).To(Succeed())
		Expect(manager.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "sluice-link-key"}})).To(Succeed())
		Expect(manager.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "other"}})).NotTo(Succeed())
	})

	Describe("on the manager", func() {
		var manager client.Client
		beRejectedAsUnlabelled := beRejectedWith("the manager writes only objects that carry the label " + v1alpha1.LabelExecutionUID)
		newUnlabelledMeta := func() metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, GenerateName: "test-"} }
		newLabelledMeta := func() metav1.ObjectMeta {
			meta := newUnlabelledMeta()
			meta.Labels = map[string]string{v1alpha1.LabelExecutionUID: "uid"}
			return meta
		}
		// The scheduling gate prevents the pod from being scheduled.
		gatedPodSpec := corev1.PodSpec{
			RestartPolicy:   corev1.RestartPolicyNever,
			SchedulingGates: []corev1.PodSchedulingGate{{Name: "example.com/held"}},
			Containers:      []corev1.Container{{Name: "main", Image: "bash:5"}},
		}

		BeforeEach(func() { manager = cluster.NewClientAs(managerAccount) })

		DescribeTable("allow it to create only objects with the execution UID label", func(ctx SpecContext, object func(metav1.ObjectMeta) client.Object) {
			Expect(manager.Create(ctx, object(newLabelledMeta()), client.DryRunAll)).To(Succeed())
			Expect(manager.Create(ctx, object(newUnlabelledMeta()), client.DryRunAll)).To(beRejectedAsUnlabelled)
		},
			Entry("Secret", func(meta metav1.ObjectMeta) client.Object { return &corev1.Secret{ObjectMeta: meta} }),
			Entry("ConfigMap", func(meta metav1.ObjectMeta) client.Object { return &corev1.ConfigMap{ObjectMeta: meta} }),
			Entry("Job", func(meta metav1.ObjectMeta) client.Object {
				return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: gatedPodSpec}}}
			}),
		)

		It("deny patching, labelling or deleting an unlabelled pod", func(ctx SpecContext) {
			pod := &corev1.Pod{ObjectMeta: newUnlabelledMeta(), Spec: gatedPodSpec}
			createWithCleanup(pod)
			deadline, label := newMergePatch(`spec: {activeDeadlineSeconds: 600}`), newMergePatch(`metadata: {labels: {`+v1alpha1.LabelExecutionUID+`: uid}}`)
			Expect(manager.Patch(ctx, pod, deadline)).To(beRejectedAsUnlabelled)
			Expect(manager.Patch(ctx, pod, label)).To(beRejectedAsUnlabelled)
			Expect(manager.Delete(ctx, pod)).To(beRejectedAsUnlabelled)

			// With the label the requests are allowed. The manager may already have deleted the pod as an orphan.
			Expect(cluster.Client.Patch(ctx, pod, label)).To(Succeed())
			Expect(client.IgnoreNotFound(manager.Patch(ctx, pod, deadline))).To(Succeed())
			Expect(client.IgnoreNotFound(manager.Delete(ctx, pod))).To(Succeed())
		})

		It("deny deletecollection of unlabelled Jobs", func(ctx SpecContext) {
			createWithCleanup(&batchv1.Job{ObjectMeta: newUnlabelledMeta(), Spec: batchv1.JobSpec{Suspend: new(true), Template: corev1.PodTemplateSpec{Spec: gatedPodSpec}}})
			Expect(manager.DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(namespace))).To(beRejectedAsUnlabelled)
		})

		It("let it create only Opaque Secrets", func(ctx SpecContext) {
			token := &corev1.Secret{ObjectMeta: newLabelledMeta(), Type: corev1.SecretTypeServiceAccountToken}
			token.Annotations = map[string]string{corev1.ServiceAccountNameKey: "default"}
			Expect(manager.Create(ctx, token, client.DryRunAll)).To(beRejectedWith("only Secrets of the type Opaque"))
		})

		It("allow it to create the link key only in its own namespace", func(ctx SpecContext) {
			newLinkKeySecret := func(namespace string) client.Object {
				return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "sluice-link-key"}}
			}
			Expect(client.IgnoreAlreadyExists(manager.Create(ctx, newLinkKeySecret(harness.SystemNamespace), client.DryRunAll))).To(Succeed())
			Expect(manager.Create(ctx, newLinkKeySecret(namespace), client.DryRunAll)).To(beRejectedAsUnlabelled)
		})

		It("do not apply to a tenant's service account of the same name", func(ctx SpecContext) {
			Expect(newNamespaceAdmin(formatAccountName("sluice-manager")).Create(ctx, &corev1.ConfigMap{ObjectMeta: newUnlabelledMeta()})).To(Succeed())
		})
	})
})
