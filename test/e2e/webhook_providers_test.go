package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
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

func compressGzip(text string) string {
	GinkgoHelper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	Expect(io.WriteString(writer, text)).To(Equal(len(text)))
	Expect(writer.Close()).To(Succeed())
	return compressed.String()
}

// standardWebhooksSecret is hookSecret in the Standard Webhooks format.
var standardWebhooksSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(hookSecret))

// newProviderHook returns a Workflow whose output is event.body, with a trigger for this provider.
func newProviderHook(provider api.Provider) webhookFixture {
	GinkgoHelper()
	h := webhookFixture{workflowFixture{cluster.CreateTenant()}, cluster.GetGatewayURL()}
	secret := hookSecret
	if provider == api.ProviderStandardWebhooks {
		secret = standardWebhooksSecret
	}
	createSecret(h.Tenant, "hook", map[string]string{"secret": secret})
	h.applyFlow(fmt.Sprintf(`triggers: [{name: hook, webhook: {provider: %s, secretRef: {name: hook, key: secret}}}], output: ["${{ event.body }}"], `, provider) + succeedingSteps)
	Eventually(func() deliveryResult { return h.postRequest("", "") }).Should(HaveField("Code", http.StatusUnauthorized))
	return h
}

// signRequest returns the headers with which a provider authenticates body. The first is the credential.
func signRequest(provider api.Provider, body string) []string {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	signBase64 := func(text string) string {
		mac := hmac.New(sha256.New, []byte(hookSecret))
		mac.Write([]byte(text))
		return base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return map[api.Provider][]string{
		api.ProviderGitHub:           {"X-Hub-Signature-256", "sha256=" + computeHexSignature(body)},
		api.ProviderGitLab:           {"X-Gitlab-Token", hookSecret},
		api.ProviderStripe:           {"Stripe-Signature", "t=" + now + ",v1=" + computeHexSignature(now+"."+body)},
		api.ProviderSlack:            {"X-Slack-Signature", "v0=" + computeHexSignature("v0:"+now+":"+body), "X-Slack-Request-Timestamp", now},
		api.ProviderShopify:          {"X-Shopify-Hmac-SHA256", signBase64(body)},
		api.ProviderStandardWebhooks: {"svix-signature", "v1," + signBase64("msg_1."+now+"."+body), "svix-id", "msg_1", "svix-timestamp", now},
		api.ProviderAlertmanager:     {"Authorization", "Bearer " + hookSecret},
		api.ProviderToken:            {"Authorization", "Bearer " + hookSecret},
	}[provider]
}

var _ = Describe("A webhook", func() {
	DescribeTable("accepts a signed gzip body and stores no credential, from", func(provider api.Provider) {
		const payload = `{"event_id": "Ev1", "alerts": [{"status": "firing"}]}`
		h, body := newProviderHook(provider), compressGzip(payload)
		headers := append(signRequest(provider, body), "Content-Encoding", "gzip", "Cookie", "id=planted", "Proxy-Authorization", "Basic planted",
			"X-Original-URI", "/hook?access_token=planted")
		Expect(h.postRequest("?env=prod&access_token=planted&apiKey=planted", body, headers...)).To(beAccepted())
		Expect(h.waitForSingleOutput()).To(MatchJSON("[" + payload + "]"))
		stored := h.ListExecutions()[0].Spec.Event.JSON
		Expect(stored).To(ContainSubstring(`"query":{"env":"prod"}`))
		Expect(stored).NotTo(Or(ContainSubstring("planted"), ContainSubstring(headers[1])))
	},
		Entry(nil, api.ProviderGitHub), Entry(nil, api.ProviderGitLab), Entry(nil, api.ProviderStripe), Entry(nil, api.ProviderSlack),
		Entry(nil, api.ProviderShopify), Entry(nil, api.ProviderStandardWebhooks), Entry(nil, api.ProviderAlertmanager), Entry(nil, api.ProviderToken),
	)

	It("lets the trigger's if read a token in the query, which is not stored", func() {
		h := newWebhookFixture(`triggers: [{` + tokenHook + `, if: "event.query.token == 'planted'"}], output: "${{ event.query }}", ` + succeedingSteps)
		Expect(h.postRequest("?token=planted", "", signRequest(api.ProviderToken, "")...)).To(beAccepted())
		Expect(h.waitForSingleOutput()).To(MatchJSON(`{}`))
	})

	It("accepts bodies that are not JSON, up to the size limit after decompression", func() {
		h := newProviderHook(api.ProviderToken)
		sendSignedRequest := func(body string, headers ...string) deliveryResult {
			return h.postRequest("", body, append(headers, signRequest(api.ProviderToken, body)...)...)
		}
		for _, c := range []struct{ contentType, body, expected string }{
			{"text/plain; charset=iso-8859-1", "disque satur\xe9", `"disque saturé"`},
			{"application/xml", "<a>1</a>", `"<a>1</a>"`},
			{"application/x-ndjson", "{\"a\":1}\n{\"a\":2}\n", `[{"a": 1}, {"a": 2}]`},
			{"multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b--\r\n", `{"a": "1"}`},
		} {
			Expect(h.waitForSuccess(sendSignedRequest(c.body, "Content-Type", c.contentType)).GetExecution().Status.Output.Raw).To(MatchJSON("[" + c.expected + "]"))
		}
		oversize := compressGzip(strings.Repeat("x", 5<<20+1))
		Expect(sendSignedRequest(oversize, "Content-Encoding", "gzip")).To(haveCodeAndOutcome(http.StatusRequestEntityTooLarge, "TooLarge"))
		Expect(h.postRequest("", oversize, "Content-Encoding", "gzip")).To(haveCodeAndOutcome(http.StatusUnauthorized, "Unauthorized"))
		Expect(sendSignedRequest("x", "Content-Encoding", "br")).To(haveCodeAndOutcome(http.StatusUnsupportedMediaType, "UnsupportedEncoding"))
		Expect(harness.SendRequest(http.MethodPut, h.buildHookURL(), "")).To(And(HaveField("Code", http.StatusMethodNotAllowed), HaveField("Body", ContainSubstring("only POST"))))
	})

	It("answers Slack's commands and modals with an empty 200, and runs a resubmission once", func() {
		h := newProviderHook(api.ProviderSlack)
		encodeSubmission := func(triggerID string) string {
			return url.Values{"payload": {`{"type": "view_submission", "token": "planted", "view": {"id": "V1"}, "trigger_id": "` + triggerID + `"}`}}.Encode()
		}
		const command = "command=%2Fdeploy&token=planted&trigger_id=t1"
		for _, form := range []string{"ssl_check=1&token=planted", command, command, encodeSubmission("t2"), encodeSubmission("t3")} {
			headers := append(signRequest(api.ProviderSlack, form), "Content-Type", "application/x-www-form-urlencoded")
			Expect(harness.SendRequest(http.MethodPost, h.buildHookURL(), form, headers...)).To(And(HaveField("Code", http.StatusOK), HaveField("Body", BeEmpty())))
		}
		Expect(h.ListExecutions()).To(HaveLen(2))
		Expect(marshalJSON(h.ListExecutions())).NotTo(ContainSubstring("planted"))
	})

	It("in the Alertmanager sample runs once for each set of firing alerts, and drops them while suspended", func() {
		h := newWebhookFixture(`triggers: [{` + tokenHook + `, if: "false"}], ` + succeedingSteps)
		applySample := func(edits ...string) {
			h.applySample("alertmanager", "remediate", append(edits, "name: alerts", "name: hook", "alertmanager, key: token", "hook, key: secret")...)
		}
		// sendAlerts takes each alert as "STATUS INSTANCE".
		sendAlerts := func(alerts ...string) deliveryResult {
			var objects []string
			for _, alert := range alerts {
				status, instance, _ := strings.Cut(alert, " ")
				objects = append(objects, fmt.Sprintf(`{"status": %q, "fingerprint": %q, "labels": {"instance": %[2]q}, "startsAt": "2027-01-01T00:00:00Z"}`, status, instance))
			}
			return h.sendDelivery("", `{"version": "4", "alerts": [`+strings.Join(objects, ",")+`]}`)
		}
		applySample("  inputs:\n    - ", "  suspend: true\n  inputs:\n    - ")
		Eventually(sendAlerts).WithArguments("firing a", "firing b").Should(haveCodeAndOutcome(http.StatusOK, "Dropped"))

		applySample()
		Eventually(sendAlerts).WithArguments("resolved a").Should(haveCodeAndOutcome(http.StatusOK, "Filtered"))
		Expect(h.ListExecutions()).To(BeEmpty())
		first := sendAlerts("firing a", "resolved c", "firing b")
		Expect(h.waitForSuccess(first).GetStep("restart").Output.Raw).To(MatchJSON(`"Restarting a, b"`))
		Expect(sendAlerts("firing b", "firing a")).To(beDuplicateOf(first))

		applySample("whileSuspended: Drop", "includeResolved: true")
		Eventually(sendAlerts).WithArguments("resolved a", "resolved b").Should(beAccepted())
	})
})
