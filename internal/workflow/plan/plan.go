// Package plan validates a Workflow's spec and compiles it for the engine. Each kind of step is lowered to one of four
// primitives: a value, a task, a pause or a loop. A Plan is immutable, and shared by all the runs of its spec.
package plan

import (
	"cmp"
	"slices"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// Defaults and bounds of timeouts and waits.
const (
	DefaultTimeout      = 2 * time.Hour
	DefaultStepTimeout  = time.Minute
	DefaultStartTimeout = 10 * time.Minute
	DefaultGrace        = 10 * time.Second
	// MaxPause bounds every pause, and is the default timeout of ask and form.
	MaxPause = 14 * api.Day
	// MaxShortWait is the longest wait or backoff that keeps its slot and counts as running time.
	MaxShortWait = time.Minute
)

// Plan is a validated and compiled Workflow spec.
type Plan struct {
	Timeout time.Duration
	Inputs  Parameters
	Steps   Block
	Finally Block
	// Output is nil if the workflow has none.
	Output   *Expression
	Triggers []*Trigger

	// OnDemand is true if runs bypass the queue. It is always false for a serial workflow.
	OnDemand bool
	// Series is spec.concurrency.key. It is nil unless the workflow is serial.
	Series *Expression
	// Limit bounds the runs that hold a slot at once; 0 is no bound.
	Limit int32
	// SideEffects is true if any step has side effects.
	SideEffects bool
	// BeginsWithPause is true if a run can start without a slot.
	BeginsWithPause bool
	// Workspace is nil if the workflow has none.
	Workspace *api.Workspace
}

// Block is a list of steps: spec.steps, spec.finally, or the body of a loop.
type Block struct {
	Steps []*Step
	// Order lists the indexes of Steps in topological order of their needs.
	Order       []int
	indexByName map[string]int
}

// FindIndex returns the index in Steps of the named step.
func (b *Block) FindIndex(name string) (int, bool) {
	i, ok := b.indexByName[name]
	return i, ok
}

// FindStep returns the step with a path such as build or rollout[3].deploy, or nil. A nil Plan has no steps.
func (p *Plan) FindStep(path string) *Step {
	if p == nil {
		return nil
	}
	names := steppath.Path(path).ParseNames()
	step := cmp.Or(p.Steps.findStep(names[0]), p.Finally.findStep(names[0]))
	for _, name := range names[1:] {
		if step == nil || step.Loop == nil {
			return nil
		}
		step = step.Loop.Body.findStep(name)
	}
	return step
}

func (b *Block) findStep(name string) *Step {
	if i, ok := b.indexByName[name]; ok {
		return b.Steps[i]
	}
	return nil
}

// Step is one step. Exactly one of Value, Task, Pause and Loop is set.
type Step struct {
	Name string
	// Kind is the field that the user wrote, such as bash.
	Kind string
	// Needs holds indexes into the step's block.
	Needs           []int
	If              *Expression
	Mock            *Expression
	ContinueOnError bool
	SideEffects     bool
	Sensitive       bool

	Value *Value
	Task  *Task
	Pause *Pause
	Loop  *Loop
}

// HasPrompt reports whether the step, or one in its body, is an ask or a form.
func (s *Step) HasPrompt() bool {
	return s.Pause != nil && s.Pause.Prompt != nil || s.Loop != nil && slices.ContainsFunc(s.Loop.Body.Steps, (*Step).HasPrompt)
}

// HasCall reports whether the step, or one in its body, runs another Workflow.
func (s *Step) HasCall() bool {
	return s.Task != nil && s.Task.Call != nil || s.Loop != nil && slices.ContainsFunc(s.Loop.Body.Steps, (*Step).HasCall)
}

// GetAttemptTask returns the task that the step's attempts execute: its own, or its notify.
func (s *Step) GetAttemptTask() *Task {
	if s.Pause != nil && s.Pause.Prompt != nil {
		return s.Pause.Prompt.Notify
	}
	return s.Task
}

// IsApproval reports whether the step is an ask with continueOn.
func (s *Step) IsApproval() bool {
	return s.Pause != nil && s.Pause.Prompt != nil && len(s.Pause.Prompt.ContinueOn) > 0
}

// Value is a step that the operator evaluates without a Job: print, set or stop.
type Value struct {
	Output *Expression
	// AsText is true if the output is converted to a string.
	AsText bool
	// Stop is the phase with which a stop step ends the run. It is empty for other steps.
	Stop api.Phase
}

// CompileSpec validates a spec and compiles it. The error is Problems. If both a Plan and an error are returned, new runs must
// not use the spec, but a run that has pinned it can continue.
func CompileSpec(spec *api.WorkflowSpec) (*Plan, error) {
	c := newCompiler(spec)
	root := fieldContext{compiler: c, path: "spec", scope: c.buildRunScope()}
	p := &Plan{
		Timeout:   spec.Timeout.ParseOrDefault(DefaultTimeout),
		Inputs:    root.enterField("inputs").compileParameters(spec.Inputs),
		OnDemand:  spec.OnDemand,
		Workspace: spec.Workspace,
	}
	p.Triggers = root.enterField("triggers").compileTriggers(spec.Triggers, p.Inputs)
	root.compileConcurrency(p, spec.Concurrency)
	c.pod = root.compilePodDefaults(spec)

	p.Steps = root.enterField("steps").compileBlock(spec.Steps, false)
	after := root.withSteps(p.Steps.Steps, nil)
	p.Finally = after.enterField("finally").compileBlock(convertSteps(spec.Finally, convertFinallyStep), true)
	if spec.Output != nil {
		p.Output = after.enterField("output").compileJSON(spec.Output)
	}
	c.checkAnswersAreRead()
	if len(c.problems) > 0 {
		return nil, append(c.problems, c.newRunProblems...)
	}
	root.checkUnevaluatedFields()

	p.SideEffects = p.Steps.hasSideEffects() || p.Finally.hasSideEffects()
	p.BeginsWithPause = !slices.ContainsFunc(p.Steps.Steps, func(s *Step) bool {
		return len(s.Needs) == 0 && (s.Pause == nil || s.Pause.needsSlot)
	})
	if len(c.newRunProblems) > 0 {
		return p, c.newRunProblems
	}
	return p, nil
}

func (s fieldContext) compileConcurrency(p *Plan, concurrency *api.Concurrency) {
	if concurrency == nil {
		return
	}
	p.Limit = concurrency.Limit
	if concurrency.Mode == api.Serial {
		s.scope.Variables = []string{"inputs"}
		p.Series = s.enterField("concurrency").enterField("key").compileTemplate(concurrency.Key)
		p.OnDemand = false
	}
}

func (b *Block) hasSideEffects() bool {
	return slices.ContainsFunc(b.Steps, func(s *Step) bool {
		return s.SideEffects || s.Loop != nil && s.Loop.Body.hasSideEffects()
	})
}
