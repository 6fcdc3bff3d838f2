package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// stepRow is a step on the timeline.
type stepRow struct {
	uiclient.Step
	URL         string
	IsSelected  bool
	Bar         *bar
	AttemptBars []attemptBar
	// Item is the item of the step's iteration, if it has one.
	Item string
	// Tolerated is true if the step failed under continueOnError.
	Tolerated bool
	// FailureCount and IterationList are set for a loop.
	FailureCount  int
	IterationList *iterationList
}

// iterationList is the collapsible list of a loop's displayed iterations.
type iterationList struct {
	Open bool
	Rows []stepRow
	// Pager is set if the URL's loop parameter selects this loop, and HiddenCount otherwise.
	Pager             *pagination
	HiddenCount       int
	AllURL, FailedURL string
}

// FormatCSSClasses returns the classes that colour the step.
func (row stepRow) FormatCSSClasses() string {
	classes := []string{string(row.Phase)}
	if row.Pause != nil {
		classes = append(classes, "pause")
	}
	if row.IsReused() || row.Reason == api.ReasonMocked {
		classes = append(classes, "substituted")
	}
	if row.Tolerated || row.FailureCount > 0 && row.Phase == api.StepSucceeded {
		classes = append(classes, "tolerated")
	}
	return strings.Join(classes, " ")
}

// DescribeDuration returns the step's duration, or a word for why it has none of its own.
func (row stepRow) DescribeDuration() string {
	switch {
	case row.IsUnreached():
		return "did not run"
	case row.Phase == api.StepSkipped:
		return "skipped"
	case row.IsReused():
		return "reused"
	case row.Reason == api.ReasonMocked:
		return "mocked"
	default:
		return row.FormatElapsed()
	}
}

// summarizeState returns the state of the step in a few words, for its node in the graph.
func (row stepRow) summarizeState() string {
	switch {
	case row.Loop != nil && row.FailureCount > 0:
		return fmt.Sprintf("%d failed of %d", row.FailureCount, row.Loop.Total)
	case row.Loop != nil:
		return fmt.Sprintf("%d/%d", row.Loop.Succeeded, row.Loop.Total)
	case row.IsOpenQuestion():
		return "awaits an answer"
	case row.Tolerated:
		return "failure tolerated"
	case row.Phase == api.StepSucceeded, row.Phase == api.StepNotStarted:
		return cmp.Or(row.DescribeDuration(), "not started")
	default:
		return string(row.Phase)
	}
}

// HasLongLabels reports whether the timeline needs a wide label column.
func (view *runView) HasLongLabels() bool {
	const maxShortLength = 18
	return slices.ContainsFunc(view.Rows, func(row stepRow) bool {
		return len(row.Path) > maxShortLength || row.IterationList != nil || row.Attempts > 1
	})
}

func (view *runView) newRow(step uiclient.Step) (stepRow, error) {
	row := stepRow{
		Step: step, URL: view.buildURLWithQuery("step", step.Path), IsSelected: step.Path == view.selectedPath,
		Bar: view.Timeline.buildStepBar(step), AttemptBars: view.Timeline.splitAttempts(step),
	}
	var itemErr, toleratedErr, countErr error
	row.Item, itemErr = view.DescribeItem(step)
	row.Tolerated, toleratedErr = view.IsTolerated(step)
	row.FailureCount, countErr = view.CountFailures(step)
	return row, errors.Join(itemErr, toleratedErr, countErr)
}

func (view *runView) buildRows(steps []uiclient.Step) (rows []stepRow, err error) {
	rows = make([]stepRow, len(steps))
	for i, step := range steps {
		if rows[i], err = view.newRow(step); err != nil {
			return nil, err
		}
		if rows[i].IterationList, err = view.buildIterationList(rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (view *runView) buildIterationList(loop stepRow) (*iterationList, error) {
	if loop.Loop == nil || loop.Loop.Started == 0 {
		return nil, nil
	}
	list := &iterationList{Open: loop.Phase != api.StepSucceeded || loop.FailureCount > 0, AllURL: view.buildURLWithQuery("loop", loop.Name, "failed", "", "page", "")}
	if loop.FailureCount > 0 {
		list.FailedURL = view.buildURLWithQuery("loop", loop.Name, "failed", "true", "page", "")
	}
	query, listIterations := view.request.URL.Query(), view.SampleIterations
	listed := query.Get("loop") == loop.Name
	if listed && query.Has("failed") {
		listIterations = view.ListFailedIterations
	} else if listed {
		listIterations = view.ListIterations
	}
	iterations, err := listIterations(loop.Step)
	if err != nil {
		return nil, err
	}
	if listed {
		list.Open, list.Pager = true, &pagination{}
		iterations, *list.Pager = paginateItems(view.request, iterations)
	} else {
		list.HiddenCount = int(loop.Loop.Started) - len(iterations)
	}
	for _, iteration := range iterations {
		rows, err := view.buildRows(iteration.Steps)
		if err != nil {
			return nil, err
		}
		list.Rows = append(list.Rows, rows...)
	}
	list.Open = list.Open || slices.ContainsFunc(list.Rows, func(row stepRow) bool { return row.IsSelected })
	return list, nil
}
