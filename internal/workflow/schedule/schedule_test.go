package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func requireNoError[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseTime(text string) time.Time { return requireNoError(time.Parse(time.RFC3339, text)) }

func listTicks(s Schedule, from, to time.Time) []time.Time {
	var all []time.Time
	for tick := s.Next(from); tick.Before(to); tick = s.Next(tick) {
		all = append(all, tick)
	}
	return all
}

func TestDSTTransitions(t *testing.T) {
	for _, c := range []struct{ zone, day, at0130, at0230 string }{
		{"Europe/Paris", "2027-03-28", "01:30+01:00", "03:00+02:00"},
		{"Europe/Paris", "2027-10-31", "01:30+02:00", "02:30+02:00"},
		{"America/New_York", "2027-03-14", "01:30-05:00", "03:00-04:00"},
		{"America/New_York", "2027-11-07", "01:30-04:00", "02:30-05:00"},
		{"Australia/Lord_Howe", "2027-10-03", "01:30+10:30", "02:30+11:00"},
		{"Australia/Lord_Howe", "2027-04-04", "01:30+11:00", "02:30+10:30"},
	} {
		zone := requireNoError(LoadZone(c.zone))
		midnight := requireNoError(time.ParseInLocation(time.DateOnly, c.day, zone))
		from, to := midnight.Add(-time.Second), midnight.AddDate(0, 0, 1)
		for text, expected := range map[string]string{"30 1 * * *": c.at0130, "30 2 * * *": c.at0230} {
			actual := listTicks(requireNoError(ParseSchedule(text, zone)), from, to)
			if len(actual) != 1 || actual[0].In(zone).Format("15:04Z07:00") != expected {
				t.Errorf("%q in %s on %s: got %v, expected only %s", text, c.zone, c.day, actual, expected)
			}
		}
		// Lord Howe's DST shift is 30 minutes, so it also moves minute 0.
		text, step := "0 * * * *", time.Hour
		if c.zone == "Australia/Lord_Howe" {
			text, step = "0,30 * * * *", 30*time.Minute
		}
		if actual, expected := listTicks(requireNoError(ParseSchedule(text, zone)), from, to), listTicks(interval(step.Seconds()), from, to); !slices.Equal(actual, expected) {
			t.Errorf("%q in %s on %s: got %v, expected %v", text, c.zone, c.day, actual, expected)
		}
	}
}

func TestDailyScheduleTicksOncePerDayFromAnyStartTime(t *testing.T) {
	zones := []string{"UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu"}
	rapid.Check(t, func(t *rapid.T) {
		zone := requireNoError(LoadZone(rapid.SampledFrom(zones).Draw(t, "zone")))
		text := fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 23).Draw(t, "hour"))
		s := requireNoError(ParseSchedule(text, zone))
		year := time.Date(rapid.SampledFrom([]int{2027, 2028, 2040}).Draw(t, "year"), 1, 1, 0, 0, 0, 0, zone)
		all := listTicks(s, year.Add(-time.Second), year.AddDate(1, 0, 2))
		for i, tick := range all {
			if actual, expected := tick.In(zone).Format(time.DateOnly), year.Add(12*time.Hour).AddDate(0, 0, i).Format(time.DateOnly); actual != expected {
				t.Fatalf("tick %d is on %s, expected %s", i, actual, expected)
			}
			if actual := s.Next(tick.Add(-time.Millisecond)); !actual.Equal(tick) {
				t.Fatalf("Next(%v - 1ms) = %v", tick, actual)
			}
			if actual := s.Next(tick.Add(45 * time.Minute)); i+1 < len(all) && !actual.Equal(all[i+1]) {
				t.Fatalf("Next(%v + 45m) = %v", tick, actual)
			}
		}
	})
}

func TestSyntaxVariants(t *testing.T) {
	for text, expected := range map[string]string{
		" 0\t2 * * *\r\n": "2027-01-03T02:00:00Z",
		"@daily":          "2027-01-03T00:00:00Z",
		"@every 90s":      "2027-01-02T12:01:30Z",
		"0 9 ? * MON-fri": "2027-01-04T09:00:00Z",
		"0 0 29 feb *":    "2028-02-29T00:00:00Z",
	} {
		if actual := requireNoError(ParseSchedule(text, time.UTC)).Next(parseTime("2027-01-02T12:00:10Z")); !actual.Equal(parseTime(expected)) {
			t.Errorf("%q: got %v, expected %s", text, actual, expected)
		}
	}
}

func TestInvalidSchedules(t *testing.T) {
	for text, expected := range map[string]string{
		"":                      "is not a schedule",
		"0 0 2 * * *":           "found 6; there is no field for seconds",
		"0 0 2 * * ? 2027":      "found 7; there is no field for seconds, a year",
		"0 2 * *":               "expected exactly 5 fields, found 4",
		"0 2 * * 8":             "0 to 7, both Sunday",
		"0 2 * * Monday":        `"Monday" is not a number or a name`,
		"0 2 * * L":             `"L" is not a number or a name`,
		"0 2 * * 2#6":           "occurrence must be 1-5",
		"H 2 * * *":             "H is not supported",
		", 2 * * *":             "empty list",
		"@reboot":               "unrecognized descriptor",
		"@manual":               "unrecognized descriptor",
		"0 0 30 2 *":            "matches no date",
		"TZ=UTC":                "set timeZone",
		"CRON_TZ=UTC 0 2 * * *": "set timeZone",
		"@every 1d":             "units h, m and s",
		"@every 500ms":          "whole seconds",
	} {
		if _, err := ParseSchedule(text, time.UTC); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
	for _, name := range []string{"Local", "Paris", "+02:00"} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("time zone %q was accepted, expected an error", name)
		}
	}
}

func TestFindLatestDueTick(t *testing.T) {
	first := parseTime("2027-01-01T00:00:00Z")
	for _, c := range []struct {
		schedules   []string
		now, latest string
		earlier     int64
	}{
		{[]string{"@daily"}, "2027-01-01T00:00:00Z", "2027-01-01T00:00:00Z", 0},
		{[]string{"@hourly", "@daily"}, "2027-01-08T00:10:00Z", "2027-01-08T00:00:00Z", 7 * 24},
		{[]string{"* 0-11 * * *"}, "2037-01-01T18:00:00Z", "2037-01-01T11:59:00Z", maxMissedTicks},
		{[]string{"@every 1s"}, "2037-01-01T18:00:00Z", "2037-01-01T18:00:00Z", maxMissedTicks},
	} {
		var union Union
		for _, text := range c.schedules {
			union = append(union, requireNoError(ParseSchedule(text, time.UTC)))
		}
		if latest, earlier := FindLatestDueTick(union, first, parseTime(c.now)); !latest.Equal(parseTime(c.latest)) || earlier != c.earlier {
			t.Errorf("%q: got %v and %d, expected %s and %d", c.schedules, latest, earlier, c.latest, c.earlier)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"*/5 1-3 * jan sun", "@every 1h", "@weekly", ", , , , ,"} {
		f.Add(seed)
	}
	zone, now := requireNoError(LoadZone("Europe/Paris")), parseTime("2027-03-28T00:30:00Z")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSchedule(text, zone); err == nil && !s.Next(now).After(now) {
			t.Fatalf("%q has no next tick", text)
		}
	})
}
