package lint

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// checkCalls checks the inputs of each call step of spec whose Workflow is among workflows.
func (m *manifest) checkCalls(spec *api.WorkflowSpec, workflows map[types.NamespacedName][]compiledWorkflow) {
	check := func(stepPath string, call *api.Call) {
		if call == nil {
			return
		}
		if callee := selectPlan(workflows[types.NamespacedName{Namespace: m.GetNamespace(), Name: call.Workflow}], m.file, ""); callee != nil {
			m.checkCallInputs(stepPath+".call.inputs.", call, callee.Inputs)
		}
	}
	for i, step := range spec.Steps {
		check(fmt.Sprintf("spec.steps[%d]", i), step.Call)
		if step.Loop != nil {
			for j, inner := range step.Loop.Steps {
				check(fmt.Sprintf("spec.steps[%d].loop.steps[%d]", i, j), inner.Call)
			}
		}
	}
}

// checkCallInputs checks the names of all inputs of call, and the values of those without an expression.
func (m *manifest) checkCallInputs(pathPrefix string, call *api.Call, declared plan.Parameters) {
	inputs, err := offload.ParseObject(call.Inputs)
	if err == nil {
		_, err = declared.ResolveValues(inputs)
	}
	problems, _ := errors.AsType[plan.Problems](err)
	for _, problem := range problems {
		value, _ := inputs.GetField(problem.Path)
		isDeclared := slices.ContainsFunc(declared, func(p plan.Parameter) bool { return p.Name == problem.Path })
		if !isDeclared || isConstant(value) {
			m.reportProblem(pathPrefix+problem.Path, fmt.Sprintf("input %q of Workflow %q %s", problem.Path, call.Workflow, problem.Message))
		}
	}
}

func isConstant(value expr.Value) bool {
	template, err := expr.CompileJSON(value.ToJSON(), expr.Scope{})
	if err != nil {
		return false
	}
	_, constant := template.GetConstant()
	return constant
}
