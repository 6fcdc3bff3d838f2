package e2e

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

func takeNonSecretRequests(replica *harness.GatewayReplica) []string {
	GinkgoHelper()
	all := replica.TakeRequests()
	remaining := slices.DeleteFunc(slices.Clone(all), func(request string) bool { return strings.Contains(request, "/secrets/") })
	Expect(len(all)-len(remaining)).To(BeNumerically("<", 10), "reads of the Secret")
	return remaining
}

var _ = Describe("A delivery", func() {
	const plain = `triggers: [{` + tokenHook + `}], `

	It("runs once, sent 100 times to two replicas, after a restart, and after its run is pruned", highPriority, func() {
		h := newWebhookFixture(plain + succeedingSteps + `, history: {limit: 1}`)
		replica := cluster.StartGatewayReplica()
		replicas := []webhookFixture{h, h.useReplica(replica)}
		results := harness.RunInParallel(100, 100, func(i int) deliveryResult { return replicas[i%2].sendDelivery("once", `{}`) })
		var first deliveryResult
		Expect(results).To(ContainElement(beAccepted(), &first))
		Expect(slices.DeleteFunc(results, func(r deliveryResult) bool { return r == first })).To(And(HaveLen(99), HaveEach(beDuplicateOf(first))))
		Eventually(h.countPhases).Should(Equal(map[api.Phase]int{api.Succeeded: 1}))

		expectDuplicateAfterRestart := func() {
			GinkgoHelper()
			replica.StopWithSignal(os.Kill)
			replica.StartProcess()
			replica.TakeRequests()
			Expect(h.useReplica(replica).sendDelivery("once", `{}`)).To(beDuplicateOf(first))
			Expect(takeNonSecretRequests(replica)).To(BeEmpty())
		}
		expectDuplicateAfterRestart()

		Expect(h.sendDelivery("second", `{}`)).To(beAccepted())
		Expect(h.sendDelivery("third", `{}`)).To(beAccepted())
		Eventually(h.ListExecutions).ShouldNot(ContainElement(HaveField("Name", first.Execution)))
		Expect(h.sendDelivery("once", `{}`)).To(beDuplicateOf(first))
		expectDuplicateAfterRestart()
		Expect(h.ListExecutions()).NotTo(ContainElement(HaveField("Name", first.Execution)))
	})

	It("runs once although a user deletes its run", func(ctx SpecContext) {
		h := newWebhookFixture(plain + pausingSteps)
		listDeliveryPages := func() ([]api.Record, error) {
			var list api.RecordList
			err := cluster.Client.List(ctx, &list, client.InNamespace(h.Namespace), client.HasLabels{api.LabelDeliveries})
			return list.Items, err
		}
		first, before := map[string]deliveryResult{}, ""
		for _, id := range []string{"a", "b"} {
			first[id] = h.sendDelivery(id, `{}`)
			Expect(cluster.Client.DeleteAllOf(ctx, &api.Execution{}, client.InNamespace(h.Namespace))).To(Succeed())
			Expect(h.sendDelivery(id, `{}`)).To(beDuplicateOf(first[id]))
			Eventually(func(g Gomega) {
				stored, err := listDeliveryPages()
				g.Expect(stored, err).To(ConsistOf(HaveField("Name", Not(Equal(before)))))
				before = stored[0].Name
			}).Should(Succeed())
		}
		newReplica := h.useReplica(cluster.StartGatewayReplica())
		for id, result := range first {
			Expect(newReplica.sendDelivery(id, `{}`)).To(beDuplicateOf(result))
		}
		Expect(h.ListExecutions()).To(BeEmpty())
	})

	DescribeTable("that was acknowledged is stored, when the gateway terminates under load", func(signal os.Signal, maxUnacknowledged int) {
		const senderCount = 8
		h := newWebhookFixture(plain + succeedingSteps)
		h.ApplyQuota("{maxConcurrent: 0}")
		replica := cluster.StartGatewayReplica()
		h = h.useReplica(replica)
		var sent atomic.Int32
		acknowledged := slices.Concat(harness.RunInParallel(senderCount, senderCount, func(int) (names []string) {
			for n := sent.Add(1); n < 500; n = sent.Add(1) {
				if n == 40 {
					replica.StopWithSignal(signal)
				}
				result := h.sendDelivery(strconv.Itoa(int(n)), `{}`)
				if result.Code != http.StatusAccepted {
					break
				}
				names = append(names, result.Execution)
			}
			return names
		})...)
		var stored []string
		for _, run := range h.ListExecutions() {
			stored = append(stored, run.Name)
		}
		Expect(len(acknowledged)).To(BeNumerically(">=", 40-senderCount))
		Expect(stored).To(ContainElements(acknowledged))
		Expect(len(stored) - len(acknowledged)).To(BeNumerically("<=", maxUnacknowledged))
	},
		Entry("by SIGKILL", os.Kill, 8),
		Entry("by SIGTERM, which acknowledges every stored delivery", syscall.SIGTERM, 0),
	)

	It("that was acknowledged is never Rejected, although two replicas fill the queue together", func() {
		h := newWebhookFixture(plain + succeedingSteps)
		h.ApplyQuota("{maxConcurrent: 0, maxQueued: 5}")
		replicas := []webhookFixture{h.useReplica(cluster.StartGatewayReplica()), h.useReplica(cluster.StartGatewayReplica())}
		results := harness.RunInParallel(40, 40, func(i int) deliveryResult { return replicas[i%2].sendDelivery(strconv.Itoa(i), `{}`) })
		acknowledged := slices.DeleteFunc(results, func(r deliveryResult) bool { return r.Outcome == "QueueFull" })
		Expect(acknowledged).To(HaveEach(beAccepted()))
		Expect(len(acknowledged)).To(And(BeNumerically(">=", 5), BeNumerically("<=", 10)))
		Eventually(h.countPhases).Should(Equal(map[api.Phase]int{api.Pending: len(acknowledged)}))
	})

	It("is Accepted although the API server's response is lost and the request is resent", func() {
		h := newWebhookFixture(plain + succeedingSteps)
		replica := cluster.StartGatewayReplica()
		h = h.useReplica(replica)
		// net/http resends a request only on a connection that it has used before.
		Expect(h.sendDelivery("first", `{}`)).To(beAccepted())
		replica.TakeRequests()
		replica.DropNextCreateResponse()
		Expect(h.sendDelivery("second", `{}`)).To(beAccepted())
		Expect(takeNonSecretRequests(replica)).To(HaveExactElements(HaveSuffix("/executions"), HaveSuffix("/executions")))
		Expect(h.ListExecutions()).To(HaveLen(2))
	})

	It("gets 503 while the API server is down, and runs when it is sent again", func() {
		h := newWebhookFixture(plain + succeedingSteps)
		replica := cluster.StartGatewayReplica()
		h = h.useReplica(replica)
		Expect(h.sendDelivery("before", `{}`)).To(beAccepted())
		replica.SetAPIServerDown(true)
		Expect(h.sendDelivery("during", `{}`)).To(And(haveCodeAndOutcome(http.StatusServiceUnavailable, "Unavailable"), HaveField("RetryAfter", "5")))
		Expect(h.ListExecutions()).To(HaveLen(1))
		replica.SetAPIServerDown(false)
		Eventually(func() deliveryResult { return h.sendDelivery("during", `{}`) }).Should(beAccepted())
		Expect(h.ListExecutions()).To(HaveLen(2))
	})
})
