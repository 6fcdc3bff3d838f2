package browser

import (
	"fmt"
	"net/http"
	"path"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// session is a tab of a fixed width, with a tenant of its own.
type session struct {
	tab
	harness.Tenant
	width int
}

// describeAtBothWidths declares the specs of body twice: at desktop width and at phone width.
func describeAtBothWidths(subject string, body func(*session)) bool { //nolint:unparam // The result allows a call at the top level.
	return DescribeTableSubtree(subject, func(width int) {
		s := &session{width: width}
		BeforeEach(func() {
			s.tab, s.Tenant = newTab(), cluster.CreateTenant()
			s.runActions(chromedp.EmulateViewport(int64(width), 900))
		})
		body(s)
	}, Entry("at desktop width", 1280), Entry("at phone width", 390))
}

func (s *session) openURL(url string) {
	GinkgoHelper()
	Expect(s.loadPage(chromedp.Navigate(url))).To(Equal(http.StatusOK))
}

func buildRunURL(root string, run harness.Run) string {
	return root + "executions/" + run.Namespace + "/" + run.Name
}

func (s *session) buildWorkflowURL(root, workflow string) string {
	return root + "workflows/" + s.Namespace + "/" + workflow
}

// getDisplayedRun returns the run whose page is open.
func (s *session) getDisplayedRun() harness.Run {
	GinkgoHelper()
	return s.GetRun(path.Base(evaluateScript[string](s, "location.pathname")))
}

func evaluateScript[T any](s *session, format string, args ...any) T {
	GinkgoHelper()
	return runAction(s.tab, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
}

// pollText returns a function for Eventually that reads the rendered text of all matching elements.
func (s *session) pollText(selector string) func() string {
	return func() string {
		return evaluateScript[string](s, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector)
	}
}

func (s *session) readText(selector string) string { return s.pollText(selector)() }

func (s *session) countVisible(selector string) int {
	GinkgoHelper()
	return evaluateScript[int](s, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length`, selector)
}

func (s *session) readValue(selector string) string {
	GinkgoHelper()
	return evaluateScript[string](s, `document.querySelector(%q).value`, selector)
}

// readBounds returns the position and size of an element in the document.
func (s *session) readBounds(selector string) []float64 {
	GinkgoHelper()
	return evaluateScript[[]float64](s, `(r => [r.x + scrollX, r.y + scrollY, r.width, r.height])(document.querySelector(%q).getBoundingClientRect())`, selector)
}

func clickElement(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func sendKeys(selector, keys string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), keys)
}

// pasteText inserts text in one edit, as the clipboard does.
func (s *session) pasteText(selector, text string) {
	GinkgoHelper()
	Expect(evaluateScript[bool](s, `document.querySelector(%q).focus(); document.execCommand("insertText", false, %q)`, selector, text)).To(BeTrue())
}

// expectNoOverflow saves a screenshot, and expects that neither the page nor a table or label overflows horizontally.
func (s *session) expectNoOverflow(screenshotName string) {
	GinkgoHelper()
	s.saveScreenshot(fmt.Sprintf("%s-%d", screenshotName, s.width))
	Expect(evaluateScript[[]string](s, `[...document.querySelectorAll("html, .card:not(.graph), td, .label, .reason")]
		.filter(e => e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 100))`)).To(BeEmpty())
}

// grantRole binds a role to a user in the tenant's namespace, and waits until the binding is in effect.
func (s *session) grantRole(role, user string) {
	GinkgoHelper()
	Expect(cluster.RunKubectl("", "create", "rolebinding", user, "-n", s.Namespace, "--clusterrole", role, "--user", user)).Error().NotTo(HaveOccurred())
	Eventually(func() (string, error) {
		return cluster.RunKubectl("", "auth", "can-i", "list", "executions.sluice.dev", "-n", s.Namespace, "--as", user)
	}).Should(HavePrefix("yes"))
}

// startPausedRun starts a run, and waits until it asks a question.
func (s *session) startPausedRun(workflow string, spec ...string) harness.Run {
	GinkgoHelper()
	run := s.StartRun(workflow, spec...)
	Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
	return run
}
