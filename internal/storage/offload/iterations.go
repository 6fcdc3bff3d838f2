package offload

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/steppath"
)

// pageSize is the size in bytes above which a loop's finished iterations move from status to a Record. Each status write
// includes them, so it trades the size of those writes against the number of Records.
const pageSize = 24 << 10

// iterationPage is a Record of finished iterations. Pages form a linked list, so that status references only the last.
type iterationPage struct {
	Previous   string          `json:"previous,omitempty"`
	Iterations []api.Iteration `json:"iterations"`
}

// ReadIterations returns all of a loop's iterations, finished or not, by index. The caller must not change them.
func (a *Archive) ReadIterations(loop *api.LoopStatus) ([]api.Iteration, error) {
	var all []api.Iteration
	for iterations, err := range a.ReadIterationPages(loop) {
		if err != nil {
			return nil, err
		}
		all = append(all, iterations...)
	}
	slices.SortFunc(all, func(x, y api.Iteration) int { return cmp.Compare(x.Index, y.Index) })
	return all, nil
}

// ReadIterationPages yields the iterations in status, and then those of each Record, newest first.
func (a *Archive) ReadIterationPages(loop *api.LoopStatus) iter.Seq2[[]api.Iteration, error] {
	return func(yield func([]api.Iteration, error) bool) {
		p := iterationPage{Previous: loop.FinishedRecord, Iterations: slices.Concat(loop.Active, loop.Finished)}
		for yield(p.Iterations, nil) && p.Previous != "" {
			name := p.Previous
			p = iterationPage{}
			if err := a.decodeRecord(name, &p); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// FindPause returns the step whose open or closed pause has pauseID, and its path. The step is nil if there is none.
func (a *Archive) FindPause(status *api.ExecutionStatus, pauseID string) (*api.StepStatus, steppath.Path, error) {
	steps, err := a.ReadSteps(status)
	// Most pauses are open or recently closed, so search the iterations in status before those in Records.
	step, path := steppath.FindPause(steps, steppath.SelectInline, pauseID)
	if step == nil {
		step, path = steppath.FindPause(steps, func(loop *api.LoopStatus) []api.Iteration {
			iterations, readErr := a.ReadIterations(loop)
			err = cmp.Or(err, readErr)
			return iterations
		}, pauseID)
	}
	return step, path, err
}

// offloadIterations moves a loop's finished iterations to a Record if they exceed limit bytes.
func (a *Archive) offloadIterations(loop *api.LoopStatus, limit int) {
	if loop == nil || len(loop.Finished) == 0 {
		return
	}
	data := encodeJSON(iterationPage{Previous: loop.FinishedRecord, Iterations: loop.Finished})
	if len(data) > limit {
		loop.FinishedRecord, loop.Finished = a.addOwnedRecord("iterations", data), nil
	}
}

func (a *Archive) decodeRecord(name string, into any) error {
	data, err := a.readBytes(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return newCorruptRecordError(name, err)
	}
	return nil
}

// encodeJSON marshals a part of a status, which cannot fail.
func encodeJSON[T any](part T) []byte {
	data, err := json.Marshal(part)
	if err != nil {
		panic(err)
	}
	return data
}
