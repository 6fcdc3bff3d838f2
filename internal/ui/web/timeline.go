package web

import (
	"cmp"
	"fmt"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
	uiclient "sluice.dev/sluice/internal/ui/client"
)

// The kinds of period in a run's timeline.
const (
	periodQueued  = "queued"
	periodRunning = "running"
	periodPaused  = "paused"
	// periodUnrecorded is the time before the oldest entry that status.timeline retains.
	periodUnrecorded = "unrecorded"
)

// timeline maps a run's lifetime to horizontal positions from 0 to 100 percent.
type timeline struct {
	Periods []period
	// Totals holds the total duration of each kind of period.
	Totals   []period
	Duration time.Duration
	// IsCompressed is true if a long wait is drawn narrower than to scale, so that the running periods stay visible.
	IsCompressed bool
	end          time.Time
}

type period struct {
	bar
	Kind     string
	Duration time.Duration
	start    time.Time
}

// bar is a horizontal range of the timeline, in percent.
type bar struct{ x, width float64 }

// FormatX returns the bar's SVG x attribute.
func (b bar) FormatX() string { return fmt.Sprintf("%.2f%%", b.x) }

// FormatWidth returns the bar's SVG width attribute.
func (b bar) FormatWidth() string { return fmt.Sprintf("%.2f%%", b.width) }

func newTimeline(run *uiclient.Run) *timeline {
	t := &timeline{end: time.Now()}
	if run.Status.CompletionTime != nil {
		t.end = run.Status.CompletionTime.Time
	}
	t.buildPeriods(run)
	totals := map[string]time.Duration{}
	for _, p := range t.Periods {
		totals[p.Kind] += p.Duration
		t.Duration += p.Duration
	}
	for _, kind := range []string{periodQueued, periodRunning, periodPaused, periodUnrecorded} {
		if kind != periodUnrecorded || totals[kind] > 0 {
			t.Totals = append(t.Totals, period{Kind: kind, Duration: totals[kind]})
		}
	}
	maxWait, sum := max(totals[periodRunning]/2, time.Second), 0.0
	for i := range t.Periods {
		p := &t.Periods[i]
		displayed := p.Duration
		if p.Kind != periodRunning && displayed > maxWait && totals[periodRunning] > 0 {
			displayed, t.IsCompressed = maxWait, true
		}
		p.bar = bar{x: sum, width: float64(displayed)}
		sum += p.width
	}
	for i := range t.Periods {
		t.Periods[i].x *= 100 / sum
		t.Periods[i].width *= 100 / sum
	}
	return t
}

// buildPeriods converts the phase transitions in status.timeline to periods.
func (t *timeline) buildPeriods(run *uiclient.Run) {
	changes, start := run.Status.Timeline, run.Status.StartTime
	for i, change := range changes {
		// After reaching a terminal phase, a started run still stops its steps and runs its finally steps.
		kind, until := periodRunning, t.end
		switch {
		case change.Phase == api.Pending, start == nil:
			kind = periodQueued
		case change.Phase == api.Waiting:
			kind = periodPaused
		}
		if i == 0 && start != nil {
			t.addPeriod(periodUnrecorded, start.Time, change.Since.Time)
		}
		if i+1 < len(changes) {
			until = changes[i+1].Since.Time
		}
		t.addPeriod(kind, change.Since.Time, until)
	}
}

func (t *timeline) addPeriod(kind string, from, until time.Time) {
	if until.After(from) {
		t.Periods = append(t.Periods, period{Kind: kind, Duration: until.Sub(from), start: from})
	}
}

func (t *timeline) computePosition(at time.Time) (x float64) {
	for _, p := range t.Periods {
		if at.After(p.start) {
			x = p.x + p.width*min(float64(at.Sub(p.start))/float64(p.Duration), 1)
		}
	}
	return x
}

// buildStepBar returns the bar of a step, with a minimum visible width, or nil if the step has not started.
func (t *timeline) buildStepBar(step uiclient.Step) *bar {
	const minWidth = 0.8
	start := cmp.Or(step.StartTime, step.CompletionTime)
	if start == nil {
		return nil
	}
	end := t.end
	if step.CompletionTime != nil {
		end = step.CompletionTime.Time
	}
	x := min(t.computePosition(start.Time), 100-minWidth)
	return &bar{x: x, width: max(t.computePosition(end)-x, minWidth)}
}

// attemptBar is the part of a step's bar that ends with a failed attempt.
type attemptBar struct {
	bar
	Attempt int32
}

// splitAttempts returns a bar for each earlier attempt that status lists, from the end of the attempt before it.
func (t *timeline) splitAttempts(step uiclient.Step) (bars []attemptBar) {
	if step.StartTime == nil {
		return nil
	}
	start := t.computePosition(step.StartTime.Time)
	for _, failure := range step.Failures {
		end := t.computePosition(failure.Time.Time)
		bars = append(bars, attemptBar{bar{x: start, width: max(end-start, 0)}, failure.Attempt})
		start = end
	}
	return bars
}
