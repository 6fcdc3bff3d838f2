package client

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// StartRerun starts a new run of the current Workflow with the inputs of run. It reuses no step.
func (c *Cluster) StartRerun(ctx context.Context, run *Run) (*api.Execution, error) {
	spec, err := c.BuildRerunSpec(ctx, run)
	if err != nil {
		return nil, err
	}
	return c.StartRun(ctx, run.Namespace, spec)
}

// BuildRerunSpec returns the spec that StartRerun creates, or a ConflictError if the inputs of run cannot be used again.
func (c *Cluster) BuildRerunSpec(ctx context.Context, run *Run) (api.ExecutionSpec, error) {
	spec := newRepeatSpec(run)
	inputs, err := c.readUnmaskedInputs(ctx, run)
	if err != nil {
		return spec, err
	}
	workflow, err := c.GetWorkflow(ctx, client.ObjectKey{Namespace: run.Namespace, Name: spec.WorkflowRef.Name})
	if err != nil {
		return spec, err
	}
	declared, err := CompileInputs(workflow)
	if err != nil {
		return spec, err
	}
	if err := validateInputs(declared, inputs); err != nil {
		return spec, NewConflictError("cannot run %s again: %w", run.Name, err)
	}
	if !answerform.CanStoreLosslessly(inputs) {
		return spec, NewConflictError("the inputs of %s contain a number with more digits than spec.inputs can store: start a new run", run.Name)
	}
	spec.Inputs = map[string]api.JSON{}
	for _, name := range inputs.GetKeys() {
		value, _ := inputs.GetField(name)
		spec.Inputs[name] = api.JSON{Raw: value.ToJSON()}
	}
	return spec, nil
}

// readUnmaskedInputs returns the inputs of a run. An invalid retry has inherited none, so spec.retryOf is followed to
// the run that has them.
func (c *Cluster) readUnmaskedInputs(ctx context.Context, run *Run) (expr.Value, error) {
	source, visited := run, map[string]bool{}
	for source.Spec.RetryOf != "" && source.Status.Inherited == nil {
		visited[source.Name] = true
		retried, err := c.GetRun(ctx, client.ObjectKey{Namespace: run.Namespace, Name: source.Spec.RetryOf})
		if err != nil {
			return expr.Value{}, err
		}
		if visited[retried.Name] || retried.Spec.WorkflowRef.Name != run.Spec.WorkflowRef.Name {
			return expr.Value{}, NewConflictError("%s has no inputs, because its spec.retryOf is invalid: start a new run", run.Name)
		}
		source = retried
	}
	if offload.HasMaskedInputs(source.Execution) {
		return expr.Value{}, NewConflictError("the inputs of %s are masked, so they cannot be copied: start a new run, and enter them again", run.Name)
	}
	return source.ReadInputs()
}

func validateInputs(declared plan.Parameters, inputs expr.Value) error {
	if _, err := declared.ResolveValues(inputs); err != nil {
		return fmt.Errorf("its inputs are not valid for the current Workflow (%w); start a new run with other inputs", err)
	}
	return nil
}
