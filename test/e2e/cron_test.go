package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

const everySecondTrigger = `triggers: [{name: tick, cron: {schedule: "@every 1s"}}], `

// buildDailyTrigger returns the YAML of a cron trigger that fires once a day, at the hour and minute of at.
func buildDailyTrigger(at time.Time) string {
	return fmt.Sprintf(`triggers: [{name: tick, cron: {schedule: "%d %d * * *"}}], `, at.UTC().Minute(), at.UTC().Hour())
}

func (t workflowFixture) getTriggerStatus() (status api.TriggerStatus) {
	if triggers := t.getWorkflow().Status.Triggers; len(triggers) > 0 {
		return triggers[0]
	}
	return status
}

// rewindSchedule sets each trigger's nextTime to tick, to simulate an outage that began just before it.
func (t workflowFixture) rewindSchedule(tick time.Time) {
	GinkgoHelper()
	Eventually(t.getTriggerStatus).Should(HaveField("NextTime", Not(BeNil())))
	Eventually(func() error {
		workflow := t.getWorkflow()
		workflow.Status.NextRunTime = &metav1.Time{Time: tick}
		for i := range workflow.Status.Triggers {
			workflow.Status.Triggers[i].NextTime = workflow.Status.NextRunTime
		}
		return cluster.Client.Status().Update(context.Background(), workflow)
	}).Should(Succeed())
	Eventually(t.getTriggerStatus).Should(HaveField("NextTime.Time", BeTemporally(">", time.Now())))
}

func haveTick(outcome api.TickOutcome, matchers ...OmegaMatcher) OmegaMatcher {
	return HaveField("LastTick", And(append([]OmegaMatcher{Not(BeNil()), HaveField("Outcome", outcome)}, matchers...)...))
}

func beScheduled(comparison string, at time.Time) OmegaMatcher {
	return HaveField("Spec.ScheduledTime.Time", BeTemporally(comparison, at))
}

var _ = Describe("A schedule", func() {
	var t workflowFixture
	BeforeEach(func() { t = workflowFixture{cluster.CreateTenant()} })

	It("passes scheduledTime to its runs, and reports the next run, the last run and the last success", func() {
		tick := time.Now().UTC().Add(-10 * time.Minute).Truncate(time.Minute)
		t.applyFlow(fmt.Sprintf(`inputs: [{name: day}], output: ["${{ inputs.day }}", "${{ execution.scheduledTime }}"], %s,
  triggers: [{name: tick, cron: {schedules: ["%d %d * * *"], timeZone: Asia/Tokyo}, inputs: {day: "for ${{ execution.scheduledTime }}"}}]`,
			succeedingSteps, tick.Minute(), (tick.Hour()+9)%24))
		Eventually(t.getTriggerStatus).Should(HaveField("NextTime", Not(BeNil())))
		Expect(t.ListExecutions()).To(BeEmpty(), "a new Workflow fires no past tick")

		t.rewindSchedule(tick)
		Expect(t.waitForSingleOutput()).To(MatchJSON(fmt.Sprintf(`["for %s", "%[1]s"]`, tick.Format(time.RFC3339))))
		run := t.ListExecutions()[0]
		Expect(run.Name).To(Equal("flow-" + tick.Format("20060102-150405")))
		Expect(run.Labels).To(Equal(map[string]string{api.LabelTrigger: "tick"}))
		Expect(run.Annotations).To(BeEmpty())
		Eventually(func() (string, error) { return cluster.RunKubectl("", "get", "workflows", "--namespace", t.Namespace) }).Should(MatchRegexp(
			`NEXT RUN +LAST RUN +RESULT +LAST SUCCESS.*\nflow +True +%s +\w+ +Succeeded +\d\w+ +\d\w+`, tick.Add(api.Day).Format(time.RFC3339)))
		Eventually(cluster.GetManager().WaitForMetrics).Should(ContainSubstring(`sluice_workflow_last_success_timestamp_seconds{namespace=%q,workflow="flow"}`, t.Namespace))

		By("keeping the last success when a later run fails")
		later := t.StartRun("flow", "inputs: {undeclared: 1}")
		Eventually(t.getWorkflow).Should(HaveField("Status.LastRun", And(HaveField("Execution", later.Name), HaveField("Phase", api.Failed))))
		Expect(t.getWorkflow().Status.LastSuccess.Execution).To(Equal(run.Name))
	})

	DescribeTable("permanently skips ticks while a run is", func(phase api.Phase, steps, limits string, endRun func(harness.Run)) {
		t.ApplyQuota(limits)
		t.applyFlow(steps)
		blocker := t.StartRun("flow")
		Eventually(t.countPhases).Should(HaveKey(phase))
		t.applyFlow(everySecondTrigger + steps)
		Eventually(t.getTriggerStatus).Should(And(HaveField("Skipped", BeNumerically(">=", 2)), haveTick(api.TickSkipped, HaveField("Execution", blocker.Name))))
		Eventually(t.listEvents).Should(ContainElement(And(HavePrefix("TickSkipped"), ContainSubstring(blocker.Name))))
		Eventually(cluster.GetManager().WaitForMetrics).Should(MatchRegexp(`sluice_cron_ticks_total{namespace=%q,outcome="Skipped",workflow="flow"} [1-9]`, t.Namespace))
		Expect(t.ListExecutions()).To(HaveLen(1))

		lastSkipped := t.getTriggerStatus().LastTick.Time.Time
		endRun(blocker)
		var started []api.Execution
		Eventually(t.ListExecutions).Should(ContainElement(HaveField("Spec.Trigger", api.TriggerCron), &started))
		Expect(started).To(HaveEach(beScheduled(">", lastSkipped)))
	},
		Entry("queued, until it is deleted", api.Pending, succeedingSteps, "maxConcurrent: 0", harness.Run.DeleteExecution),
		Entry("running, until it ends", api.Running, longRunningSteps, "maxConcurrent: 5", harness.Run.CancelExecution),
		Entry("paused, until it ends", api.Waiting, pausingSteps, "maxConcurrent: 5", harness.Run.CancelExecution),
	)

	DescribeTable("after a week's outage", func(lateBy time.Duration, outcome api.TickOutcome, runs int) {
		tick := time.Now().Add(-lateBy).Truncate(time.Minute)
		t.applyFlow(buildDailyTrigger(tick) + succeedingSteps)
		t.rewindSchedule(tick.Add(-7 * api.Day))
		Expect(t.getTriggerStatus()).To(And(haveTick(outcome, HaveField("Time.Time", BeTemporally("==", tick))), HaveField("Missed", BeEquivalentTo(8-runs))))
		Expect(t.ListExecutions()).To(HaveLen(runs))
		Eventually(t.listEvents).Should(ContainElement(HavePrefix(`TickMissed: Trigger "tick" missed %d of`, 8-runs)))
	},
		Entry("starts one late run", 10*time.Minute, api.TickStarted, 1),
		Entry("starts no run after startingDeadline", 2*time.Hour, api.TickMissed, 0),
	)

	It("starts no second run if the leader crashed between starting a run and recording its tick", func() {
		tick := time.Now().Add(-10 * time.Minute).Truncate(time.Minute)
		t.applyFlow(buildDailyTrigger(tick) + pausingSteps)
		t.rewindSchedule(tick)
		Eventually(t.countPhases).Should(HaveKey(api.Waiting))
		t.rewindSchedule(tick)
		Expect(t.getTriggerStatus()).To(And(haveTick(api.TickStarted), HaveField("Skipped", BeZero())))
		Expect(t.ListExecutions()).To(HaveLen(1))
	})

	It("starts one run for each trigger that ticks at the same instant", func() {
		tick := time.Now().UTC().Add(-10 * time.Minute).Truncate(time.Minute)
		var triggers string
		for _, region := range []string{"eu", "us", "asia"} {
			triggers += fmt.Sprintf(`{name: %s, cron: {schedule: "%d %d * * *"}, inputs: {region: %[1]s}},`, region, tick.Minute(), tick.Hour())
		}
		t.applyFlow(`inputs: [{name: region}], triggers: [` + triggers + `], ` + pausingSteps)
		name := "flow-" + tick.Format("20060102-150405")
		// The second iteration simulates a leader that crashed before it recorded the ticks.
		for range 2 {
			t.rewindSchedule(tick)
			Expect(t.getWorkflow().Status.Triggers).To(HaveExactElements(
				haveTick(api.TickStarted, HaveField("Execution", name)),
				haveTick(api.TickStarted, HaveField("Execution", name+"-us")),
				haveTick(api.TickStarted, HaveField("Execution", name+"-asia")),
			))
			Eventually(t.countPhases).Should(Equal(map[api.Phase]int{api.Waiting: 3}))
		}
		Expect(t.GetRun(name + "-us").GetExecution().Spec.Inputs["region"].Raw).To(MatchJSON(`"us"`))
	})

	It("is not Ready if it reads an execution field unavailable to triggers, and can read the others", func() {
		applyWithInput := func(expression string) {
			t.applyFlow(`inputs: [{name: x}], triggers: [{name: tick, cron: {schedule: "@every 1s"}, inputs: {x: "` + expression + `"}}], ` + pausingSteps)
		}
		applyWithInput("${{ execution.uid }}")
		Eventually(t.getWorkflow).Should(And(HaveField("Status.NextRunTime", BeNil()), HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", api.ConditionStalled), HaveField("Message", ContainSubstring("execution.uid is not available in a trigger")))))))
		applyWithInput("${{ execution.name }} ${{ execution.namespace }} ${{ execution.workflow }} ${{ execution.trigger }} " +
			"${{ execution.preview }} ${{ execution.scheduledTime }}")
		Eventually(t.countPhases).Should(HaveKey(api.Waiting))
	})

	It("shows a run that was deleted as cancelled", func() {
		t.applyFlow(pausingSteps)
		run := t.StartRun("flow")
		Eventually(t.getWorkflow).Should(HaveField("Status.LastRun", HaveValue(HaveField("Phase", api.Waiting))))
		run.DeleteExecution()
		Eventually(t.getWorkflow).Should(HaveField("Status.LastRun.Phase", api.Cancelled))
	})

	It("in the cron sample reports on the previous day", func() {
		t.applySample("cron", "daily-report", "timeZone:", "startingDeadline: 2d, timeZone:")
		t.rewindSchedule(time.Now().Add(-3 * api.Day))
		run := t.GetRun(t.getTriggerStatus().LastTick.Execution).WaitUntilFinished("Succeeded")
		Expect(string(run.Status.Steps[0].Output.Raw)).To(Equal(run.Spec.ScheduledTime.UTC().Add(-api.Day).Format(`"The report for 2006-01-02"`)))
	})

	It("does not fire ticks that were due while it was suspended", func() {
		t.applyFlow(everySecondTrigger + succeedingSteps + ", suspend: true")
		Eventually(t.getWorkflow).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(1)))
		Consistently(t.ListExecutions, 2*time.Second).Should(BeEmpty())
		Expect(t.getWorkflow().Status.NextRunTime).To(BeNil())
		resumed := time.Now()
		t.applyFlow(everySecondTrigger + succeedingSteps)
		Eventually(t.ListExecutions).ShouldNot(BeEmpty())
		Expect(t.ListExecutions()).To(HaveEach(beScheduled(">", resumed)))
	})

	It("reports a filtered tick, a failed tick and an invalid time zone", func() {
		applyWithTrigger := func(fields string) {
			t.applyFlow(`inputs: [{name: x}], triggers: [{name: tick, ` + fields + `}], ` + succeedingSteps)
		}
		applyWithTrigger(`cron: {schedule: "@every 1s"}, if: "execution.scheduledTime.startsWith('1999')"`)
		Eventually(t.getTriggerStatus).Should(haveTick(api.TickFiltered))
		applyWithTrigger(`cron: {schedule: "@every 1s"}, inputs: {x: "${{ int(execution.name) }}"}`)
		Eventually(t.getTriggerStatus).Should(haveTick(api.TickFailed, HaveField("Message", HavePrefix("inputs:"))))
		Eventually(t.listEvents).Should(ContainElement(HavePrefix("TickFailed")))
		applyWithTrigger(`cron: {schedule: "@daily", timeZone: Paris}`)
		Eventually(t.getWorkflow).Should(And(HaveField("Status.NextRunTime", BeNil()), HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", api.ConditionStalled), HaveField("Message", ContainSubstring(`trigger "tick": "Paris" is not a time zone`)))))))
		Expect(t.ListExecutions()).To(BeEmpty())
	})

	It("fires once when the leader changes at the tick", Serial, func() {
		if cluster.Node != harness.ProcessNode {
			Skip("only the process node runs the manager as single processes")
		}
		standby := cluster.GetProcess("manager-2")
		DeferCleanup(cluster.GetManager().StartProcess)
		DeferCleanup(standby.StopProcess)
		standby.StartProcess()
		// @every intervals count from the Unix epoch, so an interval of tick.Unix() seconds first fires at tick.
		var tick time.Time
		for leadTime, scheduled := 3*time.Second, false; !scheduled; leadTime *= 2 {
			tick = time.Now().Add(leadTime).Truncate(time.Second)
			t.applyFlow(fmt.Sprintf(`triggers: [{name: tick, cron: {schedule: "@every %ds"}}], `, tick.Unix()) + succeedingSteps)
			Eventually(t.getTriggerStatus).Should(HaveField("Schedule", ContainSubstring("%ds", tick.Unix())))
			status := t.getTriggerStatus()
			scheduled = status.LastTick != nil || status.NextTime.Time.Equal(tick)
		}
		time.Sleep(time.Until(tick))
		cluster.GetManager().KillProcess()

		Eventually(t.getTriggerStatus).Should(And(haveTick(api.TickStarted), HaveField("Skipped", BeZero()), HaveField("Missed", BeZero())))
		Eventually(t.countPhases).Should(Equal(map[api.Phase]int{api.Succeeded: 1}))
		Expect(t.ListExecutions()).To(ConsistOf(beScheduled("==", tick)))
	})
})

var _ = It("Status writes of a frequently started Workflow are limited to one per 3s", func(ctx SpecContext) {
	t := workflowFixture{cluster.CreateTenant()}
	t.applyFlow(succeedingSteps)
	Eventually(t.getWorkflow).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(1)))
	writes, err := cluster.Client.Watch(ctx, &api.WorkflowList{}, client.InNamespace(t.Namespace))
	Expect(err).NotTo(HaveOccurred())
	defer writes.Stop()
	startTime := time.Now()
	var newest harness.Run
	for range 30 {
		newest = t.StartRun("flow")
	}
	count := -1 // A watch begins with an event for the current state.
	Eventually(writes.ResultChan()).Should(Receive(Satisfy(func(event watch.Event) bool {
		count++
		last := event.Object.(*api.Workflow).Status.LastRun
		return last != nil && last.Execution == newest.Name && last.Phase == api.Succeeded
	})))
	Expect(count).To(BeNumerically("<=", time.Since(startTime).Seconds()/3))
})
