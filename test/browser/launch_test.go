package browser

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
)

// selectField returns the selector of a form's control, in a question or on the page of a Workflow.
func selectField(name string) string { return fmt.Sprintf(`[name$="field.%s"]`, name) }

var _ = describeAtBothWidths("The form that starts a run", func(s *session) {
	DescribeTable("repeats a refused Preview when Enter is pressed", func(declaration string) {
		s.ApplyWorkflow("release", `{inputs: [`+declaration+`], steps: [{name: deploy, sideEffects: true, print: deployed}]}`)
		s.openURL(s.buildWorkflowURL(s.StartWebUI(), "release"))
		Expect(s.loadPage(clickElement("#preview"))).To(Equal(http.StatusUnprocessableEntity))
		Expect(s.loadPage(sendKeys(selectField("value"), kb.Enter))).To(Equal(http.StatusUnprocessableEntity))
		s.expectNoOverflow("preview-refused")
		Expect(s.loadPage(sendKeys(selectField("value"), "3"+kb.Enter))).To(Equal(http.StatusOK))
		Expect(s.ListExecutions()).To(HaveExactElements(HaveField("Spec.Trigger", api.TriggerPreview)))
	}, Entry("in an input", "{name: value, type: Number, required: true}"), Entry("in a text area", "{name: value, required: true}"))

	It("submits Strings as they were typed, in text areas", func() {
		s.ApplyWorkflow("echo", `
inputs: [{name: config}, {name: prefix}, {name: typed}, {name: count, type: Number, required: true}]
steps: [{name: a, print: a}]
output: ${{ inputs }}`)
		s.openURL(s.buildWorkflowURL(s.StartWebUI(), "echo"))
		s.pasteText(selectField("config"), "\n  a: 1\n  b: 2\n")
		s.runActions(sendKeys(selectField("prefix"), "# "), sendKeys(selectField("typed"), "one"),
			chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierShift)), chromedp.KeyEvent("two"+kb.Enter+"three"))
		By("keeping them through a validation error")
		Expect(s.loadPage(clickElement("#run"))).To(Equal(http.StatusUnprocessableEntity))
		s.expectNoOverflow("multi-line")
		Expect(s.loadPage(sendKeys(selectField("count"), " 2 "+kb.Enter))).To(Equal(http.StatusOK))
		Expect(s.getDisplayedRun().WaitUntilFinished("Succeeded").Status.Output.Raw).To(MatchJSON(
			`{"config": "\n  a: 1\n  b: 2\n", "prefix": "# ", "typed": "one\ntwo\nthree", "count": 2}`))
	})

	It("keeps what was typed while the Workflow is edited", func() {
		const spec = `{inputs: [%s], steps: [{name: a, print: %q}], output: "${{ inputs }}"}`
		s.ApplyWorkflow("echo", fmt.Sprintf(spec, `{name: note}, {name: region, enum: [eu, us], default: eu}`, "a"))
		s.openURL(s.buildWorkflowURL(s.StartWebUI(), "echo"))
		s.runActions(clickElement("[value=us]"), sendKeys(selectField("note"), "half"))

		const editedInputs = `{name: added, default: new}, {name: note, pattern: "[a-z ]+"}, {name: region, enum: [ap, eu, us], default: ap}`
		s.ApplyWorkflow("echo", fmt.Sprintf(spec, editedInputs, "a"))
		Eventually(s.pollText("#inputs")).Should(ContainSubstring("added"))
		s.runActions(chromedp.KeyEvent(" done"))
		Expect(s.readValue(selectField("note"))).To(Equal("half done"))

		By("applying an invalid version and then a valid one")
		s.ApplyWorkflow("echo", fmt.Sprintf(spec, editedInputs, "${{ absent }}"))
		Eventually(s.pollText("#invalid")).ShouldNot(BeEmpty())
		s.ApplyWorkflow("echo", fmt.Sprintf(spec, editedInputs, "b"))
		Eventually(s.pollText("#inputs")).ShouldNot(BeEmpty())
		s.expectNoOverflow("edited-workflow")
		Expect(s.loadPage(clickElement("#run"))).To(Equal(http.StatusOK))
		Expect(s.getDisplayedRun().WaitUntilFinished("Succeeded").Status.Output.Raw).To(MatchJSON(`{"added": "new", "note": "half done", "region": "us"}`))
	})
})
