package e2e

import (
	"bufio"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

func computeHexSignature(text string) string {
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (t workflowFixture) waitForSingleOutput() string {
	GinkgoHelper()
	Eventually(t.countPhases).Should(Equal(map[api.Phase]int{api.Succeeded: 1}))
	return string(t.ListExecutions()[0].Status.Output.Raw)
}

var _ = Describe("A webhook", func() {
	It("starts a run that reads the event, without its credentials or the Workflow's metadata", func() {
		h := newWebhookFixture(`inputs: [{name: ref}], triggers: [{` + tokenHook + `, inputs: {ref: "${{ event.body.ref }}"}}], ` + succeedingSteps + `,
  output: ["${{ inputs.ref }}", "${{ event.query.env }}", "${{ event.headers['X-KIND'] }}"]`)
		result := h.postRequest("/?env=prod", `{"ref": "Zoë ${{ 1 }}"}`, "Authorization", "Bearer "+hookSecret, "X-Kind", "push")
		Expect(result).To(beAccepted())
		Expect(h.waitForSingleOutput()).To(MatchJSON(`["Zoë ${{ 1 }}", "prod", "push"]`))

		run := h.ListExecutions()[0]
		Expect(run.Name).To(Equal(result.Execution))
		Expect(run.Spec.Trigger).To(Equal(api.TriggerWebhook))
		Expect(run.Labels).To(Equal(map[string]string{api.LabelTrigger: "hook"}))
		Expect(run.Annotations).To(BeEmpty())
		Expect(marshalJSON(run)).NotTo(ContainSubstring(hookSecret))
		Eventually(h.getWorkflow).Should(HaveField("Status.Triggers", ConsistOf(HaveField("Path", "/hooks/"+h.Namespace+"/flow/hook"))))
		Expect(cluster.GetGateway().WaitForMetrics()).To(ContainSubstring(`sluice_webhook_deliveries_total{outcome="Accepted"}`))
	})

	It("keeps a body of 5 MB out of the Execution", func() {
		h := newWebhookFixture(`inputs: [{name: data}], triggers: [{` + tokenHook + `, inputs: {data: "${{ event.body.data }}"}}], ` + succeedingSteps + `,
  output: ["${{ size(inputs.data) }}", "${{ event.body.last }}"]`)
		var data strings.Builder
		for data.Len() < 5_000_000 {
			data.WriteString(rand.Text())
		}
		Expect(h.sendDelivery("1", `{"data": "`+data.String()+`", "last": true}`)).To(beAccepted())
		Expect(h.waitForSingleOutput()).To(MatchJSON(fmt.Sprintf("[%d, true]", data.Len())))
		Expect(len(marshalJSON(h.ListExecutions()[0]))).To(BeNumerically("<", 8<<10))
	})

	It("accepts GitHub's ping and its form encoding", func() {
		h := newWebhookFixture(`triggers: [{name: hook, webhook: {provider: GitHub, secretRef: {name: hook, key: secret}}, if: "event.body.ref == 'main'"}], ` +
			succeedingSteps + `, output: "${{ event.body.who }}"`)
		sendSignedRequest := func(event, payload string) deliveryResult {
			form := url.Values{"payload": {payload}}.Encode()
			return h.postRequest("", form, "Content-Type", "application/x-www-form-urlencoded", "X-GitHub-Event", event, "X-GitHub-Delivery", event,
				"X-Hub-Signature-256", "sha256="+computeHexSignature(form))
		}
		Expect(sendSignedRequest("ping", `{"zen": "Be brief"}`)).To(haveCodeAndOutcome(http.StatusOK, "Handshake"))
		Expect(sendSignedRequest("push", `{"ref": "main", "who": "A & B"}`)).To(beAccepted())
		Expect(h.waitForSingleOutput()).To(MatchJSON(`"A & B"`))
	})

	It("in the webhook sample deploys a push to main, and a commit that a script posts", func() {
		h := newWebhookFixture(`triggers: [{` + tokenHook + `}], ` + succeedingSteps)
		h.applySample("webhook", "deploy", "name: push", "name: hook", "name: script", "name: hook-script",
			"deploy-hooks, key: github", "hook, key: secret", "deploy-hooks, key: token", "hook, key: secret")
		sendSignedRequest := func(event, body string) deliveryResult {
			return h.postRequest("", body, "X-GitHub-Event", event, "X-Hub-Signature-256", "sha256="+computeHexSignature(body))
		}
		Eventually(sendSignedRequest).WithArguments("star", `{}`).Should(HaveField("Outcome", "Filtered"))
		pushed := sendSignedRequest("push", `{"ref": "refs/heads/main", "deleted": false, "after": "abcdef0"}`)
		requested := h.postRequest("-script", "commit=1234567", "Authorization", "Bearer "+hookSecret, "Content-Type", "application/x-www-form-urlencoded")
		Expect(h.waitForSuccess(pushed).GetStep("deploy").Output.Raw).To(MatchJSON(`"Deploying abcdef0"`))
		Expect(h.waitForSuccess(requested).GetStep("deploy").Output.Raw).To(MatchJSON(`"Deploying 1234567"`))
	})

	It("responds to Slack's handshake, and deduplicates its retries", func() {
		h := newWebhookFixture(`triggers: [{name: hook, webhook: {provider: Slack, secretRef: {name: hook, key: secret}}}], ` + succeedingSteps)
		sendSignedRequest := func(body string) deliveryResult {
			now := strconv.FormatInt(time.Now().Unix(), 10)
			return h.postRequest("", body, "X-Slack-Request-Timestamp", now, "X-Slack-Signature", "v0="+computeHexSignature("v0:"+now+":"+body))
		}
		Expect(sendSignedRequest(`{"type": "url_verification", "challenge": "echo me"}`)).To(And(HaveField("Code", http.StatusOK), HaveField("Challenge", "echo me")))
		first := sendSignedRequest(`{"type": "event_callback", "event_id": "Ev1"}`)
		Expect(sendSignedRequest(`{"type": "event_callback", "event_id": "Ev1"}`)).To(beDuplicateOf(first))
		Expect(h.ListExecutions()).To(HaveLen(1))
	})

	It("reports the reason when it starts no run", func(ctx SpecContext) {
		spec := `inputs: [{name: count, type: Number}], ` + succeedingSteps + `,
  triggers: [{` + tokenHook + `, if: event.body.go, inputs: {count: "${{ event.body.count }}"}}]`
		h := newWebhookFixture(spec)
		haveMessage := func(text string) OmegaMatcher { return HaveField("Message", ContainSubstring(text)) }

		Expect(h.postRequest("", `{}`, "Authorization", "Bearer guess")).To(haveCodeAndOutcome(http.StatusUnauthorized, "Unauthorized"))
		Expect(h.postRequest("s", `{}`)).To(haveCodeAndOutcome(http.StatusNotFound, "NotFound"))
		Expect(h.sendDelivery("1", `{"go":`)).To(And(haveCodeAndOutcome(http.StatusBadRequest, "Malformed"), haveMessage("invalid JSON")))
		Expect(h.sendDelivery("1", `{"go": false}`)).To(And(haveCodeAndOutcome(http.StatusOK, "Filtered"), haveMessage("if is false")))
		Expect(h.sendDelivery("1", `{"go": true, "count": "x"}`)).To(And(haveCodeAndOutcome(http.StatusUnprocessableEntity, "ExpressionError"), haveMessage("must be of type Number")))
		Eventually(h.listEvents).Should(ContainElement(And(HavePrefix("ExpressionError"), ContainSubstring("must be of type Number"))))
		Expect(h.sendDelivery("1", `{}`)).To(And(haveCodeAndOutcome(http.StatusUnprocessableEntity, "ExpressionError"), haveMessage(`trigger "hook": if:`)))

		By("refusing an oversize body before any of it is sent")
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(h.gatewayURL, "http://"))
		Expect(err).NotTo(HaveOccurred())
		defer connection.Close()
		// After 30s the gateway's body read times out, so it would respond even if it had waited for this body.
		Expect(connection.SetReadDeadline(time.Now().Add(25 * time.Second))).To(Succeed())
		fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: gateway\r\nContent-Length: 6000000\r\n\r\n", strings.TrimPrefix(h.buildHookURL(), h.gatewayURL))
		Expect(bufio.NewReader(connection).ReadString('\n')).To(HavePrefix("HTTP/1.1 413"))

		sendInvalidInput := func() deliveryResult { return h.sendDelivery("1", `{"go": true, "count": "x"}`) }
		h.applyFlow(spec + ", suspend: true")
		Eventually(sendInvalidInput).Should(haveCodeAndOutcome(http.StatusServiceUnavailable, "Suspended"))
		h.applyFlow(spec + `, output: "${{ nonsense }}"`)
		Eventually(sendInvalidInput).Should(And(haveCodeAndOutcome(http.StatusServiceUnavailable, "Misconfigured"), haveMessage("spec.output")))
		h.applyFlow(strings.Replace(spec, "key: secret", "key: absent", 1))
		Eventually(func() deliveryResult { return h.postRequest("", `{}`, "Authorization", "Bearer ") }).Should(And(HaveField("Code", http.StatusServiceUnavailable), haveMessage("secretRef")))
		Expect(h.ListExecutions()).To(BeEmpty())
	})

	DescribeTable("is refused at apply", func(spec, message string) {
		_, err := cluster.RunKubectl(`{apiVersion: sluice.dev/v1alpha1, kind: Workflow, metadata: {name: flow}, spec: {`+spec+`, `+succeedingSteps+`}}`,
			"apply", "--dry-run=server", "--filename", "-")
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("without a secret", `triggers: [{name: hook, webhook: {provider: GitHub}}]`, "secretRef: Required value"),
		Entry("on an on-demand Workflow", `onDemand: true, triggers: [{`+tokenHook+`}]`, "an on-demand Workflow has no triggers"),
	)

	It("lets different deliveries overlap and queue, up to maxQueued", func() {
		h := newWebhookFixture(`triggers: [{` + tokenHook + `}], ` + longRunningSteps)
		h.ApplyQuota("{maxConcurrent: 2, maxQueued: 0}")
		h = h.useReplica(cluster.StartGatewayReplica())
		for running := 1; running <= 2; running++ {
			Eventually(func() deliveryResult { return h.sendDelivery("", `{}`) }).Should(beAccepted())
			Eventually(h.countPhases).Should(Equal(map[api.Phase]int{api.Running: running}))
		}
		beQueueFull := And(haveCodeAndOutcome(http.StatusTooManyRequests, "QueueFull"), HaveField("RetryAfter", "30"))
		Expect(h.sendDelivery("", `{}`)).To(beQueueFull)

		h.ApplyQuota("{maxConcurrent: 2, maxQueued: 5}")
		Eventually(func() deliveryResult { return h.sendDelivery("", `{}`) }).Should(beAccepted())
		results := harness.RunInParallel(20, 20, func(i int) deliveryResult { return h.sendDelivery(strconv.Itoa(i), `{}`) })
		Expect(results).To(HaveEach(Or(beAccepted(), beQueueFull)))
		Eventually(h.countPhases).Should(Equal(map[api.Phase]int{api.Running: 2, api.Pending: 5}))
	})

	It("uses its rate limit and API requests only for new deliveries", func() {
		replica := cluster.StartGatewayReplica()
		h := newWebhookFixture(`triggers: [{name: hook, webhook: {provider: Token, secretRef: {name: hook, key: secret}, rateLimit: 2,
  deliveryID: "${{ event.body.id }}"}}], ` + succeedingSteps).useReplica(replica)
		Eventually(func() deliveryResult { return h.postRequest("", `{}`) }).Should(HaveField("Code", http.StatusUnauthorized))
		replica.TakeRequests()

		first := h.sendDelivery("ignored", `{"id": 1}`)
		for i := range 20 {
			Expect(h.sendDelivery(strconv.Itoa(i), `{"id": 1}`)).To(beDuplicateOf(first))
			Expect(h.postRequest("", `{"id": 9}`)).To(HaveField("Code", http.StatusUnauthorized))
		}
		Expect(h.sendDelivery("", `{"id": 2}`)).To(beAccepted())
		Expect(h.sendDelivery("", `{"id": 3}`)).To(And(haveCodeAndOutcome(http.StatusTooManyRequests, "RateLimited"),
			HaveField("RetryAfter", WithTransform(strconv.Atoi, BeNumerically("~", 16, 15)))))
		Expect(h.sendDelivery("", `{"id": 1}`)).To(beDuplicateOf(first))

		Expect(takeNonSecretRequests(replica)).To(ConsistOf(HaveSuffix("/executions"), HaveSuffix("/executions")))
	})
})
