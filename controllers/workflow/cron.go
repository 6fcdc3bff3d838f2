package workflow

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/trigger/launch"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/schedule"
)

// reconcileSchedule processes the latest due tick and advances status.NextTime, which is the only stored state: an
// earlier tick is never processed again, and a retried tick finds its Execution by name.
func (r *reconciler) reconcileSchedule(ctx context.Context, workflow *api.Workflow, trigger *plan.Trigger, status *api.TriggerStatus, now time.Time) error {
	if status.NextTime == nil || status.Schedule != trigger.Cron.Text {
		// A new, changed or resumed schedule starts now, unless the Workflow was created during an outage.
		since := now
		if workflow.Generation == 1 && workflow.Status.ObservedGeneration < 1 {
			since = workflow.CreationTimestamp.Time
		}
		status.Schedule, status.NextTime = trigger.Cron.Text, toOptionalTime(trigger.Cron.Next(since))
		log.FromContext(ctx).V(1).Info("Scheduled the first tick", "trigger", trigger.Name, "nextTime", status.NextTime)
		return nil
	}
	if status.NextTime.After(now) {
		return nil
	}
	latest, missedCount := schedule.FindLatestDueTick(trigger.Cron, status.NextTime.Time, now)
	tick, err := r.processTick(ctx, client.ObjectKeyFromObject(workflow), trigger, latest.UTC(), now)
	tick.Time = metav1.NewTime(latest)
	status.LastTick, status.Missed = &tick, status.Missed+missedCount
	if err != nil {
		tick.Outcome, tick.Message = api.TickFailed, fmt.Sprintf("The tick is retried until its startingDeadline: %.512s", err)
		status.NextTime = &tick.Time
		return fmt.Errorf("trigger %s: %w", trigger.Name, err)
	}
	log.FromContext(ctx).V(1).Info("Processed a tick", "trigger", trigger.Name, "time", latest, "outcome", tick.Outcome,
		"execution", tick.Execution, "message", tick.Message, "missedCount", missedCount)
	switch tick.Outcome {
	case api.TickSkipped:
		status.Skipped++
	case api.TickMissed:
		status.Missed++
	}
	status.NextTime = toOptionalTime(trigger.Cron.Next(latest))
	return nil
}

func toOptionalTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t}
}

// processTick creates the Execution of the tick at tickTime, or returns the reason for creating none.
func (r *reconciler) processTick(ctx context.Context, workflow client.ObjectKey, trigger *plan.Trigger, tickTime, now time.Time) (api.Tick, error) {
	exe, exists, err := r.resolveTickExecution(ctx, workflow, trigger.Name, tickTime)
	if err != nil {
		return api.Tick{}, err
	}
	started := api.Tick{Outcome: api.TickStarted, Execution: exe.Name}
	switch {
	case exists:
		return started, nil
	case now.Sub(tickTime) > trigger.Cron.StartingDeadline:
		return api.Tick{Outcome: api.TickMissed, Message: "No run could be started within the startingDeadline of " +
			string(api.FormatDuration(trigger.Cron.StartingDeadline))}, nil
	}
	inputs, rejection := evaluateTickInputs(trigger, exe, now)
	if rejection != nil {
		return *rejection, nil
	}
	if err := r.Admitter.WaitUntilReady(ctx); err != nil {
		return api.Tick{}, err
	}
	var blocker string
	r.Admitter.ReadLedger(func(ledger *admission.Ledger) {
		blocker = ledger.FindTickBlocker(workflow.Namespace, workflow.Name, tickTime)
	})
	if blocker != "" {
		return api.Tick{Outcome: api.TickSkipped, Execution: blocker, Message: fmt.Sprintf("The run %q was still active", blocker)}, nil
	}
	err = r.Launcher.CreateExecution(ctx, exe, inputs, expr.Value{})
	if apierrors.IsAlreadyExists(err) {
		// A delayed write took the name since it was read, for this trigger or for another.
		return r.processTick(ctx, workflow, trigger, tickTime, now)
	}
	return started, err
}

// resolveTickExecution returns the Execution of a tick, and whether it exists already. The first trigger to start a run
// for an instant names it WORKFLOW-INSTANT, and any other WORKFLOW-INSTANT-TRIGGER.
func (r *reconciler) resolveTickExecution(ctx context.Context, workflow client.ObjectKey, trigger string, tickTime time.Time) (*api.Execution, bool, error) {
	var available *api.Execution
	instant := tickTime.Format("20060102-150405")
	for _, suffix := range []string{instant, instant + "-" + trigger} {
		candidate := launch.NewExecution(workflow, api.TriggerCron, trigger, suffix)
		candidate.Spec.ScheduledTime = &metav1.Time{Time: tickTime}
		var existing api.Execution
		switch err := r.live.Get(ctx, client.ObjectKeyFromObject(candidate), &existing); {
		case apierrors.IsNotFound(err):
			available = cmp.Or(available, candidate)
		case err != nil:
			return nil, false, err
		case existing.Labels[api.LabelTrigger] == trigger:
			return candidate, true, nil
		}
	}
	if available == nil {
		return nil, false, fmt.Errorf("cannot create an Execution for the tick at %s: both candidate names are in use", instant)
	}
	return available, false, nil
}

// evaluateTickInputs evaluates the trigger's if and inputs for exe, which is not stored yet. A non-nil rejection means no run.
func evaluateTickInputs(trigger *plan.Trigger, exe *api.Execution, now time.Time) (inputs expr.Value, rejection *api.Tick) {
	env := expr.Env{Now: now, Vars: map[string]expr.Value{"execution": expr.NewTriggerExecutionVariable(exe)}}
	accepted, err := trigger.EvaluateCondition(env)
	if accepted {
		inputs, err = trigger.EvaluateInputs(env)
	}
	switch {
	case err != nil:
		return inputs, &api.Tick{Outcome: api.TickFailed, Message: fmt.Sprintf("%.512s", err)}
	case !accepted:
		return inputs, &api.Tick{Outcome: api.TickFiltered, Message: "The trigger's if was false"}
	}
	return inputs, nil
}
