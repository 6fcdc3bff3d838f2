package client

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/plan"
)

// GetWorkflow reads the Workflow at key.
func (c *Cluster) GetWorkflow(ctx context.Context, key client.ObjectKey) (*api.Workflow, error) {
	var workflow api.Workflow
	return &workflow, translateNotFound(c.client.Get(ctx, key, &workflow), "Workflow", key, "kubectl get workflows.sluice.dev")
}

// ListWorkflows lists the Workflows in c.Namespace, sorted by namespace and name.
func (c *Cluster) ListWorkflows(ctx context.Context) ([]api.Workflow, error) {
	var list api.WorkflowList
	err := c.client.List(ctx, &list, client.InNamespace(c.Namespace))
	return list.Items, err
}

// CompileInputs returns the inputs that a Workflow declares, or a ConflictError if the Workflow is invalid.
func CompileInputs(workflow *api.Workflow) (plan.Parameters, error) {
	compiled, err := plan.CompileSpec(&workflow.Spec)
	if err != nil {
		return nil, NewConflictError("the Workflow %q is invalid, so fix it first: %w", workflow.Name, err)
	}
	return compiled.Inputs, nil
}
