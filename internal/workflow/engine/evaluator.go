package engine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/mask"
	"sluice.dev/sluice/internal/workflow/plan"
)

// variableMap holds expression variables, or the fields of an object, by name.
type variableMap = map[string]expr.Value

// evaluator evaluates the expressions of one run during one reconcile, and accumulates their cost.
type evaluator struct {
	exe *api.Execution
	// status is the status being computed. The evaluator only reads its Result and Inherited.
	status *api.ExecutionStatus
	store  *runStore
	now    time.Time
	// inputs includes the defaults. resolveInputs sets it.
	inputs    expr.Value
	totalCost uint64
	// stepCache holds the value of steps.NAME for terminal steps, because each iteration of a loop may read the same ones.
	stepCache map[*api.StepStatus]expr.Value
}

// evaluateField evaluates e in the scope of f, with extra variables such as failure.
func (ev *evaluator) evaluateField(f *frame, e *plan.Expression, extra variableMap) (expr.Value, error) {
	if value, ok := e.GetConstant(); ok {
		return value, nil
	}
	return evaluateInFrame(ev, f, e, extra, e.EvalValue)
}

// evaluateCondition is evaluateField for an expression that must be a Boolean.
func (ev *evaluator) evaluateCondition(f *frame, e *plan.Expression, extra variableMap) (bool, error) {
	return evaluateInFrame(ev, f, e, extra, e.EvalBool)
}

func evaluateInFrame[T any](ev *evaluator, f *frame, e *plan.Expression, extra variableMap, evalFunc func(expr.Env) (T, error)) (result T, err error) {
	env := expr.Env{Vars: variableMap{"inputs": ev.inputs}, Now: ev.now, TotalCost: &ev.totalCost}
	maps.Copy(env.Vars, extra)
	if err = ev.bindVariables(env.Vars, f, e); err == nil {
		result, err = evalFunc(env)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w%s", e.Field, err, describeMissingOutput(f, e))
	}
	return result, err
}

// describeMissingOutput explains why a step that e reads has no output, which is the most likely cause of an error in e.
func describeMissingOutput(f *frame, e *plan.Expression) string {
	for _, name := range e.Steps() {
		var cause string
		switch status := f.findStatus(name); {
		case status.Phase.IsFailure():
			cause = fmt.Sprintf("its phase is %s, so read its failure", status.Phase)
		case status.Output != nil || status.OutputRecord != "":
			continue
		case status.Reason == api.ReasonPreview:
			cause = "a Preview skips it, so give it a mock"
		case status.Phase != api.StepSucceeded:
			cause = "its phase is " + string(status.Phase)
		case status.Job != "":
			cause = "it wrote nothing to the file $OUTPUT"
		default:
			continue
		}
		return fmt.Sprintf(" (step %q has no output: %s)", name, cause)
	}
	return ""
}

// bindVariables adds only the variables that e reads, because some require reading a Record.
func (ev *evaluator) bindVariables(into variableMap, f *frame, e *plan.Expression) (err error) {
	if e.ReadsVariable("execution") {
		var result api.Result
		if f.finally {
			result = *ev.status.Result
		}
		into["execution"] = expr.NewExecutionVariable(ev.exe, getScheduledTime(ev.getExecutionWithInherited()), result)
	}
	if f.iteration != nil {
		into["index"] = expr.NewInt(int64(f.iteration.Index))
	}
	if e.ReadsVariable("item") {
		if into["item"], err = ev.store.getLoopItem(f.loop, f.iteration.Index); err != nil {
			return err
		}
	}
	if event := offload.GetEvent(ev.getExecutionWithInherited()); event != nil && e.ReadsVariable("event") {
		if into["event"], err = ev.store.getCachedValue(*event); err != nil {
			return err
		}
	}
	steps := variableMap{}
	for _, name := range e.Steps() {
		if steps[name], err = ev.getStepValue(f.findStatus(name)); err != nil {
			return err
		}
	}
	into["steps"] = expr.NewObject(steps)
	return nil
}

// getExecutionWithInherited returns the Execution with status.inherited, which this reconcile may have just computed.
func (ev *evaluator) getExecutionWithInherited() *api.Execution {
	if ev.status.Inherited == nil || ev.exe.Status.Inherited != nil {
		return ev.exe
	}
	return &api.Execution{Spec: ev.exe.Spec, Status: api.ExecutionStatus{Inherited: ev.status.Inherited}}
}

func (ev *evaluator) getStepValue(status *api.StepStatus) (expr.Value, error) {
	if value, ok := ev.stepCache[status]; ok {
		return value, nil
	}
	output, err := ev.store.ReadStepOutput(status)
	var failure expr.Value
	if status.Phase.IsFailure() {
		output, failure = expr.Value{}, buildFailureValue(status, status.Outcome, output)
	}
	value := expr.NewObject(variableMap{
		"output": output, "failure": failure, "phase": expr.NewString(string(status.Phase)),
		"reason": expr.NewString(string(status.Reason)), "message": expr.NewString(status.Message),
		"exitCode": buildExitCodeValue(status.ExitCode), "attempts": expr.NewInt(int64(status.Attempts)),
	})
	if err == nil && status.Phase.IsTerminal() {
		ev.stepCache[status] = value
	}
	return value, ev.store.trackError(err)
}

func buildFailureValue(status *api.StepStatus, outcome api.Outcome, output expr.Value) expr.Value {
	return expr.NewObject(variableMap{
		"attempt": expr.NewInt(int64(status.Attempts)), "reason": expr.NewString(string(outcome.Reason)), "message": expr.NewString(outcome.Message),
		"exitCode": buildExitCodeValue(status.ExitCode), "output": output,
	})
}

func buildExitCodeValue(code *int32) expr.Value {
	if code == nil {
		return expr.Value{}
	}
	return expr.NewInt(int64(*code))
}

func (ev *evaluator) resolveInputs(declared plan.Parameters) error {
	given, err := ev.store.ReadInputs(ev.getExecutionWithInherited())
	if ev.store.trackError(err) != nil {
		return fmt.Errorf("cannot read the inputs: %w", err)
	}
	if ev.inputs, err = declared.ResolveValues(given); err != nil {
		return labelProblems("input", err)
	}
	return nil
}

// evaluateSeriesKey evaluates spec.concurrency.key. It returns nil if the workflow is not serial.
func (ev *evaluator) evaluateSeriesKey(keyTemplate *plan.Expression) (*string, error) {
	if keyTemplate == nil {
		return nil, nil
	}
	key, err := keyTemplate.EvalText(expr.Env{Vars: map[string]expr.Value{"inputs": ev.inputs}, Now: ev.exe.CreationTimestamp.Time})
	sensitive := ev.store.GetSensitiveStrings().HasMatch(key)
	if len(key) > 128 {
		key = fmt.Sprintf("%.32s…%x", key, sha256.Sum256([]byte(key)))
	}
	if sensitive {
		key = mask.ComputeDigest(key)
	}
	return &key, err
}

func (ev *evaluator) evaluateResponders(s *step) (*api.Responders, error) {
	responders, err := s.Pause.Prompt.EvaluateResponders(func(e *plan.Expression) (expr.Value, error) { return ev.evaluateField(s.frame, e, nil) })
	if responders != nil {
		for _, names := range [][]string{responders.Users, responders.Groups} {
			for i, name := range names {
				names[i] = ev.store.maskName(name)
			}
		}
	}
	return responders, err
}

func (ev *evaluator) renderJob(s *step, job *plan.Job) (*executor.EvaluatedSpec, error) {
	var link *executor.Link
	var extra variableMap
	if pause := s.status.Pause; pause != nil {
		link = &executor.Link{PauseID: pause.ID, Expires: pause.Deadline.Time, Placeholder: "sluicelink" + computeDigest(pause.ID)[:24]}
		extra = variableMap{"link": expr.NewString(link.Placeholder)}
	}
	var sensitive bool
	rendered, err := job.RenderWork(func(e *plan.Expression) (expr.Value, error) {
		value, err := ev.evaluateField(s.frame, e, extra)
		sensitive = sensitive || ev.store.isPossiblySensitive(s.frame, e, value)
		return value, err
	})
	if err != nil {
		return nil, err
	}
	rendered.Sensitive, rendered.Link, rendered.IdempotencyKey = sensitive, link, computeDigest(string(ev.exe.UID), string(s.getPath()))[:32]
	return rendered, nil
}
