package plan

import (
	"cmp"
	"net/http"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// lowerStep compiles any kind of step to one of the four primitives.
func (s fieldContext) lowerStep(step *Step, spec *api.Step) {
	step.If = s.enterField("if").compileCondition(spec.If)
	step.ContinueOnError, step.Sensitive = spec.ContinueOnError, spec.Sensitive
	if spec.Sensitive && (spec.Loop != nil || spec.Call != nil || spec.Ask != nil || spec.Form != nil) {
		s.enterField("sensitive").reportProblem("viewers can read this output in the loop's steps, the called run or the Response: set sensitive on the step that produces the value")
	}
	if spec.Mock != nil {
		step.Mock = s.enterField("mock").compileJSON(spec.Mock)
	}
	switch {
	case spec.Print != nil:
		step.Kind, step.Value = "print", &Value{Output: s.enterField("print").compileTemplate(*spec.Print), AsText: true}
	case spec.Set != nil:
		step.Kind, step.Value = "set", &Value{Output: s.enterField("set").compileJSON(spec.Set)}
	case spec.Stop != nil:
		message := s.enterField("stop").enterField("message").compileTemplate(spec.Stop.Message)
		step.Kind, step.Value = "stop", &Value{Output: message, AsText: true, Stop: cmp.Or(spec.Stop.Result, api.Succeeded)}
	case spec.Wait != nil:
		step.Kind, step.Pause = "wait", s.enterField("wait").compileWait(spec.Wait)
	case spec.Ask != nil:
		step.Kind, step.Pause = "ask", s.compileAsk(step, &spec.BodyStep)
	case spec.Form != nil:
		step.Kind, step.Pause = "form", s.compileForm(&spec.BodyStep)
	case spec.Loop != nil:
		step.Kind, step.Loop = "loop", s.enterField("loop").compileLoop(step, spec.Loop)
	case spec.Call != nil:
		step.Kind, step.SideEffects = "call", true
		step.Task = &Task{Call: s.enterField("call").compileCall(spec.Call), Retry: s.enterField("retry").compileRetry(spec.Retry)}
	default:
		step.Task = s.compileJobTask(&spec.BasicStep)
		kind := step.Task.Job.Settings.Kind
		step.Kind, step.SideEffects = string(kind), kind != executor.HTTP || !isReadOnlyRequest(spec.HTTP)
	}
	if spec.SideEffects != nil {
		step.SideEffects = *spec.SideEffects
	}
}

func isReadOnlyRequest(request *api.HTTP) bool {
	return resolveMethod(request) == http.MethodGet || resolveMethod(request) == http.MethodHead
}
