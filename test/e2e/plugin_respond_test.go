package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/records"
	uiclient "sluice.dev/sluice/internal/ui/client"
	"sluice.dev/sluice/test/harness"
)

var _ = Describe("kubectl sluice, for a paused run,", func() {
	var user pluginUser
	BeforeEach(func() { user = pluginUser{cluster.CreateTenant()} })
	startPausedRun := func(workflow string, spec ...string) harness.Run {
		GinkgoHelper()
		run := user.StartRun(workflow, spec...)
		Eventually(run.GetState).Should(Equal("Waiting/AwaitingResponse"))
		return run
	}

	It("lists the values that continue an approval, and declines only when asked explicitly", func() {
		user.ApplyWorkflow("gate", `steps: [{name: confirm, ask: {question: "Drop it?", continueOn: [proceed]}}]`)
		run := startPausedRun("gate")
		Expect(user.expectOutput("get %s", run.Name)).To(SatisfyAll(ContainSubstring("confirm proceed"), ContainSubstring("confirm decline")))
		Expect(user.expectError("respond %s yes", run.Name)).To(ContainSubstring(`"yes" would cancel the run, so it was not sent`))
		Expect(user.expectError("respond %s proceed --decline", run.Name)).To(ContainSubstring("continues the run"))
		interactive := user.newCommand("respond %s", run.Name)
		interactive.Stdin = strings.NewReader("Proceed \n")
		session := harness.StartCommand(interactive).Wait()
		Expect(session).To(gexec.Exit(0))
		Expect(session.Err).To(gbytes.Say(`Answer \(proceed, decline\)`))
		run.WaitUntilFinished("Succeeded")

		for _, arguments := range []string{"decline", "no", "--decline", "too-risky --decline"} {
			declined := startPausedRun("gate")
			user.expectOutput("respond %s %s", declined.Name, arguments)
			declined.WaitUntilFinished("Cancelled/Declined")
		}
	})

	It("preserves leading and trailing whitespace in a prompted String", func() {
		user.ApplyWorkflow("details", `steps: [{name: details, form: {fields: [{name: prefix}, {name: count, type: Number, default: 1}]}}]`)
		run := startPausedRun("details")
		interactive := user.newCommand("respond %s", run.Name)
		interactive.Stdin = strings.NewReader(" # \r\n \r\n")
		Expect(harness.StartCommand(interactive).Wait()).To(gexec.Exit(0))
		Expect(user.expectOutput("output %s details -o json", run.Name)).To(SatisfyAll(ContainSubstring(`"prefix": " # "`), ContainSubstring(`"count": 1`)))
	})

	It("uses the evaluated responders, and rejects other users before it prompts", func() {
		user.ApplyWorkflow("gate", `
inputs: [{name: team}]
steps: [{name: confirm, responders: {groups: ["${{ inputs.team }}"]}, ask: {question: "Who?"}}]`)
		user.grantRole("sluice-responder", "alice")
		run := startPausedRun("gate", "inputs: {team: leads}")
		Expect(user.expectOutput("get %s", run.Name)).To(ContainSubstring("Who may answer: the group leads"))
		Expect(user.expectError("respond %s --as alice", run.Name)).To(ContainSubstring("Who may answer: the group leads"))
		user.expectOutput("respond %s me --as alice --as-group leads --as-group system:authenticated", run.Name)
		run.WaitUntilFinished("Succeeded")
	})

	It("reads the Execution again if the Record of its steps was superseded", func(ctx SpecContext) {
		var spec strings.Builder
		spec.WriteString("steps:\n")
		for index := range 64 {
			fmt.Fprintf(&spec, "  - {name: fill-%d, print: %s}\n", index, strings.Repeat("x", 4000))
		}
		spec.WriteString("  - {name: first, ask: {question: one}}\n  - {name: second, ask: {question: two}}\n  - {name: third, ask: {question: three}}")
		user.ApplyWorkflow("large", spec.String())
		run := startPausedRun("large")
		// answerAndSupersede returns once the operator has deleted the Record that stale names.
		answerAndSupersede := func(stale *api.Execution) {
			Expect(stale.Status.StepsRecord).NotTo(BeEmpty())
			user.expectOutput("respond %s go", run.Name)
			Eventually(func() error {
				return cluster.Client.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: stale.Status.StepsRecord}, &api.Record{})
			}).Should(MatchError(ContainSubstring("not found")))
		}
		stale := run.GetExecution()
		answerAndSupersede(stale)
		latest, steps, err := records.NewStore(cluster.Client).ReadSteps(ctx, stale)
		Expect(err).NotTo(HaveOccurred())
		Expect(latest.Status.StepsRecord).NotTo(Equal(stale.Status.StepsRecord))
		Expect(steps[64].Phase).To(Equal(api.StepSucceeded))

		By("following it with a watch that lags behind two status writes")
		Eventually(run.PollStepState("second")).Should(Equal("Pending/AwaitingResponse"))
		reader, err := uiclient.NewCluster(cluster.Config, user.Namespace)
		Expect(err).NotTo(HaveOccurred())
		visitCount := 0
		Expect(reader.WatchRun(ctx, run.NamespacedName, func(current *uiclient.Run) (bool, error) {
			// The second visit is the first event of the watch.
			if visitCount++; visitCount == 2 {
				answerAndSupersede(run.GetExecution())
				Eventually(run.PollStepState("third")).Should(Equal("Pending/AwaitingResponse"))
				answerAndSupersede(run.GetExecution())
			}
			return current.Status.IsFinished(), nil
		})).To(Succeed())
	}, SpecTimeout(harness.DefaultTimeout))
})
