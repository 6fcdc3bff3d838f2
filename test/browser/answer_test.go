package browser

import (
	"net/http"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The answer page, without JavaScript", func() {
	var page tab
	var namespace string
	BeforeEach(func() {
		page, namespace = newTab(), cluster.CreateNamespace()
		Expect(chromedp.Call(page.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})).Error().NotTo(HaveOccurred())
	})
	readOutput := func() (string, error) {
		return cluster.RunKubectl("", "get", "--namespace", namespace, "execution/run", "--output", "jsonpath={.status.output}")
	}
	selectInput := func(name string) chromedp.CSS { return chromedp.CSS(`[name="field.` + name + `"]`) }
	submit := chromedp.Click(chromedp.CSS("button"))

	It("submits an approval", func() {
		const question = `Ship <script>alert(1)</script> & <b>1.4.2</b> to production?`
		link := cluster.StartPauseWithLink(namespace, `ask: {question: "`+question+`", answers: [approve, reject], continueOn: [approve]}`)
		page.runActions(chromedp.EmulateViewport(1100, 720))
		Expect(page.loadPage(chromedp.Navigate(link))).To(Equal(http.StatusOK))
		Expect(page.waitForText("h1")).To(Equal(question))

		background := chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`)
		page.useColorScheme("dark")
		dark := runAction(page, background)
		page.useColorScheme("light")
		Expect(runAction(page, background)).NotTo(Equal(dark), "the style sheet is allowed by the Content-Security-Policy, and has two themes")

		By("pressing Enter with no answer selected")
		Expect(page.loadPage(chromedp.SendKeys(chromedp.CSS("#name"), "Zoë"+kb.Enter))).To(Equal(http.StatusUnprocessableEntity))
		Expect(page.waitForText("fieldset .error")).To(Equal("Your answer is required."))
		page.runActions(chromedp.Click(chromedp.CSS(`[value=approve]`)))
		page.saveScreenshot("ask")
		Expect(page.loadPage(submit)).To(Equal(http.StatusOK))
		Expect(page.waitForText("h1")).To(Equal("Your answer was accepted"))
		Expect(page.waitForText("blockquote strong")).To(Equal("approve"))
		page.saveScreenshot("accepted")
		Eventually(readOutput).Should(MatchJSON(`{"answer": "approve", "by": "link:Zoë", "timedOut": false}`))
	})

	It("submits a form at phone width, and shows each validation error beside its field", func() {
		link := cluster.StartPauseWithLink(namespace, `form: {question: "How should a-very-long-service-name-with-no-spaces-in-it-at-all be rolled out?", fields: [
        {name: ticket, required: true, pattern: "OPS-[0-9]+", description: "The change ticket, such as OPS-123"},
        {name: replicas, type: Number, default: 3},
        {name: region, enum: [eu, us]},
        {name: canary, type: Boolean, default: true},
        {name: labels, type: Object}]}`)
		page.runActions(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
		page.useColorScheme("dark")
		Expect(page.loadPage(chromedp.Navigate(link))).To(Equal(http.StatusOK))
		page.saveScreenshot("form")
		Expect(runAction(page, chromedp.Evaluate[int](`document.documentElement.scrollWidth`))).To(Equal(360))

		page.useColorScheme("light")
		page.runActions(chromedp.SendKeys(selectInput("replicas"), kb.End+"x"), chromedp.SendKeys(selectInput("region"), "us"),
			chromedp.Click(chromedp.CSS(`[value=false]`)), chromedp.SendKeys(selectInput("labels"), `{"team":`+kb.Enter+`"café"}`))
		Expect(page.loadPage(submit)).To(Equal(http.StatusUnprocessableEntity))
		page.saveScreenshot("validation-errors")
		Expect(page.waitForText(`.field:has([name="field.ticket"]) .error`)).To(Equal("ticket is required."))
		Expect(page.waitForText(`.field:has([name="field.replicas"]) .error`)).To(HavePrefix("replicas must be a number"))

		page.runActions(chromedp.SendKeys(selectInput("ticket"), "OPS-7"), chromedp.SendKeys(selectInput("replicas"), kb.End+kb.Backspace+"0"))
		Expect(page.loadPage(submit)).To(Equal(http.StatusOK))
		Eventually(readOutput).Should(MatchJSON(`{"by": "link", "timedOut": false,
			"values": {"ticket": "OPS-7", "replicas": 30, "region": "us", "canary": false, "labels": {"team": "café"}}}`))
	})
})
