package records

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
)

// ReadSteps returns the full steps of an Execution, and the version of the Execution that they belong to. The operator
// deletes the Record that status.stepsRecord names as soon as it stores the next status, so this reads the Execution
// again if that Record was superseded.
func (s *Store) ReadSteps(ctx context.Context, exe *api.Execution) (*api.Execution, []api.StepStatus, error) {
	for {
		steps, readErr := offload.NewArchive(s.NewSource(ctx, exe.Namespace), exe.UID).ReadSteps(&exe.Status)
		if !errors.Is(readErr, offload.ErrLost) {
			return exe, steps, readErr
		}
		latest := &api.Execution{}
		if err := s.client.Get(ctx, client.ObjectKeyFromObject(exe), latest); err != nil {
			return exe, nil, err
		}
		if latest.UID != exe.UID || latest.Status.StepsRecord == exe.Status.StepsRecord {
			return exe, nil, readErr
		}
		exe = latest
	}
}
