package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/trigger/provider"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/schedule"
)

const (
	defaultStartingDeadline = time.Hour
	minStartingDeadline     = 10 * time.Second
	maxStartingDeadline     = 30 * api.Day
)

// Trigger is a compiled entry of spec.triggers. Exactly one of Cron and Webhook is set.
type Trigger struct {
	Name    string
	Cron    *Cron
	Webhook *Webhook

	condition *Expression
	inputs    *Expression
	declared  Parameters
}

// Cron is a trigger's schedule.
type Cron struct {
	schedule.Schedule
	// Text is the schedule and its zone, as status shows them.
	Text             string
	StartingDeadline time.Duration
}

// Webhook is the compiled configuration of a webhook trigger.
type Webhook struct {
	api.Webhook
	// ID is the deliveryID expression. It is nil if the provider's delivery ID is used.
	ID *Expression
}

// EvaluateCondition evaluates the trigger's if for a tick or a delivery. It is true if there is no if.
func (t *Trigger) EvaluateCondition(env expr.Env) (bool, error) {
	if t.condition == nil {
		return true, nil
	}
	accepted, err := t.condition.EvalBool(env)
	if err != nil {
		return false, fmt.Errorf("if: %w", err)
	}
	return accepted, nil
}

// EvaluateInputs evaluates the trigger's inputs and validates them against spec.inputs. It does not apply defaults.
func (t *Trigger) EvaluateInputs(env expr.Env) (expr.Value, error) {
	given, err := t.inputs.EvalValue(env)
	if err == nil {
		_, err = t.declared.ResolveValues(given)
	}
	if err != nil {
		return expr.Value{}, fmt.Errorf("inputs: %w", err)
	}
	return given, nil
}

func (s fieldContext) compileTriggers(specs []api.Trigger, declared Parameters) []*Trigger {
	checkUniqueNames(s, specs, func(t api.Trigger) string { return t.Name })
	triggers := make([]*Trigger, len(specs))
	for i := range specs {
		problemCount, newRunProblemCount := len(s.problems), len(s.newRunProblems)
		triggers[i] = s.enterItem(i).compileTrigger(&specs[i], declared)
		for _, added := range []Problems{s.problems[problemCount:], s.newRunProblems[newRunProblemCount:]} {
			for j := range added {
				added[j].Message = fmt.Sprintf("trigger %q: %s", specs[i].Name, added[j].Message)
			}
		}
	}
	return triggers
}

func (s fieldContext) compileTrigger(spec *api.Trigger, declared Parameters) *Trigger {
	t := &Trigger{Name: spec.Name, declared: declared}
	switch {
	case (spec.Cron == nil) == (spec.Webhook == nil):
		s.reportProblem("set exactly one of cron and webhook")
		return t
	case spec.Cron != nil:
		s.scope = expr.Scope{Variables: []string{"execution"}}
		t.Cron = s.enterField("cron").compileCron(spec.Cron)
	default:
		s.scope = expr.Scope{Variables: []string{"event"}}
		t.Webhook = s.enterField("webhook").compileWebhook(spec.Webhook)
	}
	t.condition = s.enterField("if").withTriggerFieldCheck().compileCondition(spec.If)
	if t.inputs = s.enterField("inputs").withTriggerFieldCheck().compileObject(spec.Inputs); t.inputs != nil {
		s.enterField("inputs").checkTriggerInputs(spec.Inputs, declared)
	}
	return t
}

// withTriggerFieldCheck makes the expressions of s report each field that has no value when a trigger fires.
func (s fieldContext) withTriggerFieldCheck() fieldContext {
	s.scope.VisitField = func(object, name string) {
		switch {
		case object == "execution" && expr.IsRunOnlyField(name):
			s.rejectNewRuns("execution.%s is not available in a trigger, which fires before the Execution exists: "+
				"use execution.name or execution.scheduledTime, or read it in a step", name)
		case object == "event.headers" && provider.IsCredentialName(name):
			s.rejectNewRuns("the header %.64q is named like a credential, so it is removed from event.headers: use another header", name)
		}
	}
	return s
}

func (s fieldContext) compileCron(spec *api.Cron) *Cron {
	zone, err := schedule.LoadZone(spec.TimeZone)
	if err != nil {
		s.enterField("timeZone").reportProblem("%v", err)
	}
	var union schedule.Union
	addSchedule := func(field fieldContext, text string) {
		parsed, err := schedule.ParseSchedule(text, zone)
		if err != nil {
			field.reportProblem("%v", err)
		}
		union = append(union, parsed)
	}
	for i, text := range spec.Schedules {
		addSchedule(s.enterField("schedules").enterItem(i), text)
	}
	if len(union) == 0 {
		addSchedule(s.enterField("schedule"), spec.Schedule)
	}
	return &Cron{
		Schedule:         union,
		Text:             fmt.Sprintf("%s (%s)", cmp.Or(strings.Join(spec.Schedules, "; "), spec.Schedule), zone),
		StartingDeadline: s.enterField("startingDeadline").parseDuration(spec.StartingDeadline, defaultStartingDeadline, minStartingDeadline, maxStartingDeadline),
	}
}

func (s fieldContext) compileWebhook(spec *api.Webhook) *Webhook {
	w := &Webhook{Webhook: *spec}
	if spec.DeliveryID != "" {
		w.ID = s.enterField("deliveryID").withTriggerFieldCheck().compileTemplate(spec.DeliveryID)
	}
	if _, isConstant := getConstant(w.ID); isConstant {
		s.enterField("deliveryID").reportProblem("is the same for every delivery, so only the first would run: write it as ${{ event.body.id }}")
	}
	if spec.IncludeResolved && spec.Provider != api.ProviderAlertmanager {
		s.enterField("includeResolved").reportProblem("applies only to the provider Alertmanager, not %s: remove it", spec.Provider)
	}
	return w
}

// checkTriggerInputs reports the input errors that every run of the trigger would have.
func (s fieldContext) checkTriggerInputs(given map[string]api.JSON, declared Parameters) {
	constants := map[string]expr.Value{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, isConstant := getConstant(s.enterField(name).compileJSON(new(given[name])))
		hasName := func(p Parameter) bool { return p.Name == name }
		if !isConstant && slices.ContainsFunc(declared, hasName) {
			declared = slices.DeleteFunc(slices.Clone(declared), hasName)
			continue
		}
		constants[name] = value
	}
	if _, err := declared.ResolveValues(expr.NewObject(constants)); err != nil {
		s.reportProblem("%v", err)
	}
}
