package browser

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"sluice.dev/sluice/test/harness"
)

// selectCard returns the selector of the card of a run's first step, which must be a question.
func selectCard(run harness.Run) string { return "#" + run.GetExecution().Status.Steps[0].Pause.ID }

var _ = describeAtBothWidths("The inbox", func(s *session) {
	const approval = `steps: [{name: approve, %s ask: {question: "Ship it?", answers: [approve, reject], continueOn: [approve]}}]`
	const form = `{steps: [{name: details, form: {fields: [{name: note}, {name: count, type: Number}]}}], output: "${{ steps.details.output.values }}"}`

	It("moves no card when another closes or arrives, and confirms the run and the answer", func() {
		s.ApplyWorkflow("release", fmt.Sprintf(approval, ""))
		s.ApplyWorkflow("urgent", fmt.Sprintf(approval, "timeout: 1h,"))
		first, second := s.startPausedRun("release"), s.startPausedRun("release")
		s.openURL(s.StartWebUI() + "inbox")
		button := selectCard(second) + " [value=approve]"
		bounds := s.readBounds(button)

		Eventually(harness.StartCommand(s.NewPluginCommand("respond", first.Name, "reject"))).Should(gexec.Exit(0))
		Eventually(s.pollText(selectCard(first) + " .receipt")).Should(ContainSubstring("no longer open"))
		Expect(s.readBounds(button)).To(Equal(bounds))
		urgent := s.startPausedRun("urgent")
		Eventually(s.pollText(selectCard(urgent))).ShouldNot(BeEmpty())
		Expect(s.readBounds(button)).To(Equal(bounds))

		urgentBounds := s.readBounds(selectCard(urgent))
		s.runActions(clickElement(button), clickElement(selectCard(second)+" button"))
		receipt := fmt.Sprintf("“approve” was accepted for %s/%s.", s.Namespace, second.Name)
		Eventually(s.pollText(selectCard(second) + " .receipt")).Should(Equal(receipt))
		Eventually(s.pollText("[data-key=i] .count")).Should(Equal("1"))
		Expect(s.readText(selectCard(second) + " .receipt")).To(Equal(receipt))
		Expect(s.readBounds(selectCard(urgent))).To(Equal(urgentBounds))
		s.expectNoOverflow("inbox-receipts")
		second.WaitUntilFinished("Succeeded")
	})

	It("keeps what was typed when another card is answered, and shows a validation error without leaving the page", func() {
		s.ApplyWorkflow("details", form)
		first, second := s.startPausedRun("details"), s.startPausedRun("details")
		inboxURL := s.StartWebUI() + "inbox"
		s.openURL(inboxURL)
		note, count := selectCard(second)+" "+selectField("note"), selectCard(second)+" "+selectField("count")
		s.pasteText(note, "  a: 1\n  b: 2\n")
		s.runActions(sendKeys(count, "x"), clickElement(selectCard(first)+" button"))
		Eventually(s.pollText(selectCard(first) + " .receipt")).Should(ContainSubstring("accepted"))
		Expect(s.readValue(note)).To(Equal("  a: 1\n  b: 2\n"))

		s.runActions(clickElement(selectCard(second) + " button"))
		Eventually(s.pollText(selectCard(second) + " .error")).Should(HavePrefix("count must be a number"))
		Expect(runAction(s.tab, chromedp.Location())).To(Equal(inboxURL))
		s.expectNoOverflow("inbox-validation-error")
		s.runActions(chromedp.Evaluate[chromedp.Void](`document.activeElement.select()`), chromedp.KeyEvent("3"), clickElement(selectCard(second)+" button"))
		Expect(second.WaitUntilFinished("Succeeded").Status.Output.Raw).To(MatchJSON(`{"note": "  a: 1\n  b: 2\n", "count": 3}`))
		Expect(s.loadPage(chromedp.Reload())).To(Equal(http.StatusOK))
	})

	It("names the namespace of each card", func() {
		s.ApplyWorkflow("release", fmt.Sprintf(approval, "timeout: 10m,"))
		run := s.startPausedRun("release")
		s.openURL(s.StartWebUI("--all-namespaces") + "inbox")
		Expect(s.readText(selectCard(run) + " .origin")).To(Equal(s.Namespace + " / " + run.Name))
		s.expectNoOverflow("inbox-all-namespaces")
	})

	It("shows who may answer, and a form only to them", func() {
		s.ApplyWorkflow("release", fmt.Sprintf(approval, "responders: {users: [alice, victor], groups: [leads]},"))
		run := s.startPausedRun("release")
		for user, role := range map[string]string{"alice": "sluice-responder", "bob": "sluice-responder", "victor": "sluice-viewer"} {
			s.grantRole(role, user)
		}
		for user, expectedRefusal := range map[string]string{"bob": "bob is not among", "victor": "the role sluice-responder"} {
			root := s.StartWebUI("--as", user)
			for _, address := range []string{buildRunURL(root, run), root + "inbox"} {
				s.openURL(address)
				Expect(s.readText(".responders")).To(Equal("Who may answer: alice, victor, the group leads"))
				Expect(s.readText(".refusal")).To(ContainSubstring(expectedRefusal))
				Expect(s.countVisible("main button")).To(BeZero())
			}
			s.expectNoOverflow("inbox-" + user)
		}

		By("opening the start page with sluice-responder alone")
		root := s.StartWebUI("--as", "alice")
		s.openURL(root)
		Expect(runAction(s.tab, chromedp.Location())).To(Equal(root + "inbox"))
		Expect(s.readText(".top nav")).NotTo(ContainSubstring("Workflows"))
		s.runActions(clickElement("[value=approve]"), clickElement(".question button"))
		run.WaitUntilFinished("Succeeded")
	})

	It("offers the values that continue an approval without answers, and one that declines", func() {
		s.ApplyWorkflow("gate", `steps: [{name: confirm, ask: {question: "Drop the table?", continueOn: [proceed]}}]`)
		continued, declined := s.startPausedRun("gate"), s.startPausedRun("gate")
		root := s.StartWebUI()
		s.openURL(buildRunURL(root, continued))
		Expect(s.readText(".choice")).To(Equal("proceed\ndecline"))
		s.expectNoOverflow("approval-without-answers")
		s.runActions(clickElement("[value=proceed]"), clickElement(".question button"))
		continued.WaitUntilFinished("Succeeded")
		s.openURL(root + "inbox")
		s.runActions(clickElement(selectCard(declined)+" [value=decline]"), clickElement(selectCard(declined)+" button"))
		declined.WaitUntilFinished("Cancelled/Declined")
	})
})

var _ = describeAtBothWidths("The answer page", func(s *session) {
	It("offers the values that continue an approval, and tells its sender again that the answer was accepted", func() {
		link := cluster.StartPauseWithLink(s.Namespace, `ask: {question: "Drop the table?", continueOn: [proceed]}`)
		s.openURL(link)
		Expect(s.readText(".choice")).To(Equal("proceed\ndecline"))
		s.expectNoOverflow("answer-approval")
		s.runActions(clickElement("[value=proceed]"))
		Expect(s.loadPage(clickElement("button"))).To(Equal(http.StatusOK))
		s.GetRun("run").WaitUntilFinished("Succeeded")
		for _, reload := range []chromedp.Action[chromedp.Void]{chromedp.Reload(), chromedp.Navigate(link)} {
			Expect(s.loadPage(reload)).To(Equal(http.StatusOK))
			Expect(s.readText("h1")).To(Equal("Your answer was accepted"))
			Expect(s.readText("blockquote strong")).To(Equal("proceed"))
		}
		s.expectNoOverflow("answer-accepted")

		By("opening the link in another browser")
		other := newTab()
		Expect(other.loadPage(chromedp.Navigate(link))).To(Equal(http.StatusGone))
		Expect(other.waitForText("h1")).To(Equal("This has already been answered"))
	})

	It("submits Strings as they were typed, in text areas", func() {
		s.openURL(cluster.StartPauseWithLink(s.Namespace, `form: {fields: [{name: config}, {name: prefix}]}`))
		s.pasteText("textarea"+selectField("config"), "  a: 1\n  b: 2\n")
		s.runActions(sendKeys(selectField("prefix"), "# "))
		s.expectNoOverflow("answer-multi-line")
		Expect(s.loadPage(clickElement("button"))).To(Equal(http.StatusOK))
		Expect(s.GetRun("run").WaitUntilFinished("Succeeded").Status.Output.Raw).To(MatchJSON(
			`{"by": "link", "timedOut": false, "values": {"config": "  a: 1\n  b: 2\n", "prefix": "# "}}`))
	})
})
