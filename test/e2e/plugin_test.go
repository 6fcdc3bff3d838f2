package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/test/harness"
)

// pluginUser runs kubectl sluice commands in a tenant's namespace. A command line is split on spaces.
type pluginUser struct{ harness.Tenant }

func (u pluginUser) newCommand(line string, args ...any) *exec.Cmd {
	return u.NewPluginCommand(strings.Fields(fmt.Sprintf(line, args...))...)
}

// expectOutput runs a command that must succeed, and returns its standard output.
func (u pluginUser) expectOutput(line string, args ...any) string {
	GinkgoHelper()
	session := harness.StartCommand(u.newCommand(line, args...)).Wait()
	Expect(session).To(gexec.Exit(0))
	return string(session.Out.Contents())
}

func (u pluginUser) expectError(line string, args ...any) string {
	GinkgoHelper()
	return runExpectingError(u.newCommand(line, args...))
}

// runExpectingError runs cmd, asserts exit code 1 with a one-line error, and returns its stderr.
func runExpectingError(cmd *exec.Cmd) string {
	GinkgoHelper()
	session := harness.StartCommand(cmd).Wait()
	Expect(session).To(gexec.Exit(1))
	Expect(string(session.Err.Contents())).To(MatchRegexp(`^error: [^\n]+\n$`))
	return string(session.Err.Contents())
}

// startRunWithCommand runs a command that creates an Execution.
func (u pluginUser) startRunWithCommand(line string, args ...any) harness.Run {
	GinkgoHelper()
	return u.GetRun(strings.TrimSpace(strings.TrimPrefix(u.expectOutput(line+" -o name", args...), "execution.sluice.dev/")))
}

// grantRole binds role to user, and waits until user can list executions.
func (u pluginUser) grantRole(role, user string) {
	GinkgoHelper()
	Expect(cluster.RunKubectl("", "create", "rolebinding", user, "-n", u.Namespace, "--clusterrole", role, "--user", user)).Error().NotTo(HaveOccurred())
	Eventually(func() (string, error) {
		return cluster.RunKubectl("", "auth", "can-i", "list", "executions.sluice.dev", "-n", u.Namespace, "--as", user)
	}).Should(HavePrefix("yes"))
}

var _ = Describe("kubectl sluice", func() {
	var user pluginUser
	BeforeEach(func() { user = pluginUser{cluster.CreateTenant()} })

	It("runs a workflow with typed inputs, waits for it, and prints its output and history", func() {
		user.ApplyWorkflow("echo", `
inputs: [{name: version, required: true}, {name: count, type: Number}, {name: dry, type: Boolean}, {name: hosts, type: Array}]
steps:
  - {name: large, set: "${{ lists.range(5000) }}"}
  - {name: deploy, sideEffects: true, print: deployed}
output: ${{ inputs }}`)
		Expect(user.expectError("run echo -i versionn=1")).To(SatisfyAll(ContainSubstring(`"version" is required`), ContainSubstring(`did you mean "version"`)))
		Expect(user.expectError("run echo -i version=1 -i count=1,5")).To(ContainSubstring(`input "count" must be a number`))
		Expect(user.expectError("run echo -i version=1 -i count=12345678901234567890123")).To(ContainSubstring("more digits than can be stored"))
		Expect(user.ListExecutions()).To(BeEmpty())

		progress := user.expectOutput(`run echo --wait -i version=1.10 -i count=3 -i dry=yes -i hosts=["a","b=c"]`)
		Expect(progress).To(MatchRegexp(`(?s)step deploy +Succeeded.*echo-\w+ +Succeeded`))
		Expect(progress).NotTo(ContainSubstring("\x1b"))
		first := user.ListExecutions()[0]
		Expect(first.Spec.Trigger).To(Equal(api.TriggerManual))
		Expect(first.GenerateName).To(Equal("echo-"))
		Expect(user.expectOutput("output %s", first.Name)).To(MatchJSON(`{"version": "1.10", "count": 3, "dry": true, "hosts": ["a", "b=c"]}`))
		Expect(user.expectOutput("output %s deploy", first.Name)).To(Equal("deployed\n"))

		Expect(first.Status.Steps[0].OutputRecord).NotTo(BeEmpty())
		var numbers []int
		Expect(json.Unmarshal([]byte(user.expectOutput("output %s large", first.Name)), &numbers)).To(Succeed())
		Expect(numbers).To(HaveLen(5000))

		preview := user.startRunWithCommand("run echo --preview --wait -i version=2")
		Expect(preview.PollStepState("deploy")()).To(Equal("Skipped/Preview"))

		Expect(user.expectOutput("history")).To(MatchRegexp(`^NAME .*\n%s +echo +Preview +Succeeded \(Preview\) .*\n%s +echo +Manual .*\n$`, preview.Name, first.Name))
		Expect(user.expectOutput("history echo --limit 1 -o name")).To(Equal("execution.sluice.dev/" + preview.Name + "\n"))
		Expect(user.expectOutput("history --phase failed")).To(BeEmpty())
		Expect(user.expectOutput("history -o json")).To(ContainSubstring(`"kind": "Execution"`))
		Expect(user.expectOutput("get %s -o yaml", first.Name)).To(ContainSubstring("\n  phase: Succeeded\n"))
		Expect(cluster.RunKubectl("", "sluice", "__complete", "get", "-n", user.Namespace, first.Name[:9])).To(HavePrefix(first.Name + "\n"))
		Expect(cluster.RunKubectl("", "sluice", "__complete", "run", "echo", "-n", user.Namespace, "-i", "v")).To(HavePrefix("version=\n"))
	})

	It("follows a log, reports why a run failed, falls back to the recorded tail, and retries", func() {
		journal := cluster.NewJournal()
		user.ApplyWorkflow("flaky", fmt.Sprintf(`
steps:
  - {name: prepare, print: ready}
  - {name: work, timeout: 5m, bash: %s}`, journal.BuildScript("echo first line", `printf %9000s x > "$OUTPUT"`, "hold || code=$?", "echo last line", "exit ${code:-0}")))
		waiting := harness.StartCommand(user.newCommand("run flaky --wait"))
		Eventually(user.ListExecutions).Should(HaveLen(1))
		run := user.GetRun(user.ListExecutions()[0].Name)
		following := harness.StartCommand(user.newCommand("logs %s -f", run.Name))
		Eventually(following).Should(gbytes.Say(`\[work\] first line\n`))
		user.grantRole("sluice-viewer", "victor")
		Expect(user.expectOutput("logs %s --as victor", run.Name)).NotTo(ContainSubstring("first line"), "a forbidden log read is not an error")
		withoutPods := harness.StartCommand(user.newCommand("logs %s work -f --as victor", run.Name))
		Eventually(withoutPods.Err).Should(gbytes.Say("only the log tail will be shown.*the role view"))
		Expect(user.expectError("run flaky")).To(ContainSubstring("Rejected/AlreadyActive"))
		Expect(user.expectError("retry %s", run.Name)).To(ContainSubstring("has not finished"))

		journal.ReleaseWithExitCode(run, 3)
		Eventually(waiting).Should(gexec.Exit(1))
		Eventually(following).Should(gexec.Exit(0))
		Eventually(withoutPods).Should(gbytes.Say("first line\nlast line\n"))
		Expect(string(following.Out.Contents())).To(Equal("[work] first line\n[work] last line\n"), "the step output encoded in the log is omitted")
		Expect(user.expectOutput("get %s", run.Name)).To(MatchRegexp(`(?s)work +Failed +\S+ +1 +exit code 3.*│ last line.*kubectl sluice retry %s -n %s`, run.Name, user.Namespace))

		Expect(cluster.RunKubectl("", "delete", "pods", "--all", "-n", user.Namespace)).Error().NotTo(HaveOccurred())
		recorded := harness.StartCommand(user.newCommand("logs %s work", run.Name)).Wait()
		Expect(string(recorded.Out.Contents())).To(Equal("first line\nlast line\n"))
		Expect(recorded.Err).To(gbytes.Say("its pod was deleted"))

		retry := user.startRunWithCommand("retry %s", run.Name)
		journal.ReleaseRuns(retry)
		Expect(retry.WaitUntilFinished("Succeeded").Spec.RetryOf).To(Equal(run.Name))
		Expect(retry.PollStepState("prepare")()).To(Equal("Succeeded/Reused"))
	})

	It("stops following a run that is deleted before its watch begins, and ignores a later run of the same name", func(ctx SpecContext) {
		user.ApplyWorkflow("nap", `steps: [{name: nap, wait: {duration: 1d}}]`)
		reader, err := uiclient.NewCluster(cluster.Config, user.Namespace)
		Expect(err).NotTo(HaveOccurred())
		for _, replaced := range []bool{false, true} {
			name := user.StartRun("nap").Name
			err := reader.WatchRun(ctx, client.ObjectKey{Namespace: user.Namespace, Name: name}, func(run *uiclient.Run) (bool, error) {
				if err := cluster.Client.Delete(ctx, run.Execution); err != nil || !replaced {
					return false, err
				}
				return false, cluster.Client.Create(ctx, &api.Execution{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: name}, Spec: run.Spec})
			})
			Expect(err).To(MatchError(name + " was deleted"))
		}
	}, SpecTimeout(harness.DefaultTimeout))

	It("collapses a long loop, and can still address each iteration", func() {
		user.ApplyWorkflow("many", `steps: [{name: each, loop: {forEach: "${{ lists.range(600) }}", maxFailures: 1, steps: [{name: divide, set: "${{ 600 / (item - 500) }}"}]}}]`)
		run := user.startRunWithCommand("run many --wait")
		Expect(run.GetStep("each").Loop.FinishedRecord).NotTo(BeEmpty())
		collapsed := user.expectOutput("get %s", run.Name)
		Expect(collapsed).To(MatchRegexp(`each\[500\].divide \(500\) +Failed`))
		Expect(strings.Count(collapsed, "\n")).To(BeNumerically("<", 25))
		Expect(strings.Count(user.expectOutput("get %s --all", run.Name), "].divide")).To(Equal(600))
		Expect(user.expectOutput("output %s each[0].divide", run.Name)).To(HavePrefix("-1"))
		Expect(user.expectError("output %s divide", run.Name)).To(ContainSubstring("specify one, such as each[0].divide"))
	})

	It("responds as the current user, prompts for a form, and cancels", func() {
		user.ApplyWorkflow("release", `
steps:
  - {name: approve, responders: {groups: [leads]}, ask: {question: "Ship it?", answers: [approve, "not now"], continueOn: [approve]}}
  - {name: details, form: {fields: [{name: ticket, required: true}, {name: replicas, type: Number, default: 3}, {name: canary, type: Boolean}]}}
  - {name: more, form: {fields: [{name: replicas, type: Number}]}}
  - {name: rest, wait: {duration: 1d}}`)
		user.grantRole("sluice-responder", "alice")
		run := user.startRunWithCommand("run release")
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		Expect(user.expectOutput("get %s", run.Name)).To(ContainSubstring("kubectl sluice respond %s approve 'not now'", run.Name))

		Expect(user.expectError("respond %s approve --as alice", run.Name)).To(ContainSubstring("NotAResponder"))
		const leadFlags = "--as alice --as-group leads --as-group system:authenticated"
		Expect(user.expectError("respond %s maybe %s", run.Name, leadFlags)).To(ContainSubstring("not among the answers"))
		Expect(user.expectOutput("respond %s approve %s", run.Name, leadFlags)).To(HavePrefix("Accepted: alice answered step approve"))

		Eventually(run.PollStepState("details")).Should(Equal("Pending/AwaitingResponse"))
		prompted := user.newCommand("respond %s --as alice", run.Name)
		prompted.Stdin = strings.NewReader("OPS-é\r\n\r\nyes\r\n")
		Expect(harness.StartCommand(prompted).Wait()).To(gexec.Exit(0))
		Expect(user.expectOutput("output %s details", run.Name)).To(MatchJSON(`{"by": "alice", "timedOut": false, "values": {"ticket": "OPS-é", "replicas": 3, "canary": true}}`))

		Eventually(run.PollStepState("more")).Should(Equal("Pending/AwaitingResponse"))
		Expect(user.expectOutput("respond %s more -f replicas=5 -o yaml", run.Name)).To(SatisfyAll(ContainSubstring("phase: Accepted"), ContainSubstring("replicas: 5")))
		Expect(user.expectError("respond %s approve", run.Name)).To(ContainSubstring("has no open question"))

		Expect(user.expectOutput("cancel %s --wait", run.Name)).To(ContainSubstring("has finished as Cancelled"))
		Expect(user.expectError("cancel %s", run.Name)).To(ContainSubstring("nothing to cancel"))
	})

	It("lists the queue in admission order, also for a viewer of one namespace", func() {
		user.ApplyQuota("maxConcurrent: 0")
		user.ApplyWorkflow("plain", `steps: [{name: a, print: a}]`)
		user.ApplyWorkflow("serial", `{concurrency: {mode: Serial}, steps: [{name: a, print: a}]}`)
		user.grantRole("sluice-viewer", "victor")
		low, head, serialQueued, high := user.StartRun("plain"), user.StartRun("serial"), user.StartRun("serial", "priority: 9"), user.StartRun("plain", "priority: 5")
		order := []harness.Run{high, low, head, serialQueued}
		for _, run := range order {
			Eventually(run.GetState).Should(HavePrefix("Pending/"))
		}
		Expect(user.expectOutput("queue")).To(MatchRegexp(`(?s)ExecutionQuota "default" +%s +0/0 .*1 +%s .*NamespaceQuota.*2 +%s .*3 +%s .*4 +%s .*SerialTurn`,
			user.Namespace, high.Name, low.Name, head.Name, serialQueued.Name))
		Expect(user.expectOutput("queue -A --limit 0")).To(MatchRegexp(`\n%s +\d+ +%s `, user.Namespace, high.Name))
		Expect(user.expectOutput("history serial -A --phase Pending --limit 0")).To(MatchRegexp(`\n%s +%s `, user.Namespace, serialQueued.Name))
		Expect(user.expectOutput("get %s", low.Name)).To(ContainSubstring("kubectl sluice queue"))

		var queue uiclient.Queue
		Expect(json.Unmarshal([]byte(user.expectOutput("queue -o json --as victor")), &queue)).To(Succeed())
		Expect(queue.Runs).To(HaveExactElements(HaveField("Name", high.Name), HaveField("Name", low.Name), HaveField("Name", head.Name), HaveField("Name", serialQueued.Name)))
		Expect(queue.Quotas).To(ConsistOf(HaveField("Queued", BeEquivalentTo(4))))
		Expect(queue.Warnings).To(ConsistOf(ContainSubstring("other namespaces"), ContainSubstring("ClusterExecutionQuotas")))

		user.ApplyQuota("maxConcurrent: 1")
		harness.WaitUntilAllFinished("Succeeded", order...)
		for i, run := range order[1:] {
			Expect(run.GetExecution().Status.StartTime.Time).To(BeTemporally(">", order[i].GetExecution().Status.StartTime.Time))
		}
	})
})
