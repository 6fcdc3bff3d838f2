package browser

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// patchHosts loops over 300 host names, and fails for 7 of them. It takes more fields for the loop and for its step.
const patchHosts = `
steps:
  - name: patch
    loop:
      forEach: ${{ lists.range(300).map(i, "host-" + string(i) + ".eu-west.example.com") }}
      %s
      steps: [{name: apply, %s set: "${{ 1 / (index %% 43 - 7) }}"}]`

var _ = describeAtBothWidths("The page of a run", func(s *session) {
	It("shows each iteration's item, and the reason of each failure", func() {
		s.ApplyWorkflow("patch", fmt.Sprintf(patchHosts, "maxFailures: 10", ""))
		run := s.StartRun("patch")
		run.WaitUntilFinished("Succeeded")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		Expect(s.countVisible(".iterations .lane.Failed")).To(Equal(7))
		Expect(s.readText(".iterations .lane.Failed")).To(MatchRegexp(`(?s)patch\[222\].apply\s+Failed\s+host-222.eu-west.example.com.*?by zero`))
		Expect(s.readText(".iterations .lane.Succeeded")).To(ContainSubstring("host-299.eu-west.example.com"))
		s.runActions(clickElement(".iterations .lane"))
		Eventually(s.pollText("#step-item")).Should(Equal("host-7.eu-west.example.com"))
		s.expectNoOverflow("loop-items")
	})

	It("lists the failures that continueOnError tolerated in a loop, and retries them", func() {
		s.ApplyWorkflow("patch", fmt.Sprintf(patchHosts, "", "continueOnError: true,"))
		run := s.StartRun("patch")
		run.WaitUntilFinished("Succeeded")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		Expect(s.readText("#lane-patch.tolerated .failures")).To(Equal("7 failed"))
		Expect(s.countVisible(".iterations .lane.Failed")).To(Equal(7))
		s.expectNoOverflow("loop-tolerated")
		Expect(s.loadPage(clickElement(".iterations .note a:last-child"))).To(Equal(http.StatusOK))
		Expect(s.countVisible(".iterations .lane")).To(Equal(7))

		Expect(s.loadPage(clickElement("#retry button"))).To(Equal(http.StatusOK))
		Expect(s.getDisplayedRun().WaitUntilFinished("Succeeded").Spec.RetryOf).To(Equal(run.Name))
		Eventually(s.pollText(".iterations .lane.Succeeded")).Should(ContainSubstring("reused"))
	})

	It("opens on the step that failed the run, and says which steps did not run", func() {
		s.ApplyWorkflow("fatal", `
inputs: [{name: zero, type: Number, default: 0}]
steps:
  - {name: optional, continueOnError: true, set: "${{ 1 / inputs.zero }}"}
  - name: each
    loop:
      forEach: "${{ lists.range(40) }}"
      steps:
        - {name: probe, continueOnError: true, set: "${{ 1 / inputs.zero }}"}
        - {name: apply, set: "${{ 1 / (item - 30) }}"}
  - {name: announce, print: done}`)
		run := s.StartRun("fatal")
		run.WaitUntilFinished("Failed/StepFailed")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		Expect(s.readText("#step h2")).To(Equal("each[30].apply"))
		Expect(s.readText("#lane-optional")).To(ContainSubstring("Tolerated"))
		Expect(s.readText("#lane-announce")).To(ContainSubstring("did not run"))
		s.expectNoOverflow("fatal-step")
	})

	It("says that the steps of a run that never started did not run", func() {
		s.ApplyQuota("maxConcurrent: 0")
		s.ApplyWorkflow("hello", `steps: [{name: greet, print: hello}]`)
		run := s.StartRun("hello")
		Eventually(run.GetState).Should(Equal("Pending/NamespaceQuota"))
		run.CancelExecution()
		run.WaitUntilFinished("Cancelled/Cancelled")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		Expect(s.readText("main")).To(And(ContainSubstring("did not run"), Not(MatchRegexp("not started"))))
		s.expectNoOverflow("never-started")
	})

	It("offers a new run with the same inputs if the Workflow has changed, and creates no invalid retry", func() {
		const spec = `{inputs: [{name: count, type: Number}], steps: [{name: divide, set: "${{ 6 / %s }}"}]}`
		s.ApplyWorkflow("divide", fmt.Sprintf(spec, "(inputs.count - 3)"))
		run := s.StartRun("divide", "inputs: {count: 3}")
		run.WaitUntilFinished("Failed/StepFailed")
		root := s.StartWebUI()
		s.openURL(buildRunURL(root, run))
		Expect(s.countVisible("#retry")).To(Equal(1))
		s.ApplyWorkflow("divide", fmt.Sprintf(spec, "inputs.count"))
		Eventually(s.pollText("#repeat")).Should(ContainSubstring("have changed"))
		Expect(s.countVisible("#retry")).To(BeZero())
		s.expectNoOverflow("retry-refused")
		Expect(harness.SendRequest(http.MethodPost, buildRunURL(root, run)+"/retry", "")).To(HaveField("Code", http.StatusConflict))
		Expect(s.ListExecutions()).To(HaveLen(1))

		By("opening an invalid retry that kubectl created")
		invalid := s.StartRun("divide", "retryOf: "+run.Name)
		invalid.WaitUntilFinished("Failed/InvalidRetry")
		s.openURL(buildRunURL(root, invalid))
		Expect(s.countVisible("#retry")).To(BeZero())
		Expect(s.loadPage(clickElement("#rerun button"))).To(Equal(http.StatusOK))
		rerun := s.getDisplayedRun().WaitUntilFinished("Succeeded")
		Expect(rerun.Spec.RetryOf).To(BeEmpty())
		Expect(rerun.Spec.Inputs["count"].Raw).To(MatchJSON("3"))
	})

	It("asks for a retry policy if a finally step may have rolled back", func() {
		s.ApplyWorkflow("deploy", `
steps:
  - {name: deploy, sideEffects: true, bash: "true"}
  - {name: verify, bash: "false"}
finally: [{name: undo, sideEffects: true, bash: "true"}]`)
		run := s.StartRun("deploy")
		run.WaitUntilFinished("Failed/StepFailed")
		root := s.StartWebUI()
		for policy, expectedState := range map[api.RetryPolicy]string{api.RetryResume: "Succeeded/Reused", api.RetryRestart: "Succeeded"} {
			s.openURL(buildRunURL(root, run))
			Expect(s.readText("#repeat")).To(ContainSubstring(`"undo"`))
			Expect(s.countVisible("#retry")).To(BeZero())
			s.expectNoOverflow("retry-policy")
			Expect(s.loadPage(clickElement(fmt.Sprintf("[value=%s]", policy)))).To(Equal(http.StatusOK))
			retry := s.getDisplayedRun()
			Expect(retry.WaitUntilFinished("Failed/StepFailed").Spec.RetryPolicy).To(Equal(policy))
			Expect(retry.PollStepState("deploy")()).To(Equal(expectedState))
		}
	})

	It("links a run to its retry, and distinguishes reused steps and attempts", func() {
		s.ApplyWorkflow("flaky", `
steps:
  - {name: prepare, print: ready}
  - {name: work, retry: {attempts: 2, backoff: 1s}, bash: "echo trying; exit 3"}`)
		run := s.StartRun("flaky")
		run.WaitUntilFinished("Failed/StepFailed")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		retry := s.StartRun("flaky", "retryOf: "+run.Name)
		Eventually(s.pollText("#retries")).Should(MatchRegexp(`%s\s+Failed`, retry.Name))
		Eventually(s.pollText(".log")).Should(MatchRegexp(`(?s)attempt 1.*attempt 2\s+trying`))
		Expect(s.readText("#lane-work")).To(ContainSubstring("2 attempts"))
		Expect(s.countVisible("#lane-work .attempt")).To(Equal(1))
		s.expectNoOverflow("attempts")

		Expect(s.loadPage(clickElement("#retries a"))).To(Equal(http.StatusOK))
		Expect(s.readText("#lane-prepare")).To(ContainSubstring("reused"))
		s.runActions(clickElement("#lane-prepare"))
		Eventually(s.pollText("#step")).Should(ContainSubstring("Its result is from " + run.Name))
		s.expectNoOverflow("reused")
	})

	It("links a Rejected run to the run that blocked it", func() {
		s.ApplyWorkflow("ask", `steps: [{name: name, ask: {question: "Who?"}}]`)
		active := s.startPausedRun("ask", "trigger: Manual")
		rejected := s.StartRun("ask", "trigger: Manual")
		rejected.WaitUntilFinished("Rejected/AlreadyActive")
		s.openURL(buildRunURL(s.StartWebUI(), rejected))
		s.expectNoOverflow("rejected")
		Expect(s.loadPage(clickElement("#blocker a"))).To(Equal(http.StatusOK))
		Expect(s.getDisplayedRun().Name).To(Equal(active.Name))
	})

	It("shows the body of a failed request", func() {
		server := cluster.StartServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnprocessableEntity)
			_, _ = io.WriteString(w, `{"error": "<b>replicas</b> must be positive"}`)
		}))
		s.ApplyWorkflow("request", fmt.Sprintf(`steps: [{name: post, http: {url: %q}}]`, server.URL))
		run := s.StartRun("request")
		run.WaitUntilFinished("Failed/StepFailed")
		s.openURL(buildRunURL(s.StartWebUI(), run))
		Expect(s.readText("#step-output")).To(And(ContainSubstring("422"), ContainSubstring("<b>replicas</b> must be positive")))
		s.expectNoOverflow("failed-request")
	})

	It("shows long step names in full", func() {
		prefix := "deploy-payments-gateway-to-production-cluster-"
		name := strings.Repeat("very-long-name-", 3) + "release"
		s.ApplyWorkflow(name, fmt.Sprintf(`steps: [{name: %[1]seu-1, print: a}, {name: %[1]seu-2, print: %s}]`, prefix, strings.Repeat("x", 300)))
		run := s.StartRun(name)
		run.WaitUntilFinished("Succeeded")
		s.openURL(buildRunURL(s.StartWebUI(), run) + "?step=" + prefix + "eu-2")
		Expect(s.readText(".label")).To(And(ContainSubstring(prefix+"eu-1"), ContainSubstring(prefix+"eu-2")))
		Expect(evaluateScript[[]string](s, `[...document.querySelectorAll(".node text:not(.small)")]
			.filter(e => e.getBBox().x + e.getBBox().width < e.parentNode.querySelector("rect").getBBox().width).map(e => e.textContent)`)).
			To(Equal([]string{prefix + "eu-1", prefix + "eu-2"}))
		s.expectNoOverflow("long-names")
	})
})
