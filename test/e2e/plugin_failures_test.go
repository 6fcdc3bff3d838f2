package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("kubectl sluice, for a run with failures,", func() {
	var user pluginUser
	BeforeEach(func() { user = pluginUser{cluster.CreateTenant()} })

	It("shows the item and the reason of each tolerated failure in each loop", func() {
		const loop = `
  - name: %s
    loop:
      forEach: ${{ lists.range(300).map(i, "host-" + string(i)) }}
      steps: [{name: apply, continueOnError: true, set: "${{ 1 / (index %% %d - 7) }}"}]`
		user.ApplyWorkflow("patch", "steps:"+fmt.Sprintf(loop, "patch", 43)+fmt.Sprintf(loop, "restart", 20))
		run := user.StartRun("patch")
		run.WaitUntilFinished("Succeeded")
		Expect(user.expectOutput("get %s", run.Name)).To(SatisfyAll(
			MatchRegexp(`patch +Succeeded.*7 failed under continueOnError`), MatchRegexp(`restart +Succeeded.*15 failed under continueOnError`),
			MatchRegexp(`patch\[222\].apply \(host-222\) +Failed .*by zero`), ContainSubstring("kubectl sluice retry "+run.Name)))
		Expect(strings.Count(user.expectOutput("get %s --failed", run.Name), "].apply")).To(Equal(7 + 15))
	})

	It("prints the body of a failed request", func() {
		server := cluster.StartServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnprocessableEntity)
			_, _ = fmt.Fprintf(w, `{"detail": %q, "error": "replicas must be positive"}`, strings.Repeat("x", 5000))
		}))
		user.ApplyWorkflow("request", fmt.Sprintf(`steps: [{name: post, http: {url: %q}}, {name: next, print: a}]`, server.URL))
		run := user.StartRun("request")
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(user.expectOutput("get %s", run.Name)).To(SatisfyAll(
			MatchRegexp(`→ +"error": "replicas must be positive"`), MatchRegexp(`next +NotStarted +did not run`)))
		Expect(user.expectOutput("output %s post", run.Name)).To(SatisfyAll(ContainSubstring(`"status": 422`), ContainSubstring("replicas must be positive")))
		Expect(user.expectError("output %s next", run.Name)).To(ContainSubstring("has no output"))
	})

	It("creates no invalid retry, and reruns with the same inputs", func() {
		const spec = `{inputs: [{name: count, type: Number}], steps: [{name: divide, set: "${{ 6 / %s }}"}]}`
		user.ApplyWorkflow("divide", fmt.Sprintf(spec, "(inputs.count - 3)"))
		run := user.StartRun("divide", "{trigger: Preview, inputs: {count: 3}}")
		run.WaitUntilFinished("Failed/StepFailed")
		retry := user.StartRun("divide", "{trigger: Preview, retryOf: "+run.Name+"}")
		retry.WaitUntilFinished("Failed/StepFailed")
		Expect(user.expectOutput("get %s", run.Name)).To(SatisfyAll(ContainSubstring("Failed (Preview)"), MatchRegexp(`Retries: +%s`, retry.Name)))

		user.ApplyWorkflow("divide", fmt.Sprintf(spec, "inputs.count"))
		rerunCommand := "kubectl sluice rerun " + run.Name
		Expect(user.expectError("retry %s", run.Name)).To(SatisfyAll(ContainSubstring("have changed"), ContainSubstring(rerunCommand)))
		Expect(user.expectOutput("get %s", run.Name)).To(SatisfyAll(ContainSubstring(rerunCommand), Not(ContainSubstring("sluice retry"))))
		Expect(user.ListExecutions()).To(HaveLen(2))
		rerun := user.startRunWithCommand("rerun %s --wait", retry.Name)
		Expect(rerun.GetExecution().Spec.Trigger).To(Equal(api.TriggerPreview))
		Expect(user.expectOutput("output %s divide", rerun.Name)).To(Equal("2\n"))
		Expect(user.expectOutput("history --search divide[ -o name")).To(BeEmpty())
		Expect(user.expectOutput("history --search StepFailed -o name")).To(SatisfyAll(ContainSubstring(run.Name), Not(ContainSubstring(rerun.Name))))

		user.ApplyWorkflow("divide", `steps: [{name: a, print: a}]`)
		for _, command := range []string{"rerun", "retry --policy restart"} {
			Expect(user.expectError("%s %s", command, run.Name)).To(ContainSubstring("count: is not declared"), command)
		}
		Expect(user.ListExecutions()).To(HaveLen(3))
	})

	It("refuses to rerun with masked inputs", func() {
		user.ApplyWorkflow("callee", `{inputs: [{name: token}], steps: [{name: fail, stop: {result: Failed}}]}`)
		user.ApplyWorkflow("caller", `
steps:
  - {name: login, sensitive: true, bash: 'echo "token-$RANDOM-$RANDOM" > "$OUTPUT"'}
  - {name: use, call: {workflow: callee, inputs: {token: "${{ steps.login.output }}"}}}`)
		run := user.StartRun("caller")
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(user.expectError("rerun %s", run.GetStep("use").Execution)).To(ContainSubstring("are masked"))
		Expect(user.ListExecutions()).To(HaveLen(2))
	})

	It("requires a retry policy after a finally step with side effects, and prompts for it on a terminal", func() {
		user.ApplyWorkflow("deploy", `
steps:
  - {name: deploy, sideEffects: true, bash: "true"}
  - {name: verify, bash: "false"}
finally: [{name: undo, sideEffects: true, bash: "true"}]`)
		run := user.StartRun("deploy")
		run.WaitUntilFinished("Failed/StepFailed")
		Expect(user.expectError("retry %s", run.Name)).To(SatisfyAll(ContainSubstring(`"undo"`), ContainSubstring("--policy resume")))
		Expect(user.expectError("retry %s --policy again", run.Name)).To(ContainSubstring("must be resume or restart"))
		Expect(user.expectOutput("get %s", run.Name)).To(ContainSubstring("retry %s --policy restart", run.Name))
		Expect(user.ListExecutions()).To(HaveLen(1))

		restarted := user.startRunWithCommand("retry %s --policy restart", run.Name)
		restarted.WaitUntilFinished("Failed/StepFailed")
		Expect(restarted.PollStepState("deploy")()).To(Equal("Succeeded"))

		cmd := user.newCommand("retry %s", run.Name)
		terminal, err := pty.Start(cmd)
		Expect(err).NotTo(HaveOccurred())
		defer terminal.Close()
		screen := gbytes.BufferReader(terminal)
		for _, line := range []string{"maybe\n", "resume\n"} {
			Eventually(screen).Should(gbytes.Say(`Policy \(resume, restart\)`))
			Expect(io.WriteString(terminal, line)).Error().NotTo(HaveOccurred())
		}
		Expect(cmd.Wait()).To(Succeed())
		Expect(user.ListExecutions()).To(ContainElement(HaveField("Spec.RetryPolicy", api.RetryResume)))
	})

	It("prints the log of the pod that ran, and not that of a gated pod of the same Job", func(ctx SpecContext) {
		user.ApplyWorkflow("once", `steps: [{name: work, bash: echo hello}]`)
		run := user.StartRun("once")
		run.WaitUntilFinished("Succeeded")
		job := run.WaitForStepJob("work")
		gated := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
		// The API server lists pods by name, so this one comes first.
		gated.Namespace, gated.Name = job.Namespace, "0-gated"
		Expect(cluster.Client.Create(ctx, gated)).To(Succeed())
		Expect(user.expectOutput("logs %s work", run.Name)).To(Equal("hello\n"))
	})

	It("responds to user errors in the web UI with a 4xx status", func() {
		user.ApplyWorkflow("fail", `steps: [{name: fail, stop: {result: Failed}}, {name: next, print: a}]`)
		run := user.StartRun("fail")
		run.WaitUntilFinished("Failed/Stopped")
		runsURL := user.StartWebUI() + "executions/" + user.Namespace + "/"
		for path, expectedCode := range map[string]int{
			"absent": http.StatusNotFound, "a%25b": http.StatusNotFound, run.Name + "?step=absent": http.StatusNotFound,
			run.Name + "/output": http.StatusConflict, run.Name + "/output?step=next": http.StatusConflict, run.Name + "/answer": http.StatusOK,
		} {
			Expect(harness.SendRequest(http.MethodGet, runsURL+path, "")).To(HaveField("Code", expectedCode), path)
		}
		Expect(postForm(runsURL+run.Name+"/cancel", "")).To(HaveField("Code", http.StatusConflict))
		Expect(postForm(runsURL+run.Name+"/answer", "pause=old")).To(HaveField("Code", http.StatusConflict))
		Expect(postForm(runsURL+run.Name+"/retry", "a=%zz")).To(HaveField("Code", http.StatusBadRequest))
		Expect(postForm(runsURL+run.Name+"/retry", "policy=Again")).To(HaveField("Code", http.StatusUnprocessableEntity))
	})
})
