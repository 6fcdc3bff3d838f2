package bench

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

const webhookManifests = `
apiVersion: v1
kind: Secret
metadata: {name: hook}
stringData: {secret: sesame}
---
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata: {name: order}
spec:
  inputs: [{name: order}]
  triggers:
    - name: hook
      webhook: {provider: Token, secretRef: {name: hook, key: secret}, rateLimit: 1000000}
      inputs: {order: "${{ event.body.order }}"}
  steps: [{name: work, print: "${{ inputs.order }}"}]
`

var _ = DescribeTable("Accepted deliveries a second, beside a plain client's Executions", func(ctx SpecContext, operatorRunning bool, perRound int, target float64) {
	// Both sides together stay within maxQueued.
	const requestCount, senderCount = 4800, 16
	rounds := requestCount / perRound
	if !operatorRunning {
		DeferCleanup(cluster.GetManager().StartProcess)
		cluster.GetManager().StopProcess()
	}
	namespace := cluster.CreateNamespace()
	cluster.ApplyManifests(namespace, webhookManifests)
	url := cluster.GetGatewayURL() + api.BuildWebhookPath(namespace, "order", "hook")
	sendDelivery := func(id string) error {
		reply, err := harness.SendRequest(http.MethodPost, url, `{"order": "`+id+`"}`, "Authorization", "Bearer sesame", "Idempotency-Key", id)
		if err == nil && reply.Code != http.StatusAccepted {
			err = fmt.Errorf("unexpected status %d: %s", reply.Code, reply.Body)
		}
		return err
	}
	createExecution := func(id string) error {
		return cluster.Client.Create(ctx, &api.Execution{
			Namespace: namespace, Name: "plain-" + id,
			Spec: api.ExecutionSpec{WorkflowRef: api.WorkflowRef{Name: "order"}, Inputs: map[string]api.JSON{"order": {Raw: []byte(`"` + id + `"`)}}},
		})
	}
	listUnfinished := func() ([]api.Execution, error) {
		var list api.ExecutionList
		err := cluster.Client.List(ctx, &list, client.InNamespace(namespace),
			client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector(api.FieldPhase, string(api.Succeeded))})
		return list.Items, err
	}
	sent := 0
	measureRound := func(count int, send func(id string) error) time.Duration {
		elapsed := measureDuration(func() {
			Expect(harness.RunInParallel(count, senderCount, func(i int) error { return send(strconv.Itoa(sent + i)) })).To(HaveEach(Succeed()))
		})
		if sent += count; operatorRunning {
			// Wait, so that these runs use no CPU during the next round.
			Eventually(listUnfinished).WithPolling(300 * time.Millisecond).Should(BeEmpty())
		}
		return elapsed
	}
	Eventually(func() (harness.HTTPResponse, error) { return harness.SendRequest(http.MethodPost, url, "") }).Should(HaveField("Code", http.StatusUnauthorized))
	measureRound(senderCount, sendDelivery)

	// Alternating rounds spread any background load over both measurements.
	var baseline, elapsed time.Duration
	for range rounds {
		baseline += measureRound(perRound, createExecution)
		elapsed += measureRound(perRound, sendDelivery)
	}
	printMeasurement("%.0f deliveries a second, and %.0f creations", requestCount/elapsed.Seconds(), requestCount/baseline.Seconds())
	// The target is a ratio of times: 1.25 is 80% of the rate.
	checkRatio(fmt.Sprint(requestCount, " deliveries ", CurrentSpecReport().LeafNodeText), elapsed, baseline, target)
},
	// In a shorter round the faster side would be done before the operator had begun.
	Entry("while the operator runs them", true, 600, 1.25),
	Entry("with the operator stopped", false, 160, 1.5),
)
