package engine

import (
	"errors"
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// runStore reads and writes the Records of one run, and masks its sensitive strings, during one reconcile.
type runStore struct {
	*offload.Archive
	secrets Secrets
	// valueCache holds the parsed values, because each iteration of a loop may read the same ones.
	valueCache map[api.StoredValue]expr.Value
	// err is the first transient error from reading a Record or a Secret. It fails the reconcile, not the run.
	err error
}

func newRunStore(exe *api.Execution, facts ObservedState) *runStore {
	return &runStore{Archive: offload.NewArchive(facts.Records, exe.UID), secrets: facts.Secrets, valueCache: map[api.StoredValue]expr.Value{}}
}

// trackError returns err unchanged. It saves a transient error in st.err; the caller handles a permanent one.
func (st *runStore) trackError(err error) error {
	if err != nil && !errors.Is(err, offload.ErrLost) && !errors.Is(err, offload.ErrCannotMask) && st.err == nil {
		st.err = fmt.Errorf("cannot read a Record or a Secret: %w", err)
	}
	return err
}

func (st *runStore) getCachedValue(stored api.StoredValue) (expr.Value, error) {
	if value, ok := st.valueCache[stored]; ok {
		return value, nil
	}
	value, err := st.GetValue(stored)
	if err == nil {
		st.valueCache[stored] = value
	}
	return value, st.trackError(err)
}

// getLoopItem returns the forEach item at index. It is null for an until loop.
func (st *runStore) getLoopItem(loop *step, index int32) (expr.Value, error) {
	items, err := st.getCachedValue(loop.status.Loop.Items)
	return items.GetItem(int(index)), err
}

// collectLoopResults returns the result of each iteration, in order, and the time at which the last one ended.
func (st *runStore) collectLoopResults(s *step) (expr.Value, time.Time, error) {
	end := s.status.StartTime.Time
	iterations, err := st.ReadIterations(s.status.Loop)
	if st.trackError(err) != nil {
		return expr.Value{}, end, err
	}
	results := make([]expr.Value, len(iterations))
	for i, iteration := range iterations {
		end = findLastCompletionTime(iteration.Steps, end)
		last := &iteration.Steps[len(iteration.Steps)-1]
		if iteration.Phase != api.StepSucceeded || last.Phase != api.StepSucceeded {
			continue
		}
		if results[i], err = st.ReadStepOutput(last); st.trackError(err) != nil {
			return expr.Value{}, end, err
		}
	}
	return expr.NewArray(results), end, nil
}

// buildErrorOutcome converts an expression, limit, Record or masking error into a Failed step outcome.
func (st *runStore) buildErrorOutcome(err error) api.Outcome {
	reason := api.ReasonExpressionError
	switch {
	case errors.Is(err, errLimit), errors.Is(err, plan.ErrTooLarge):
		reason = api.ReasonLimitExceeded
	case errors.Is(err, offload.ErrLost):
		reason = api.ReasonRecordLost
	case errors.Is(err, offload.ErrCannotMask):
		reason = api.ReasonMaskingFailed
	}
	return api.Outcome{Phase: api.StepFailed, Reason: reason, Message: st.maskError(err)}
}
