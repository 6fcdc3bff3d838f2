package integration

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"sluice.dev/sluice/test/harness"
)

const (
	managerAccount = "system:serviceaccount:" + harness.SystemNamespace + ":sluice-manager"
	gatewayAccount = "system:serviceaccount:" + harness.SystemNamespace + ":sluice-gateway"
)

// isAllowed checks permission with a SubjectAccessReview. Its format is "VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]" or "VERB
// /PATH".
func isAllowed(user, namespace, permission string) bool {
	GinkgoHelper()
	verb, target, _ := strings.Cut(permission, " ")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user}}
	if strings.HasPrefix(target, "/") {
		review.Spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: verb, Path: target}
	} else {
		target, name, _ := strings.Cut(target, " ")
		target, subresource, _ := strings.Cut(target, "/")
		resource := schema.ParseGroupResource(target)
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Name: name,
		}
	}
	Expect(cluster.Client.Create(context.Background(), review)).To(Succeed())
	return review.Status.Allowed
}

// grantRole binds user to the ClusterRole role until the spec ends, in namespace or, if that is empty, cluster-wide. It waits
// until user has expectedPermission.
func grantRole(user, namespace, role, expectedPermission string) {
	GinkgoHelper()
	meta := metav1.ObjectMeta{Namespace: namespace, GenerateName: "test-"}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	if namespace == metav1.NamespaceAll {
		createWithCleanup(&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref})
	} else {
		createWithCleanup(&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref})
	}
	Eventually(isAllowed).WithArguments(user, namespace, expectedPermission).Should(BeTrue())
}

// listAllowedWrites returns the write permissions of user in the sluice.dev API group, as "VERB RESOURCE[/status]".
func listAllowedWrites(user, namespace string) []string {
	GinkgoHelper()
	var writes []string
	for resource := range strings.FieldsSeq("workflows executions responses records executionquotas clusterexecutionquotas quotadefaults") {
		for _, permission := range []string{"create %", "update %", "patch %", "delete %", "deletecollection %", "update %/status", "patch %/status"} {
			if isAllowed(user, namespace, strings.Replace(permission, "%", resource+".sluice.dev", 1)) {
				writes = append(writes, strings.Replace(permission, "%", resource, 1))
			}
		}
	}
	return writes
}

func buildWritePermissions(resources ...string) []string {
	var writes []string
	for _, resource := range resources {
		for verb := range strings.FieldsSeq("create update patch delete deletecollection") {
			writes = append(writes, verb+" "+resource)
		}
	}
	return writes
}

var _ = Describe("RBAC", func() {
	authorWrites := buildWritePermissions("workflows", "executions")

	DescribeTable("grants a role exactly these writes, and only in the bound namespace", func(role, readableResource string, writes []string) {
		namespace := cluster.CreateNamespace()
		user := "user-of-" + namespace
		grantRole(user, namespace, role, "watch "+readableResource+".sluice.dev")
		// Aggregated roles are populated asynchronously after the installation.
		Eventually(listAllowedWrites).WithArguments(user, namespace).Should(ConsistOf(writes))
		Expect(isAllowed(user, metav1.NamespaceDefault, "get "+readableResource+".sluice.dev")).To(BeFalse())
		Expect(isAllowed(user, namespace, "restore executions.sluice.dev")).To(BeFalse())
	},
		Entry(nil, "sluice-viewer", "records", nil),
		Entry(nil, "sluice-runner", "workflows", []string{"create executions", "patch executions"}),
		Entry(nil, "sluice-author", "records", authorWrites),
		Entry(nil, "sluice-responder", "executions", []string{"create responses"}),
		Entry(nil, "sluice-quota-admin", "executionquotas", buildWritePermissions("executionquotas", "clusterexecutionquotas")),
		Entry(nil, "view", "executions", nil),
		Entry(nil, "edit", "executions", authorWrites),
		Entry(nil, "admin", "executions", append(buildWritePermissions("workflows", "executions"), "create responses")),
	)

	It("allows a namespace admin to bind the tenant roles, but not sluice-quota-admin", func(ctx SpecContext) {
		namespace := cluster.CreateNamespace()
		grantRole("alice", namespace, "admin", "create responses.sluice.dev")
		bindRole := func(role string) error {
			return cluster.NewClientAs("alice").Create(ctx, &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role},
				RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			})
		}
		for _, role := range []string{"sluice-viewer", "sluice-runner", "sluice-author", "sluice-responder"} {
			Eventually(bindRole).WithArguments(role).Should(Succeed())
		}
		Expect(bindRole("sluice-quota-admin")).To(beRejectedWith("not currently held"))
	})

	It("lets the metrics reader read metrics", func() {
		Expect(isAllowed("prometheus", metav1.NamespaceAll, "get /metrics")).To(BeFalse())
		grantRole("prometheus", metav1.NamespaceAll, "sluice-metrics-reader", "get /metrics")
		Expect(listAllowedWrites("prometheus", metav1.NamespaceDefault)).To(BeEmpty())
	})

	It("denies the manager writes to Workflows and quotas, and the creation of Responses", func() {
		Expect(listAllowedWrites(managerAccount, metav1.NamespaceDefault)).NotTo(ContainElement(
			MatchRegexp(`^(\w+ (workflows|\w*quotas)|create responses)$`)))
	})

	It("allows the gateway to create, but not to update or delete", func() {
		Expect(listAllowedWrites(gatewayAccount, metav1.NamespaceDefault)).To(ConsistOf("create executions", "create records", "create responses"))
	})

	DescribeTable("outside the API group", func(user, namespace, permission string, allowed bool) {
		Expect(isAllowed(user, namespace, permission)).To(Equal(allowed))
	},
		Entry(nil, managerAccount, "default", "create jobs.batch", true),
		Entry(nil, managerAccount, "default", "create pods", false),
		Entry(nil, managerAccount, "default", "create pods/exec", false),
		Entry(nil, managerAccount, "default", "get secrets named-by-a-step", true),
		Entry(nil, managerAccount, "default", "watch secrets", false),
		Entry(nil, managerAccount, "default", "list secrets", false),
		Entry(nil, managerAccount, "default", "patch secrets", false),
		Entry(nil, managerAccount, "default", "get configmaps", false),
		Entry(nil, managerAccount, "default", "update leases.coordination.k8s.io sluice", false),
		Entry(nil, managerAccount, harness.SystemNamespace, "update leases.coordination.k8s.io sluice", true),
		Entry(nil, managerAccount, harness.SystemNamespace, "get secrets sluice-link-key", true),
		Entry(nil, managerAccount, "", "create tokenreviews.authentication.k8s.io", true),
		Entry(nil, gatewayAccount, "", "create subjectaccessreviews.authorization.k8s.io", true),
		Entry(nil, gatewayAccount, "default", "get secrets hook", true),
		Entry(nil, gatewayAccount, "default", "list secrets", false),
		Entry(nil, gatewayAccount, "default", "create jobs.batch", false),
	)
})
