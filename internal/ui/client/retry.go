package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/expr"
)

// HasFailures reports whether a finished run has work that a retry would repeat.
func (r *Run) HasFailures() bool {
	return r.Status.IsFinished() && (r.Status.Phase != api.Succeeded || r.Status.ToleratedFailures > 0)
}

// newRepeatSpec returns the spec of another run of the same Workflow. It is a Preview if run is one.
func newRepeatSpec(run *Run) api.ExecutionSpec {
	spec := api.ExecutionSpec{
		WorkflowRef: api.WorkflowRef{Name: run.Spec.WorkflowRef.Name}, Trigger: api.TriggerManual,
		Priority: run.Spec.Priority, AllowSideEffects: run.Spec.AllowSideEffects,
	}
	if run.Spec.IsPreview() {
		spec.Trigger = api.TriggerPreview
	}
	return spec
}

func newRetrySpec(run *Run, policy api.RetryPolicy) api.ExecutionSpec {
	spec := newRepeatSpec(run)
	spec.RetryOf, spec.RetryPolicy = run.Name, policy
	return spec
}

// StartRetry starts a retry of a finished run, unless CheckRetry refuses it. policy may be empty.
func (c *Cluster) StartRetry(ctx context.Context, run *Run, policy api.RetryPolicy) (*api.Execution, error) {
	c.retryChecks.Purge()
	if err := c.CheckRetry(ctx, run, policy); err != nil {
		return nil, err
	}
	return c.StartRun(ctx, run.Namespace, newRetrySpec(run, policy))
}

// CheckRetry returns a ConflictError if a retry with this policy would fail without running a step. That error wraps
// engine.ErrRetryPolicyRequired if a policy would make the retry valid. What the user may not read is assumed to be
// valid; the operator checks it again.
func (c *Cluster) CheckRetry(ctx context.Context, run *Run, policy api.RetryPolicy) error {
	if !run.Status.IsFinished() {
		return NewConflictError("%s has not finished: wait for it, or cancel it first", run.Name)
	}
	workflow, err := c.GetWorkflow(ctx, client.ObjectKey{Namespace: run.Namespace, Name: run.Spec.WorkflowRef.Name})
	if _, isMissing := errors.AsType[*NotFoundError](err); isMissing || apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	cacheKey := fmt.Sprint(run.UID, "/", workflow.UID, "/", workflow.Generation, "/", policy)
	result, cached := c.retryChecks.Get(cacheKey)
	if !cached {
		result = c.evaluateRetry(ctx, run, workflow, policy)
		if _, isConflict := errors.AsType[*ConflictError](result); isConflict || result == nil {
			c.retryChecks.Add(cacheKey, result)
		}
	}
	return result
}

// ExplainRollback returns the cause in an error of CheckRetry that wraps engine.ErrRetryPolicyRequired, without the
// "cannot retry" prefix and the advice on spec.retryPolicy, for a caller that offers the choice itself.
func ExplainRollback(err error) string {
	_, cause, _ := strings.Cut(FormatError(err), ": ")
	return strings.TrimSuffix(cause, ": "+engine.ErrRetryPolicyRequired.Error())
}

func (c *Cluster) evaluateRetry(ctx context.Context, run *Run, workflow *api.Workflow, policy api.RetryPolicy) error {
	pin, err := c.specCache.PinSpec(workflow)
	if err != nil {
		return err
	}
	retries, err := c.listRetryTree(ctx, run)
	if err != nil {
		return err
	}
	retry := &api.Execution{Namespace: run.Namespace, Spec: newRetrySpec(run, policy)}
	err = engine.CheckRetry(retry, engine.ObservedState{
		Now: time.Now(), Definition: pin.Definition, Records: c.records.NewSource(ctx, run.Namespace),
		RetrySource: engine.RetrySource{
			Execution: run.Execution, WorkspaceExists: c.canWorkspaceExist(ctx, run), Retries: engine.FindRetries(run.Execution, retries),
		},
	})
	if err == nil && !offload.HasMaskedInputs(run.Execution) {
		var inputs expr.Value
		if inputs, err = run.ReadInputs(); err == nil {
			err = validateInputs(pin.Plan.Inputs, inputs)
		}
	}
	switch {
	case err == nil || isTransient(err):
		return err
	case apierrors.IsForbidden(err):
		return nil
	default:
		return NewConflictError("cannot retry %s: %w", run.Name, err)
	}
}

// canWorkspaceExist is false only if the run's claim is known to be absent. sluice-viewer cannot read claims.
func (c *Cluster) canWorkspaceExist(ctx context.Context, run *Run) bool {
	if run.Status.Workspace == "" {
		return false
	}
	claim, err := c.core.PersistentVolumeClaims(run.Namespace).Get(ctx, run.Status.Workspace, metav1.GetOptions{})
	return !apierrors.IsNotFound(err) && (err != nil || claim.DeletionTimestamp == nil)
}

// listRetryTree returns the Executions that retry a run, directly or through other retries.
func (c *Cluster) listRetryTree(ctx context.Context, run *Run) (tree []api.Execution, err error) {
	visited := map[string]bool{}
	for names := []string{run.Name}; len(names) > 0; names = names[1:] {
		if visited[names[0]] {
			continue
		}
		visited[names[0]] = true
		retries, err := c.listByRetryOf(ctx, run.Namespace, names[0])
		if err != nil {
			return nil, err
		}
		for i := range retries {
			names = append(names, retries[i].Name)
		}
		tree = append(tree, retries...)
	}
	return tree, nil
}

// listByRetryOf returns nothing if the user may not list Executions, or if the installed CRD cannot select by spec.retryOf.
func (c *Cluster) listByRetryOf(ctx context.Context, namespace, name string) ([]api.Execution, error) {
	var list api.ExecutionList
	err := c.client.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{api.FieldRetryOf: name})
	if apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	return list.Items, err
}

// ListRetries returns the names of the Executions whose spec.retryOf is this run.
func (c *Cluster) ListRetries(ctx context.Context, run *Run) (names []string, err error) {
	retries, err := c.listByRetryOf(ctx, run.Namespace, run.Name)
	for i := range retries {
		if IsRetryOf(&retries[i], run.Execution) {
			names = append(names, retries[i].Name)
		}
	}
	return names, err
}

// IsRetryOf reports whether retry retries exe, and not a deleted Execution of the same name.
func IsRetryOf(retry, exe *api.Execution) bool {
	return retry.Spec.RetryOf == exe.Name && retry.Namespace == exe.Namespace && !retry.CreationTimestamp.Before(&exe.CreationTimestamp)
}
