package upgrade

import (
	"encoding/json/v2"
	"net/http"

	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// deliveryResult is the body of the gateway's response.
type deliveryResult struct {
	Outcome   string `json:"outcome"`
	Execution string `json:"execution"`
}

func sendDelivery(tenant harness.Tenant, id string) (deliveryResult, error) {
	var result deliveryResult
	reply, err := harness.SendRequest(http.MethodPost, cluster.GetGatewayURL()+"/hooks/"+tenant.Namespace+"/flow/hook", `{"text": "`+largeText+`"}`,
		"Authorization", "Bearer "+secretValue, "Idempotency-Key", id, "Content-Type", "application/json")
	if err == nil {
		err = json.Unmarshal([]byte(reply.Body), &result)
	}
	return result, err
}

func prepareDeliveries(tenant harness.Tenant) func() {
	journal := cluster.NewJournal()
	createSecret(tenant, secretValue)
	tenant.ApplyWorkflow("flow", journal.BuildSteps()+`
triggers: [{name: hook, webhook: {provider: Token, secretRef: {name: credentials, key: token}}}]
history: {limit: 1}
output: ${{ event.body.text }}`)
	runs := map[string]harness.Run{}
	deliverAndWait := func(id string) {
		Eventually(func(g Gomega) {
			result, err := sendDelivery(tenant, id)
			g.Expect(result, err).To(HaveField("Outcome", "Accepted"))
			runs[id] = tenant.GetRun(result.Execution)
		}).Should(Succeed())
		runs[id].WaitUntilFinished("Succeeded")
	}
	deliverAndWait("pruned")
	deliverAndWait("retained")
	Eventually(tenant.ListExecutions).Should(ConsistOf(HaveField("Name", runs["retained"].Name)))
	return func() {
		for id, run := range runs {
			Expect(sendDelivery(tenant, id)).To(Equal(deliveryResult{Outcome: "Duplicate", Execution: run.Name}))
		}
		Expect(waitForOutput(tenant, runs["retained"])).To(Equal(largeText))
		deliverAndWait("new")
		Expect(journal.ListStartedRuns()).To(Equal([]string{runs["pruned"].Name, runs["retained"].Name, runs["new"].Name}))
	}
}
