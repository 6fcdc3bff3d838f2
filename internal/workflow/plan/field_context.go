package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Expression is a compiled field that may contain expressions.
type Expression struct {
	*expr.Template
	// Field is the field path relative to the step, for runtime errors.
	Field string
}

// Evaluator evaluates the expressions of one step of one run.
type Evaluator func(*Expression) (expr.Value, error)

// compiler holds the state that is shared while one spec is compiled.
type compiler struct {
	spec     *api.WorkflowSpec
	pod      podDefaults
	problems Problems
	// newRunProblems do not prevent compilation, so a run that has pinned the spec continues.
	newRunProblems Problems
	// evaluatedPaths holds the fields that were compiled as expressions.
	evaluatedPaths map[string]bool
	// referencedSteps holds the steps that an expression reads.
	referencedSteps map[*Step]bool
	// ungatedAsks holds the ask steps whose answer is ignored unless an expression reads it.
	ungatedAsks []ungatedAsk
}

func newCompiler(spec *api.WorkflowSpec) *compiler {
	return &compiler{spec: spec, referencedSteps: map[*Step]bool{}, evaluatedPaths: map[string]bool{}}
}

// buildRunScope returns the variables that every expression of a run may read.
func (c *compiler) buildRunScope() expr.Scope {
	scope := expr.Scope{Variables: []string{"inputs", "steps", "execution", "event"}, Loops: map[string]string{}}
	indexLoopBodies(scope.Loops, c.spec.Steps)
	for _, input := range c.spec.Inputs {
		scope.Inputs = append(scope.Inputs, input.Name)
	}
	return scope
}

// indexLoopBodies maps the name of each step in a loop, at any depth, to the name of the loop that contains it.
func indexLoopBodies(loopByStep map[string]string, steps []api.Step) {
	for _, step := range steps {
		if step.Loop == nil {
			continue
		}
		body := convertSteps(step.Loop.Steps, convertBodyStep)
		for _, bodyStep := range body {
			loopByStep[bodyStep.Name] = step.Name
		}
		indexLoopBodies(loopByStep, body)
	}
}

// fieldContext is the context for compiling one field: its path, for problems, and its expression scope. It is passed by
// value, and the enter and with methods return a modified copy.
type fieldContext struct {
	*compiler
	path string
	// step is the name of the enclosing step, and stepPath is that step's field path.
	step, stepPath string
	scope          expr.Scope
	// visibleSteps holds the steps of scope.Steps.
	visibleSteps []*Step
}

func (s fieldContext) enterField(field string) fieldContext {
	s.path += "." + field
	return s
}

func (s fieldContext) enterItem(i int) fieldContext {
	s.path += fmt.Sprintf("[%d]", i)
	return s
}

func (s fieldContext) enterStep(name string) fieldContext {
	s.step, s.stepPath = name, s.path
	return s
}

// withVariables adds variables to the scope.
func (s fieldContext) withVariables(names ...string) fieldContext {
	s.scope.Variables = slices.Concat(s.scope.Variables, names)
	return s
}

// withSteps adds steps to the scope: ancestors, which are terminal when the field is evaluated, and others, which may not
// be.
func (s fieldContext) withSteps(ancestorSteps, others []*Step) fieldContext {
	s.visibleSteps = slices.Concat(s.visibleSteps, ancestorSteps)
	s.scope.Steps = slices.Concat(s.scope.Steps, listStepNames(ancestorSteps))
	s.scope.OtherSteps = slices.Concat(s.scope.OtherSteps, listStepNames(others))
	return s
}

func listStepNames(steps []*Step) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = step.Name
	}
	return names
}

func (s fieldContext) reportProblem(format string, args ...any) {
	s.problems = append(s.problems, Problem{Path: s.path, Step: s.step, Message: fmt.Sprintf(format, args...)})
}

// rejectNewRuns reports a problem that does not prevent compilation.
func (s fieldContext) rejectNewRuns(format string, args ...any) {
	s.newRunProblems = append(s.newRunProblems, Problem{Path: s.path, Step: s.step, Message: fmt.Sprintf(format, args...)})
}

// reportViolations reports the errors that a Kubernetes validator returned for value.
func (s fieldContext) reportViolations(value string, violations []string) {
	if len(violations) > 0 {
		s.reportProblem("%.100q is not valid: %s", value, strings.Join(violations, ", and "))
	}
}

func (s fieldContext) compileTemplate(text string) *Expression {
	return s.registerExpression(expr.CompileText(text, s.scope))
}

func (s fieldContext) compileTemplates(texts []string) []*Expression {
	compiled := make([]*Expression, len(texts))
	for i, text := range texts {
		compiled[i] = s.enterItem(i).compileTemplate(text)
	}
	return compiled
}

// compileCondition returns nil if text is empty.
func (s fieldContext) compileCondition(text string) *Expression {
	if text == "" {
		return nil
	}
	compiled := s.registerExpression(expr.CompileCondition(text, s.scope))
	if compiled != nil && strings.Index(strings.TrimSpace(text), expressionStart) > 0 {
		s.rejectNewRuns("${{ inside a string literal is not evaluated: remove the quotes and braces, as in inputs.env == 'prod'")
	}
	return compiled
}

func (s fieldContext) compileJSON(value *api.JSON) *Expression {
	return s.registerExpression(expr.CompileJSON(getRawOrNull(value), s.scope))
}

func getRawOrNull(value *api.JSON) []byte {
	if value.Raw == nil {
		return []byte("null")
	}
	return value.Raw
}

func (s fieldContext) registerExpression(template *expr.Template, err error) *Expression {
	if err != nil {
		s.reportProblem("%v", err)
		return nil
	}
	s.evaluatedPaths[s.path] = true
	for _, name := range template.Steps() {
		if i := slices.Index(s.scope.Steps, name); i >= 0 {
			s.referencedSteps[s.visibleSteps[i]] = true
		}
	}
	return &Expression{Template: template, Field: strings.TrimPrefix(s.path, s.stepPath+".")}
}

// getConstant returns the value of e, if e compiled and contains no expression.
func getConstant(e *Expression) (expr.Value, bool) {
	if e == nil {
		return expr.Value{}, false
	}
	return e.GetConstant()
}

// parseDuration parses text and checks its bounds. It returns fallback if text is empty.
func (s fieldContext) parseDuration(text api.Duration, fallback, minimum, maximum time.Duration) time.Duration {
	if text == "" {
		return fallback
	}
	length, err := text.Parse()
	switch {
	case err != nil:
		s.reportProblem("%v", err)
	case length < minimum || length > maximum:
		s.reportProblem("must be from %s to %s", api.FormatDuration(minimum), api.FormatDuration(maximum))
	}
	return length
}

// checkUniqueNames reports each duplicate name in items.
func checkUniqueNames[T any](s fieldContext, items []T, name func(T) string) {
	seen := make(map[string]bool, len(items))
	for i, item := range items {
		if seen[name(item)] {
			s.enterItem(i).reportProblem("the name %q is used twice", name(item))
		}
		seen[name(item)] = true
	}
}
