package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// workflowFixture manages a Workflow named flow, in a namespace of its own.
type workflowFixture struct{ harness.Tenant }

const (
	succeedingSteps  = `steps: [{name: work, print: done}]`
	pausingSteps     = `steps: [{name: work, ask: {question: Go on}}]`
	longRunningSteps = `steps: [{name: work, wait: {duration: 60s}}]`
)

// applyFlow applies the Workflow with GitOps tracking metadata. spec holds its spec fields in YAML flow style.
func (t workflowFixture) applyFlow(spec string) {
	GinkgoHelper()
	cluster.ApplyManifests(t.Namespace, `
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: flow
  labels: {app.kubernetes.io/instance: shop}
  annotations: {argocd.argoproj.io/tracking-id: shop}
spec: {`+spec+`}`)
}

// applySample applies sample with its Workflow renamed from workflow to flow. edits alternates old and new strings.
func (t workflowFixture) applySample(sample, workflow string, edits ...string) {
	GinkgoHelper()
	manifest, err := os.ReadFile(harness.ResolvePath("config/samples", sample+".yaml"))
	Expect(err).NotTo(HaveOccurred())
	cluster.ApplyManifests(t.Namespace, strings.NewReplacer(append(edits, "metadata:\n  name: "+workflow, "metadata:\n  name: flow")...).Replace(string(manifest)))
}

func (t workflowFixture) getWorkflow() *api.Workflow {
	GinkgoHelper()
	var workflow api.Workflow
	Expect(cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: t.Namespace, Name: "flow"}, &workflow)).To(Succeed())
	return &workflow
}

func (t workflowFixture) countPhases() map[api.Phase]int {
	counts := map[api.Phase]int{}
	for _, run := range t.ListExecutions() {
		counts[run.Status.Phase]++
	}
	return counts
}

// listEvents returns each Event on the Workflow as "Reason: message".
func (t workflowFixture) listEvents() []string {
	GinkgoHelper()
	var list corev1.EventList
	Expect(cluster.Client.List(context.Background(), &list, client.InNamespace(t.Namespace), client.MatchingFields{"involvedObject.name": "flow"})).To(Succeed())
	var lines []string
	for _, event := range list.Items {
		lines = append(lines, event.Reason+": "+event.Message)
	}
	return lines
}

const (
	hookSecret = "open sesame"
	tokenHook  = `name: hook, webhook: {provider: Token, secretRef: {name: hook, key: secret}}`
)

// webhookFixture is a workflowFixture with a webhook trigger named hook, and the URL of the gateway to deliver to.
type webhookFixture struct {
	workflowFixture
	gatewayURL string
}

func newWebhookFixture(spec string) webhookFixture {
	GinkgoHelper()
	h := webhookFixture{workflowFixture{cluster.CreateTenant()}, cluster.GetGatewayURL()}
	createSecret(h.Tenant, "hook", map[string]string{"secret": hookSecret + "\n"})
	h.applyFlow(spec)
	Eventually(func() (harness.HTTPResponse, error) {
		return harness.SendRequest(http.MethodPost, h.buildHookURL(), "")
	}).Should(HaveField("Code", http.StatusUnauthorized))
	return h
}

func (h webhookFixture) useReplica(replica *harness.GatewayReplica) webhookFixture {
	return webhookFixture{h.workflowFixture, replica.URL}
}

func (h webhookFixture) buildHookURL() string {
	return h.gatewayURL + "/hooks/" + h.Namespace + "/flow/hook"
}

// deliveryResult is the gateway's response to a delivery. Code is 0 if there was no valid response.
type deliveryResult struct {
	Code                                   int
	Outcome, Execution, Message, Challenge string
	RetryAfter                             string
}

func (h webhookFixture) postRequest(query, body string, headers ...string) deliveryResult {
	reply, err := harness.SendRequest(http.MethodPost, h.buildHookURL()+query, body, headers...)
	r := deliveryResult{Code: reply.Code, RetryAfter: reply.Header.Get("Retry-After")}
	if err == nil {
		err = json.Unmarshal([]byte(reply.Body), &r)
	}
	if err != nil {
		return deliveryResult{Message: err.Error()}
	}
	return r
}

func (h webhookFixture) sendDelivery(id, body string) deliveryResult {
	return h.postRequest("", body, "Authorization", "Bearer "+hookSecret, "Idempotency-Key", id)
}

func (h webhookFixture) waitForSuccess(r deliveryResult) harness.Run {
	GinkgoHelper()
	Expect(r).To(beAccepted())
	h.GetRun(r.Execution).WaitUntilFinished("Succeeded")
	return h.GetRun(r.Execution)
}

func haveCodeAndOutcome(code int, outcome string) OmegaMatcher {
	return And(HaveField("Code", code), HaveField("Outcome", outcome))
}

func beAccepted() OmegaMatcher { return haveCodeAndOutcome(http.StatusAccepted, "Accepted") }

func beDuplicateOf(first deliveryResult) OmegaMatcher {
	return And(haveCodeAndOutcome(http.StatusOK, "Duplicate"), HaveField("Execution", first.Execution))
}
