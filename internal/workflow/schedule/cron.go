package schedule

import (
	"time"

	cron "github.com/netresearch/go-cron"
)

const allHoursMask = 1<<24 - 1

// cronSchedule is a five-field schedule in a time zone. Its fields are matched against wall-clock time represented as
// UTC, so the cron library never handles a DST transition.
type cronSchedule struct {
	fields *cron.SpecSchedule
	zone   *time.Location
}

// Next searches each successive period in which the zone has a constant UTC offset.
func (c cronSchedule) Next(after time.Time) time.Time {
	for cursor := after.In(c.zone); ; {
		start, end := cursor.ZoneBounds()
		if !end.IsZero() && !end.After(cursor) {
			// ZoneBounds ends a leap year a day early.
			end = cursor.Add(24 * time.Hour)
		}
		wallTime := c.fields.Next(c.computeSearchStart(after, start, getUTCOffset(cursor)))
		if wallTime.IsZero() {
			return wallTime
		}
		// A wall-clock time that a DST transition skips ticks at the transition.
		if tick := pickLaterTime(wallTime.Add(-getUTCOffset(cursor)), start); end.IsZero() || tick.Before(end) {
			return tick.UTC()
		}
		cursor = end
	}
}

// computeSearchStart returns the wall-clock time after which to search for a tick, in the period that begins at start.
func (c cronSchedule) computeSearchStart(after, start time.Time, utcOffset time.Duration) time.Time {
	before := start.Add(-time.Second)
	wallTime := pickLaterTime(after, before).Add(utcOffset)
	if c.fields.Hour&allHoursMask == allHoursMask || start.IsZero() {
		// A schedule that matches every hour follows elapsed time.
		return wallTime
	}
	// A fixed time of day continues from the wall-clock time before the transition, so no tick is skipped or repeated.
	beforeChange := before.Add(getUTCOffset(before))
	if after.Before(start) {
		return beforeChange
	}
	return pickLaterTime(wallTime, beforeChange)
}

func getUTCOffset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func pickLaterTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
