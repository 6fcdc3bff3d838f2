package browser

import (
	"net/http"
	"net/url"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = describeAtBothWidths("The lists", func(s *session) {
	It("mark a Preview wherever it appears", func() {
		s.ApplyWorkflow("release", `steps: [{name: deploy, sideEffects: true, print: deployed}]`)
		s.ApplyWorkflow("ask", `steps: [{name: name, ask: {question: "Who?"}}]`)
		s.StartRun("release").WaitUntilFinished("Succeeded")
		preview := s.StartRun("release", "trigger: Preview")
		preview.WaitUntilFinished("Succeeded")
		root := s.StartWebUI()
		for name, address := range map[string]string{
			"preview-run": buildRunURL(root, preview), "preview-workflow": s.buildWorkflowURL(root, "release"), "preview-history": root + "executions",
		} {
			s.openURL(address)
			Expect(s.readText(".badge.preview")).To(Equal("Preview · Succeeded"), name)
			s.expectNoOverflow(name)
		}
		s.openURL(root)
		Expect(evaluateScript[string](s, `document.querySelector(".ticks .preview").title`)).To(ContainSubstring("Preview"))
		Expect(evaluateScript[int](s, `new Set([...document.querySelectorAll(".ticks a")].map(e => getComputedStyle(e).backgroundColor)).size`)).To(Equal(2))
		s.expectNoOverflow("preview-workflows")

		s.startPausedRun("ask", "{trigger: Preview, allowSideEffects: true}")
		s.openURL(root + "inbox")
		Eventually(s.pollText(".question .preview")).Should(Equal("Preview"))
		s.ApplyQuota("{maxConcurrent: 0, maxOnDemand: 0}")
		s.StartRun("release", "trigger: Preview")
		s.openURL(root + "queue")
		Eventually(s.pollText("#queue .preview")).Should(Equal("Preview"))
	})

	It("find runs by reason, input value and error, or say that nothing matches", func() {
		s.ApplyWorkflow("check", `
inputs: [{name: host}, {name: divisor, type: Number, default: 1}]
steps:
  - {name: optional, continueOnError: true, set: "${{ 1 / inputs.divisor }}"}
  - {name: guard, if: 'inputs.host == "db-1"', stop: {result: Failed}}`)
		stopped, tolerated := s.StartRun("check", "inputs: {host: db-1}"), s.StartRun("check", `inputs: {host: "Café <web>", divisor: 0}`)
		stopped.WaitUntilFinished("Failed/Stopped")
		tolerated.WaitUntilFinished("Succeeded")
		root := s.StartWebUI()
		for query, expected := range map[string]string{
			"stopped": stopped.Name, "db-1": stopped.Name, "CAFÉ <web>": tolerated.Name, "by zero": tolerated.Name, "ExpressionError": tolerated.Name,
		} {
			s.openURL(root + "executions?q=" + url.QueryEscape(query))
			Expect(s.readText("a.name")).To(Equal(expected), query)
		}
		s.openURL(root + "executions")
		s.expectNoOverflow("history")
		Expect(s.loadPage(sendKeys("[type=search]", "absent"+kb.Enter))).To(Equal(http.StatusOK))
		Expect(s.readText("#runs h2")).To(Equal("Nothing matches"))
		s.expectNoOverflow("no-match")
	})

	It("show the whole reason why a run is queued", func() {
		const name = "nightly-reconciliation-of-the-payments-ledger-eu-west"
		s.ApplyQuota("maxConcurrent: 0")
		s.ApplyWorkflow(name, `{concurrency: {mode: Serial, key: "production-eu-west-1-payments-primary"}, steps: [{name: a, print: a}]}`)
		s.StartRun(name)
		second := s.StartRun(name)
		Eventually(second.GetState).Should(Equal("Pending/SerialTurn"))
		s.openURL(s.StartWebUI("--all-namespaces") + "queue")
		Expect(s.readText("#queue")).To(ContainSubstring(second.GetExecution().Status.Message))
		s.expectNoOverflow("queue")
	})
})
