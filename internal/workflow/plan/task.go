package plan

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
)

const (
	defaultBackoff    = 5 * time.Second
	defaultMaxBackoff = 10 * time.Minute
	defaultFactor     = 2
)

// Task is work that runs outside the operator, in attempts. Exactly one of Job and Call is set.
type Task struct {
	Job   *Job
	Call  *Call
	Retry Retry
}

// ListExpressions returns the expressions that compute the task's inputs.
func (t *Task) ListExpressions() []*Expression {
	if t.Call != nil {
		return []*Expression{t.Call.Inputs}
	}
	job := t.Job
	fields, variables := slices.Concat([]*Expression{job.image}, job.command, job.args), slices.Concat(job.env, job.files)
	if request := job.request; request != nil {
		fields = slices.Concat(fields, []*Expression{request.url, request.body, request.json}, request.headers)
		variables = append(variables, request.query...)
	}
	for _, v := range variables {
		fields = append(fields, v.value)
	}
	return slices.DeleteFunc(fields, func(e *Expression) bool { return e == nil })
}

// Call starts a run of another Workflow.
type Call struct {
	Workflow string
	// Inputs evaluates to an object.
	Inputs *Expression
}

// Retry is the retry policy of a task.
type Retry struct {
	// Attempts is at least 1.
	Attempts int32
	// If is nil if every failure is retried.
	If *Expression

	backoff, maxBackoff time.Duration
	factor              float64
}

// ComputeBackoff returns the delay after the given attempt. The first attempt is 1.
func (r Retry) ComputeBackoff(attempt int32) time.Duration {
	wait := float64(r.backoff) * math.Pow(r.factor, float64(attempt-1))
	return time.Duration(min(wait, float64(r.maxBackoff)))
}

func (s fieldContext) compileRetry(spec *api.Retry) Retry {
	if spec == nil {
		return Retry{Attempts: 1}
	}
	r := Retry{
		Attempts: spec.Attempts,
		If:       s.withVariables("failure").enterField("if").compileCondition(spec.If),
		backoff:  s.enterField("backoff").parseDuration(spec.Backoff, defaultBackoff, 0, MaxPause),
		factor:   spec.Factor,
	}
	r.maxBackoff = s.enterField("maxBackoff").parseDuration(spec.MaxBackoff, max(defaultMaxBackoff, r.backoff), 0, MaxPause)
	if r.factor == 0 {
		r.factor = defaultFactor
	}
	return r
}

func (s fieldContext) compileCall(spec *api.Call) *Call {
	return &Call{Workflow: spec.Workflow, Inputs: s.enterField("inputs").compileObject(spec.Inputs)}
}

// compileObject compiles a map of values as one object.
func (s fieldContext) compileObject(fields map[string]api.JSON) *Expression {
	if fields == nil {
		fields = map[string]api.JSON{}
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		s.reportProblem("%v", err)
		return nil
	}
	return s.compileJSON(&api.JSON{Raw: raw})
}
