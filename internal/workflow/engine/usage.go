package engine

import (
	"errors"
	"fmt"

	api "sluice.dev/sluice/api/v1alpha1"
)

var (
	errLimit       = errors.New("limit exceeded")
	errStepRuns    = fmt.Errorf("%w: an Execution and its called runs are limited to %d steps", errLimit, MaxStepRuns)
	errOutputBytes = fmt.Errorf("%w: an Execution and its called runs are limited to %d MB of outputs; pass large data through spec.workspace",
		errLimit, MaxOutputBytes/1_000_000)
)

// usageCounter adds up the step runs and output bytes that count toward a run's limits.
type usageCounter struct {
	status *api.ExecutionStatus
	// caller is nil unless another run called this one.
	caller *api.Caller
	// openCalls is the usage so far of the unfinished called runs.
	openCalls api.Usage
}

// computeTotal returns the usage of this run, of its unfinished called runs, and of its callers.
func (u *usageCounter) computeTotal() api.Usage {
	usage := addUsage(u.status.Usage, u.openCalls, +1)
	if u.caller != nil {
		usage = addUsage(usage, u.caller.Usage, +1)
	}
	return usage
}

// checkLimits returns an error if a limit is exceeded. Concurrent called runs can exceed one together, because none sees the
// usage of the others since it was called.
func (u *usageCounter) checkLimits() error {
	switch usage := u.computeTotal(); {
	case usage.StepRuns > MaxStepRuns:
		return errStepRuns
	case usage.OutputBytes > MaxOutputBytes:
		return errOutputBytes
	default:
		return nil
	}
}

// addUsage returns a + sign*b, where sign is +1 or -1.
func addUsage(a, b api.Usage, sign int32) api.Usage {
	return api.Usage{StepRuns: a.StepRuns + sign*b.StepRuns, OutputBytes: a.OutputBytes + int64(sign)*b.OutputBytes}
}
