package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// ErrRetryPolicyRequired means that a retry would reuse a step that a finally step may have rolled back.
var ErrRetryPolicyRequired = errors.New("set spec.retryPolicy to Resume to reuse the steps that succeeded, or to Restart to run them again")

// rollbackState records whether finally steps have undone the side effects of a run.
type rollbackState struct {
	// rolledBack is true if a step with rollback: true ran.
	rolledBack bool
	// undeclaredStep names a step with side effects that ran and does not set rollback.
	undeclaredStep string
}

// dropRolledBackResults removes the results that a finally step has undone. It fails if a finally step does not declare
// whether it does.
func (p *retryPlanner) dropRolledBackResults(results variableMap) error {
	var state rollbackState
	// Another retry of the same run had the same results, and so may have undone them.
	for _, exe := range slices.Concat([]*api.Execution{p.source.Execution}, p.source.Retries) {
		if err := p.readRollbacks(exe, &state); p.store.trackError(err) != nil {
			return err
		}
	}
	switch {
	case state.rolledBack:
		repeated := map[string]bool{}
		markRepeatedSteps(repeated, &p.definition.Plan.Steps, "", false)
		maps.DeleteFunc(results, func(key string, _ expr.Value) bool {
			return repeated[stripIterations(strings.TrimSuffix(key, inputDigestSuffix))]
		})
	case state.undeclaredStep != "" && p.retry.Spec.RetryPolicy == "":
		for _, key := range slices.Sorted(maps.Keys(results)) {
			if step := p.definition.Plan.FindStep(key); step != nil && step.SideEffects {
				return fmt.Errorf("finally step %q ran and may have rolled back step %q, since it does not set rollback: %w",
					state.undeclaredStep, step.Name, ErrRetryPolicyRequired)
			}
		}
	}
	return nil
}

func (p *retryPlanner) readRollbacks(exe *api.Execution, state *rollbackState) error {
	if !slices.ContainsFunc(exe.Status.Steps, hasRunInFinally) {
		return nil
	}
	pinned := p.definition
	if exe.Status.WorkflowRecord != pinned.Record {
		spec, err := plan.ReadPinnedSpec(p.records, exe.Status.WorkflowRecord)
		if err != nil {
			return err
		}
		pinned = CompileDefinition(exe.Status.WorkflowRecord, spec)
	}
	for i, status := range exe.Status.Steps[len(pinned.Spec.Steps):] {
		// The rollback field may have been added to the Workflow after exe ran.
		rollback := cmp.Or(pinned.Spec.Finally[i].Rollback, findRollback(p.definition.Spec, status.Name))
		switch {
		case !hasRunInFinally(status):
		case rollback != nil:
			state.rolledBack = state.rolledBack || *rollback
		case pinned.Plan == nil || pinned.Plan.Finally.Steps[i].SideEffects:
			state.undeclaredStep = cmp.Or(state.undeclaredStep, status.Name)
		}
	}
	return nil
}

// hasRunInFinally is also true for a failed step, which may have applied a part of its side effects.
func hasRunInFinally(status api.StepStatus) bool {
	return status.Finally && status.Attempts > 0 && status.Reason != api.ReasonMocked
}

func findRollback(spec *api.WorkflowSpec, name string) *bool {
	if i := slices.IndexFunc(spec.Finally, func(step api.FinallyStep) bool { return step.Name == name }); i >= 0 {
		return spec.Finally[i].Rollback
	}
	return nil
}

// markRepeatedSteps marks the steps that have side effects, and their dependents, which may have observed those. It reports
// whether it marked any.
func markRepeatedSteps(repeated map[string]bool, block *plan.Block, prefix string, all bool) (marked bool) {
	for _, i := range block.Order {
		step := block.Steps[i]
		repeats := all || step.SideEffects || slices.ContainsFunc(step.Needs, func(need int) bool { return repeated[prefix+block.Steps[need].Name] })
		if step.Loop != nil {
			repeats = markRepeatedSteps(repeated, &step.Loop.Body, prefix+step.Name+".", repeats)
			repeated[prefix+step.Name+"."] = repeats
		}
		repeated[prefix+step.Name], marked = repeats, marked || repeats
	}
	return marked
}

// stripIterations converts a result key to "step", "loop.step", or "loop." for a whole iteration.
func stripIterations(key string) string {
	return strings.Join(steppath.Path(key).ParseNames(), ".")
}
