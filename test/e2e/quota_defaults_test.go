package e2e

import (
	"encoding/json"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

var _ = Describe("The manager's default limits", Serial, func() {
	const spec = `triggers: [{` + tokenHook + `}], ` + succeedingSteps
	readLimits := func(ctx SpecContext) (api.DefaultLimits, error) {
		var defaults api.QuotaDefaults
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: api.QuotaDefaultsName}, &defaults)
		return defaults.Limits, err
	}
	standardLimits := admission.StandardDefaults.BuildLimits()

	BeforeEach(func() {
		DeferCleanup(func(ctx SpecContext) {
			cluster.GetManager().StartProcess()
			Eventually(readLimits).WithArguments(ctx).Should(Equal(standardLimits))
		})
	})

	It("are enforced by the gateway and shown to a viewer of one namespace", func(ctx SpecContext) {
		cluster.GetManager().StartWithFlags("--namespace-max-concurrent=0", "--max-queued=2")
		Eventually(readLimits).WithArguments(ctx).Should(HaveField("MaxQueued", BeEquivalentTo(2)))
		h := newWebhookFixture(spec)
		for i := range 2 {
			Expect(h.sendDelivery(strconv.Itoa(i), `{}`)).To(beAccepted())
		}
		Expect(h.sendDelivery("excess", `{}`)).To(HaveField("Outcome", BeEquivalentTo("QueueFull")))

		Expect(cluster.RunKubectl("", "create", "rolebinding", "viewer", "--clusterrole=sluice-viewer", "--user=victor", "-n", h.Namespace)).Error().NotTo(HaveOccurred())
		Eventually(func(g Gomega) {
			output, err := h.NewPluginCommand("queue", "-o", "json", "--as", "victor").Output()
			g.Expect(err).NotTo(HaveOccurred())
			var queue uiclient.Queue
			g.Expect(json.Unmarshal(output, &queue)).To(Succeed())
			g.Expect(queue.Quotas).To(ConsistOf(And(HaveField("Limit", BeZero()), HaveField("Queued", BeEquivalentTo(2)))))
			g.Expect(string(output)).NotTo(ContainSubstring("QuotaDefaults"))
		}).Should(Succeed())
	})

	It("are the standard ones until the manager publishes them, and are restored after an edit", func(ctx SpecContext) {
		h := newWebhookFixture(spec)
		cluster.GetManager().StopProcess()
		Expect(cluster.RunKubectl("", "delete", "quotadefaults", api.QuotaDefaultsName)).Error().NotTo(HaveOccurred())
		Expect(h.useReplica(cluster.StartGatewayReplica()).sendDelivery("first", `{}`)).To(beAccepted())
		Expect(h.NewPluginCommand("queue").CombinedOutput()).To(ContainSubstring("the standard default limits are shown"))

		cluster.GetManager().StartProcess()
		Eventually(readLimits).WithArguments(ctx).Should(Equal(standardLimits))
		Expect(cluster.RunKubectl("", "patch", "quotadefaults", api.QuotaDefaultsName, "--type=merge", "-p", `{"limits":{"maxQueued":1}}`)).Error().NotTo(HaveOccurred())
		Eventually(readLimits).WithArguments(ctx).Should(Equal(standardLimits))
	})
})
