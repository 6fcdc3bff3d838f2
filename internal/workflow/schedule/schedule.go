// Package schedule computes the ticks of a cron trigger. It is pure, and accepts CronJob's syntax plus L, W and #.
// Unlike in a CronJob, a fixed time of day ticks exactly once on the day of a DST transition.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone database of its own.

	"sluice.dev/sluice/internal/workflow/requeue"
)

// Schedule is a set of instants, each a whole second.
type Schedule interface {
	// Next returns the first tick after a time, or the zero time if there is none.
	Next(after time.Time) time.Time
}

// LoadZone returns the time zone name, or UTC if name is empty. It rejects Local, which would make results depend on the
// operator's host.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("%.64q is not a time zone: write a name such as UTC, Europe/Paris or America/New_York", name)
	}
	return zone, nil
}

// ParseSchedule parses a cron expression, a descriptor or an @every interval in zone.
func ParseSchedule(text string, zone *time.Location) (Schedule, error) {
	text = strings.Join(strings.Fields(text), " ")
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("a schedule cannot name its zone: remove TZ=, and set timeZone")
	}
	if length, ok := strings.CutPrefix(text, "@every "); ok {
		return parseInterval(length)
	}
	fields, err := parseFields(text)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a schedule (%w): write minute, hour, day, month and weekday (0 to 7, both Sunday), as in "0 2 * * *"`, text, err)
	}
	if fields.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("%q matches no date: check its day and month", text)
	}
	return cronSchedule{fields, zone}, nil
}

// interval is @every, in seconds. It counts from the Unix epoch, so that every replica finds the same ticks.
type interval int64

func parseInterval(text string) (Schedule, error) {
	length, err := time.ParseDuration(text)
	if err != nil || length < time.Second || length%time.Second != 0 {
		return nil, fmt.Errorf("@every takes whole seconds in the units h, m and s, such as 90s or 1h30m, not %q", text)
	}
	return interval(length / time.Second), nil
}

func (i interval) Next(after time.Time) time.Time {
	return time.Unix((after.Unix()/int64(i)+1)*int64(i), 0).UTC()
}

// Union holds the ticks of all its schedules.
type Union []Schedule

// Next implements Schedule.
func (u Union) Next(after time.Time) time.Time {
	var first time.Time
	for _, s := range u {
		first = requeue.PickEarlierTime(first, s.Next(after))
	}
	return first
}

// maxMissedTicks limits the ticks that are counted after a long outage.
const maxMissedTicks = 20_000

// FindLatestDueTick returns the latest tick at or before now, and the number of earlier ticks since first, up to maxMissedTicks. The
// tick first must not be after now.
func FindLatestDueTick(s Schedule, first, now time.Time) (latest time.Time, missedCount int64) {
	isDue := func(tick time.Time) bool { return !tick.IsZero() && !tick.After(now) }
	for latest = first; missedCount < maxMissedTicks; missedCount++ {
		next := s.Next(latest)
		if !isDue(next) {
			return latest, missedCount
		}
		latest = next
	}
	for end := now; end.Sub(latest) >= time.Second; {
		middle := latest.Add(end.Sub(latest) / 2)
		if next := s.Next(middle); isDue(next) {
			latest = next
		} else {
			end = middle
		}
	}
	return latest, missedCount
}
