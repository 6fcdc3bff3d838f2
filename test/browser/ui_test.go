package browser

import (
	"fmt"
	"net/http"
	"path"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("The page of kubectl sluice ui", func() {
	var page tab
	var tenant harness.Tenant
	BeforeEach(func() {
		page, tenant = newTab(), cluster.CreateTenant()
		page.runActions(chromedp.EmulateViewport(1280, 900))
	})
	click := func(selector string) chromedp.Action[chromedp.Void] { return chromedp.Click(chromedp.CSS(selector)) }
	// pollText returns a function that reads an element's current text, without a reload.
	pollText := func(selector string) func() string {
		return func() string {
			return runAction(page, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector)))
		}
	}
	countVisible := func(selector string) int {
		return runAction(page, chromedp.Evaluate[int](fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length`, selector)))
	}
	readLocation := func() string { return runAction(page, chromedp.Location()) }

	It("runs, watches, answers, cancels and retries a workflow", func() {
		const markup = `<img src=x onerror="document.title='taken'">`
		tenant.ApplyQuota("maxConcurrent: 0")
		tenant.ApplyWorkflow("release", `
description: <b>Ships</b> it
inputs: [{name: version, required: true}]
steps:
  - {name: build, print: "${{ inputs.version }}"}
  - {name: approve, ask: {question: "Ship ${{ inputs.version }}?", answers: [approve, reject], continueOn: [approve]}}
  - name: deploy
    timeout: 10m
    env: [{name: VERSION, value: "${{ inputs.version }}"}]
    bash: printf 'deploying %s \033[31m\n' "$VERSION"; sleep 600`)
		root := tenant.StartWebUI()
		Expect(page.loadPage(chromedp.Navigate(root))).To(Equal(http.StatusOK))
		Expect(page.waitForText("tbody")).To(SatisfyAll(ContainSubstring("<b>Ships</b> it"), ContainSubstring("Never run")))

		By("starting it")
		Expect(page.loadPage(click("tbody .button"))).To(Equal(http.StatusOK))
		Expect(page.loadPage(click("#launch .primary"))).To(Equal(http.StatusUnprocessableEntity))
		Expect(page.waitForText("#launch .error")).To(Equal("version is required."))
		Expect(page.loadPage(chromedp.SendKeys(chromedp.CSS(`[name="field.version"]`), markup+kb.Enter))).To(Equal(http.StatusOK))
		runURL := readLocation()
		run := tenant.GetRun(path.Base(runURL))
		Eventually(pollText("h1 .badge")).Should(Equal("Pending"))

		By("waiting until it is admitted")
		Expect(page.loadPage(chromedp.KeyEvent("gq"))).To(Equal(http.StatusOK))
		Eventually(pollText("#queue")).Should(MatchRegexp(`1\s+%s\s+NamespaceQuota`, run.Name))
		page.saveScreenshot("queue")
		tenant.ApplyQuota("maxConcurrent: 1")
		Eventually(pollText("#queue")).Should(ContainSubstring("Nothing is queued"))

		By("answering in the inbox, while the page redraws around the form")
		Expect(page.loadPage(chromedp.KeyEvent("gi"))).To(Equal(http.StatusOK))
		Eventually(pollText(".question h2")).Should(Equal("Ship " + markup + "?"))
		page.runActions(click("[value=approve]"))
		other := tenant.StartRun("release", "inputs: {version: other}")
		Eventually(pollText("[data-key=i] .count")).Should(Equal("2"))
		page.saveScreenshot("inbox")
		other.CancelExecution()
		Eventually(pollText("[data-key=i] .count")).Should(Equal("1"))
		page.runActions(chromedp.KeyEvent(kb.Enter))
		Eventually(pollText(".receipt")).Should(ContainSubstring("was accepted"))
		Expect(run.GetStep("approve").Pause.Response).NotTo(BeNil())

		By("watching its log")
		Expect(page.loadPage(chromedp.Navigate(runURL))).To(Equal(http.StatusOK))
		Eventually(pollText(".log")).Should(Equal("deploying " + markup + ` \x1b[31m` + "\n"))
		for _, kind := range []string{"queued", "running", "paused"} {
			Expect(runAction(page, chromedp.Evaluate[bool](`!!document.querySelector(".track .`+kind+`")`))).To(BeTrue(), kind)
		}
		Expect(countVisible(".node")).To(Equal(3))
		page.saveScreenshot("run")

		By("selecting a step by keyboard")
		page.runActions(chromedp.KeyEvent("j" + kb.Enter))
		Eventually(pollText("#step-output")).Should(Equal(markup))
		Expect(readLocation()).To(Equal(runURL + "?step=build"))
		Expect(countVisible("main img")).To(BeZero())

		By("cancelling it")
		Expect(runAction(page, chromedp.Evaluate[bool](`window.confirm = () => true; true`))).To(BeTrue())
		Expect(page.loadPage(click("#cancel button"))).To(Equal(http.StatusOK))
		Eventually(pollText("h1 .badge")).Should(Equal("Cancelled"))
		run.WaitUntilFinished("Cancelled/Cancelled")

		By("retrying it, and declining on its own page")
		Expect(page.loadPage(click("#retry button"))).To(Equal(http.StatusOK))
		retry := tenant.GetRun(path.Base(readLocation()))
		Expect(retry.GetExecution().Spec.RetryOf).To(Equal(run.Name))
		page.runActions(click("[value=reject]"))
		page.saveScreenshot("question")
		page.runActions(click(".question button"))
		retry.WaitUntilFinished("Cancelled/Declined")
	})

	It("filters and pages history, collapses a loop, switches themes and fits a phone's width", func() {
		tenant.ApplyWorkflow("quick", `steps: [{name: a, print: a}]`)
		tenant.ApplyWorkflow("many", `steps: [{name: each, loop: {forEach: "${{ lists.range(300) }}", maxFailures: 1, steps: [{name: divide, set: "${{ 1 / (item - 7) }}"}]}}]`)
		harness.WaitUntilAllFinished("Succeeded", tenant.StartRuns(52, "quick")...)
		root := tenant.StartWebUI()
		Expect(page.loadPage(chromedp.Navigate(root + "executions"))).To(Equal(http.StatusOK))
		loop := tenant.StartRun("many")
		Eventually(pollText("tbody tr")).Should(MatchRegexp(`%s\s+Succeeded`, loop.Name))
		page.saveScreenshot("history")
		Expect(page.loadPage(click("[rel=next]"))).To(Equal(http.StatusOK))
		Expect(countVisible("tbody tr")).To(Equal(3))
		// chromedp types the slash even though the page calls preventDefault, so delete it.
		Expect(page.loadPage(chromedp.KeyEvent("/" + kb.Backspace + "MANY" + kb.Enter))).To(Equal(http.StatusOK))
		Expect(readLocation()).To(ContainSubstring("q=MANY"))
		Expect(countVisible("tbody tr")).To(Equal(1))

		Expect(page.loadPage(chromedp.KeyEvent("j" + kb.Enter))).To(Equal(http.StatusOK))
		Expect(page.loadPage(chromedp.Navigate(readLocation() + "?step=each"))).To(Equal(http.StatusOK))
		Expect(countVisible(".iterations .lane")).To(BeNumerically("~", 3, 2))
		page.runActions(click("summary"))
		Expect(countVisible(".iterations .lane")).To(BeZero())
		page.runActions(click("summary"))
		Expect(page.loadPage(click(".iterations .note a"))).To(Equal(http.StatusOK))
		Expect(countVisible(".iterations .lane")).To(Equal(50))
		Expect(page.loadPage(click(".iterations .note a:last-child"))).To(Equal(http.StatusOK))
		page.runActions(click(".iterations .lane"))
		Eventually(pollText("#step")).Should(MatchRegexp(`(?s)each\[7\].divide.*Failed.*zero`))

		background := chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`)
		page.useColorScheme("dark")
		dark := runAction(page, background)
		page.saveScreenshot("loop")
		page.useColorScheme("light")
		Expect(runAction(page, background)).NotTo(Equal(dark))
		page.runActions(click("[data-theme-switch]"))
		Expect(page.loadPage(chromedp.Reload())).To(Equal(http.StatusOK))
		Expect(runAction(page, background)).To(Equal(dark))

		page.runActions(chromedp.EmulateViewport(380, 740, chromedp.EmulateMobile))
		page.saveScreenshot("phone")
		Expect(runAction(page, chromedp.Evaluate[int](`document.documentElement.scrollWidth`))).To(Equal(380))
	})
})
