package lint

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// compiledWorkflow is a Workflow that an Execution or a call step in the checked files may reference. Its plan is nil if
// it is invalid.
type compiledWorkflow struct {
	file, version string
	plan          *plan.Plan
}

// runOperatorValidation reports the errors that the API server accepts and that the operator would report in a status.
func runOperatorValidation(manifests []*manifest) {
	workflows := map[types.NamespacedName][]compiledWorkflow{}
	for _, m := range manifests {
		if spec, ok := decodeSpec[api.WorkflowSpec](m, "Workflow"); ok {
			key := types.NamespacedName{Namespace: m.GetNamespace(), Name: m.GetName()}
			workflows[key] = append(workflows[key], compiledWorkflow{file: m.file, version: spec.Version, plan: m.compileSpec(spec)})
		}
		if spec, ok := decodeSpec[api.ClusterQuotaSpec](m, "ClusterExecutionQuota"); ok {
			if _, err := admission.ParseNamespaceSelector(&api.ClusterExecutionQuota{Spec: *spec}); err != nil {
				m.reportProblem("spec.namespaceSelector", err.Error())
			}
		}
	}
	for _, m := range manifests {
		if spec, ok := decodeSpec[api.WorkflowSpec](m, "Workflow"); ok {
			m.checkCalls(spec, workflows)
		}
		if spec, ok := decodeSpec[api.ExecutionSpec](m, "Execution"); ok && spec.RetryOf == "" {
			candidates := workflows[types.NamespacedName{Namespace: m.GetNamespace(), Name: spec.WorkflowRef.Name}]
			if compiled := selectPlan(candidates, m.file, spec.WorkflowRef.Version); compiled != nil {
				m.checkInputs(spec, compiled)
			}
		}
	}
}

// decodeSpec decodes the spec of m if m has the given kind. Schema validation has already reported any decoding error.
func decodeSpec[T any](m *manifest, kind string) (*T, bool) {
	if m.GetKind() != kind || m.Object["spec"] == nil {
		return nil, false
	}
	var spec T
	data, err := utiljson.Marshal(m.Object["spec"])
	return &spec, err == nil && utiljson.Unmarshal(data, &spec) == nil
}

// compileSpec compiles spec and reports its problems, except at fields that schema validation already rejected.
func (m *manifest) compileSpec(spec *api.WorkflowSpec) *plan.Plan {
	compiled, err := plan.CompileSpec(spec)
	problems, _ := errors.AsType[plan.Problems](err)
	schemaProblems := m.problems
	for _, problem := range problems {
		if !slices.ContainsFunc(schemaProblems, func(known Problem) bool { return known.Field == problem.Path }) {
			m.reportProblem(problem.Path, problem.Message)
		}
	}
	return compiled
}

// selectPlan returns the plan that an Execution would run, or nil if that is ambiguous: overlays often define several
// Workflows with one name.
func selectPlan(candidates []compiledWorkflow, file, version string) *plan.Plan {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(w compiledWorkflow) bool { return version != "" && w.version != version })
	for _, w := range slices.Backward(candidates) {
		if w.file == file || len(candidates) == 1 {
			return w.plan
		}
	}
	return nil
}

func (m *manifest) checkInputs(spec *api.ExecutionSpec, compiled *plan.Plan) {
	inputs, err := offload.ParseObject(spec.Inputs)
	if err == nil {
		inputs, err = compiled.Inputs.ResolveValues(inputs)
	}
	if err == nil && compiled.Series != nil {
		if _, err = compiled.Series.EvalText(expr.Env{Vars: map[string]expr.Value{"inputs": inputs}, Now: time.Now()}); err != nil {
			err = fmt.Errorf("cannot evaluate spec.concurrency.key: %w", err)
		}
	}
	problems, itemized := errors.AsType[plan.Problems](err)
	for _, problem := range problems {
		m.reportProblem("spec.inputs."+problem.Path, problem.Message)
	}
	if err != nil && !itemized {
		m.reportProblem("spec.inputs", err.Error())
	}
}
