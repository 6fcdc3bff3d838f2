package executor

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
)

// Executor runs attempts outside the manager. For one Execution at a time, the reconciler calls ObserveAttempts, stores
// status, and calls ConvergeAttempts. Calls for different Executions may overlap.
//
// A method that returns a non-zero requeueAt must be called again at that time.
type Executor interface {
	// ObserveAttempts returns a Report for each of attempts, by name.
	ObserveAttempts(ctx context.Context, exe *api.Execution, attempts []OpenAttempt) (map[string]Report, error)
	// ConvergeAttempts creates, stops and deletes the Jobs of exe so that they match jobs, which come from its stored
	// status. It calls canCreate, possibly from several goroutines, before each create.
	ConvergeAttempts(
		ctx context.Context, exe *api.Execution, jobs []Job, canCreate func(context.Context) (bool, error),
	) (requeueAt time.Time, err error)
	// StopAttempts stops every attempt of a deleted or aborted Execution, and reports whether all its containers have stopped.
	StopAttempts(ctx context.Context, namespace string, uid types.UID) (stopped bool, requeueAt time.Time, err error)
	// ListActivePodOwners returns, by a live read, the Executions that have a container that may still run.
	ListActivePodOwners(ctx context.Context) ([]ActivePodOwner, error)
	// ReleaseWorkspace deletes the workspace PVC of a finished Execution, unless another Execution also owns it.
	ReleaseWorkspace(ctx context.Context, exe *api.Execution) error
	// KeepWorkspace is ReleaseWorkspace after the retention period of failed Jobs.
	KeepWorkspace(ctx context.Context, exe *api.Execution) (requeueAt time.Time, err error)
}

// OpenAttempt is an attempt that is in progress according to stored status.
type OpenAttempt struct {
	Name  string
	Since time.Time
	// Created is true if status records that the attempt's pod existed. Until then, no pod of the attempt may start.
	Created bool
	// Started is true if status records that the attempt's container has started.
	Started     bool
	RecordLog   bool
	Kind        Kind
	GracePeriod time.Duration
}

// ActivePodOwner is an Execution, possibly deleted, that has a container that may still run.
type ActivePodOwner struct {
	Namespace, Name string
	UID             types.UID
	Workflow        string
	// Admission is the Execution's status.admission at the time when the Job was created.
	Admission api.Admission
}
