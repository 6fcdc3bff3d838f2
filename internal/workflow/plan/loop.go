package plan

import (
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Loop repeats a block. Exactly one of ForEach and Until is set.
type Loop struct {
	ForEach *Expression
	Until   *Expression
	// Max bounds the iterations of an until loop.
	Max int32
	// Parallelism is at least 1.
	Parallelism int32
	// BatchSize is 0 for a loop without batches.
	BatchSize   int32
	Pause       time.Duration
	MaxFailures int32
	Body        Block
}

func (s fieldContext) compileLoop(step *Step, spec *api.Loop) *Loop {
	loop := &Loop{
		Max:         spec.Max,
		Parallelism: max(spec.Parallelism, 1),
		BatchSize:   spec.BatchSize,
		Pause:       s.enterField("pause").parseDuration(spec.Pause, 0, 0, MaxPause),
		MaxFailures: spec.MaxFailures,
	}
	if loop.Pause > 0 && loop.BatchSize == 0 {
		loop.BatchSize = loop.Parallelism
	}
	body := s.withVariables("index")
	if spec.ForEach != nil {
		loop.ForEach = s.enterField("forEach").compileJSON(spec.ForEach)
		if items, ok := getConstant(loop.ForEach); ok && items.Kind() != expr.KindArray {
			s.enterField("forEach").reportProblem("must be a list, or an expression in ${{ }} that evaluates to a list")
		}
		body = body.withVariables("item")
	}
	loop.Body = body.enterField("steps").compileBlock(convertSteps(spec.Steps, convertBodyStep), false)
	loop.Until = body.withSteps(loop.Body.Steps, nil).enterField("until").compileCondition(spec.Until)

	if last := len(s.ungatedAsks) - 1; last >= 0 && len(spec.Steps) > 0 && s.ungatedAsks[last].outputSteps[0] == loop.Body.Steps[len(spec.Steps)-1] {
		s.ungatedAsks[last].outputSteps = append(s.ungatedAsks[last].outputSteps, step)
	}
	return loop
}
