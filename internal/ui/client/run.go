package client

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// Run is an Execution with access to the data that it offloaded to Records.
type Run struct {
	*api.Execution
	// Steps holds the status of every top-level step, including offloaded ones.
	Steps []Step

	archive *offload.Archive
	// loadPlan reads the pinned spec on its first call.
	loadPlan func() (*plan.Plan, error)
}

// GetRun reads the Execution at key, with its offloaded steps.
func (c *Cluster) GetRun(ctx context.Context, key client.ObjectKey) (*Run, error) {
	var exe api.Execution
	if err := c.client.Get(ctx, key, &exe); err != nil {
		return nil, translateRunNotFound(err, key)
	}
	run, err := c.loadRun(ctx, &exe)
	return run, translateRunNotFound(err, key)
}

func translateRunNotFound(err error, key client.ObjectKey) error {
	return translateNotFound(err, "Execution", key, "kubectl sluice history")
}

func (c *Cluster) loadRun(ctx context.Context, exe *api.Execution) (*Run, error) {
	exe, steps, err := c.records.ReadSteps(ctx, exe)
	r := newRun(exe, steps)
	r.archive = offload.NewArchive(c.records.NewSource(ctx, exe.Namespace), exe.UID)
	r.loadPlan = sync.OnceValues(func() (*plan.Plan, error) {
		definition, err := c.specCache.GetDefinition(ctx, exe)
		if definition != nil {
			return definition.Plan, nil
		}
		if errors.Is(err, offload.ErrLost) {
			return nil, nil
		}
		return nil, err
	})
	return r, err
}

func newRun(exe *api.Execution, statuses []api.StepStatus) *Run {
	r := &Run{Execution: exe, Steps: make([]Step, len(statuses))}
	for i := range statuses {
		status := &statuses[i]
		r.Steps[i] = Step{StepStatus: status, Path: status.Name, blockEnded: exe.Status.IsFinished() || !status.Finally && exe.Status.Phase.IsTerminal()}
	}
	return r
}

// WatchRun calls visit with the current state of the run and after each change, until visit returns true or an error.
func (c *Cluster) WatchRun(ctx context.Context, key client.ObjectKey, visit func(*Run) (done bool, err error)) error {
	var visitedVersion string
	err := watchObject(ctx, c.client, key, &api.ExecutionList{}, func(exe *api.Execution) (bool, error) {
		// loadRun may return a later version than the watch has delivered. The events before that version are stale.
		if order, err := resourceversion.CompareResourceVersion(exe.ResourceVersion, visitedVersion); err == nil && order < 0 {
			return false, nil
		}
		run, err := c.loadRun(ctx, exe)
		if err != nil {
			return false, err
		}
		visitedVersion = run.ResourceVersion
		return visit(run)
	})
	return translateRunNotFound(err, key)
}

// GetPlan returns the compiled spec that the run pinned. It is nil if that spec is missing, lost or invalid.
func (r *Run) GetPlan() (*plan.Plan, error) { return r.loadPlan() }

// GetKey returns the run's namespace and name.
func (r *Run) GetKey() client.ObjectKey { return client.ObjectKeyFromObject(r.Execution) }

// ReadInputs returns the inputs that the run was given.
func (r *Run) ReadInputs() (expr.Value, error) { return r.archive.ReadInputs(r.Execution) }

// ReadOutput returns the complete output of the step at path, or of the run if path is empty.
func (r *Run) ReadOutput(path string) (expr.Value, error) {
	if path == "" {
		if r.Status.Phase != api.Succeeded {
			return expr.Value{}, NewConflictError("%s is %s, and only a run that succeeded has an output: pass a step name to print that step's output", r.Name, GetPhase(r.Execution))
		}
		return r.archive.ReadRunOutput(&r.Status)
	}
	step, err := r.FindStep(path)
	if err != nil {
		return expr.Value{}, err
	}
	if step.Phase != api.StepSucceeded && !step.HasOutput() {
		return expr.Value{}, NewConflictError("step %s is %s and has no output: kubectl sluice get %s shows the details", step.Path, step.Phase, r.Name)
	}
	return r.ReadStepOutput(step)
}

// ReadStepOutput returns the complete output of step, or null.
func (r *Run) ReadStepOutput(step Step) (expr.Value, error) {
	return r.archive.ReadStepOutput(step.StepStatus)
}

// GetPhase returns status.phase, or Pending if the operator has not set it yet.
func GetPhase(exe *api.Execution) api.Phase {
	if exe.Status.Phase == "" {
		return api.Pending
	}
	return exe.Status.Phase
}

// FormatElapsed returns the duration of a finished Execution, or the time since an unfinished one started.
func FormatElapsed(exe *api.Execution) string {
	return formatElapsed(exe.Status.Duration, exe.Status.StartTime)
}

func formatElapsed(recorded string, start *metav1.MicroTime) string {
	if recorded != "" || start == nil {
		return recorded
	}
	return FormatDuration(time.Since(start.Time).Round(time.Second))
}

// ComputeRunningTime returns the running time that counts against an Execution's timeout.
func ComputeRunningTime(exe *api.Execution) (used time.Duration) {
	if before := exe.Status.RunningTime; before != nil {
		used = before.Duration
	}
	if since := exe.Status.RunningSince; since != nil {
		used = (used + time.Since(since.Time)).Round(time.Second)
	}
	return used
}
