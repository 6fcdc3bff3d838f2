package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	cronjob "github.com/robfig/cron/v3"
	"pgregory.net/rapid"
)

func TestExtendedSyntax(t *testing.T) {
	// 2027-01-01 is a Friday.
	for text, expected := range map[string]string{
		"0 3 * * 7":       "2027-01-03 2027-01-10 2027-01-17",
		"0 3 * * 5-7":     "2027-01-01 2027-01-02 2027-01-03 2027-01-08",
		"0 3 * * 1-7/2":   "2027-01-01 2027-01-03 2027-01-04 2027-01-06",
		"0 3 * * MON-SUN": "2027-01-01 2027-01-02 2027-01-03 2027-01-04 2027-01-05 2027-01-06 2027-01-07",
		"0 3 * * sat-sun": "2027-01-02 2027-01-03 2027-01-09",
		"0 3 * * FRI-MON": "2027-01-01 2027-01-02 2027-01-03 2027-01-04 2027-01-08",
		"0 3 L * *":       "2027-01-31 2027-02-28 2027-03-31",
		"0 3 15,l 2 ?":    "2027-02-15 2027-02-28 2028-02-15 2028-02-29",
		"0 3 L-1 * *":     "2027-01-30 2027-02-27",
		"0 3 LW * *":      "2027-01-29 2027-02-26",
		"0 3 2W * *":      "2027-01-01 2027-02-02",
		"0 3 * * 5L":      "2027-01-29 2027-02-26 2027-03-26",
		"0 3 * JUL fril":  "2027-07-30 2028-07-28",
		"0 3 ? * 1L,7L":   "2027-01-25 2027-01-31 2027-02-22",
		"0 3 * * 2#2":     "2027-01-12 2027-02-09 2027-03-09",
		"0 3 1 * TUE#2":   "2027-01-01 2027-01-12 2027-02-01",
		"0 3 * 2 MON#5":   "2044-02-29 2072-02-29 2112-02-29",
	} {
		for _, zoneName := range []string{"UTC", "Pacific/Auckland", "America/New_York"} {
			zone := requireNoError(LoadZone(zoneName))
			parsed, tick := requireNoError(ParseSchedule(text, zone)), time.Date(2027, 1, 1, 0, 0, 0, 0, zone)
			for date := range strings.FieldsSeq(expected) {
				tick = parsed.Next(tick)
				if actual := tick.In(zone).Format(time.DateTime); actual != date+" 03:00:00" {
					t.Errorf("%q in %s: got %s, expected 03:00 on %s", text, zone, actual, date)
				}
			}
		}
	}
}

func TestExtendedSyntaxFollowsDSTRules(t *testing.T) {
	lastSunday := requireNoError(ParseSchedule("30 2 * 3,10 7L", requireNoError(LoadZone("Europe/Paris"))))
	actual := listTicks(lastSunday, parseTime("2027-01-01T00:00:00Z"), parseTime("2028-01-01T00:00:00Z"))
	if len(actual) != 2 || !actual[0].Equal(parseTime("2027-03-28T03:00:00+02:00")) || !actual[1].Equal(parseTime("2027-10-31T02:30:00+02:00")) {
		t.Errorf("got %v, expected one tick on each day of a DST transition", actual)
	}
}

// generateField generates a field in CronJob's syntax, with values from low to high.
func generateField(low, high int, names ...string) *rapid.Generator[string] {
	item := rapid.Custom(func(t *rapid.T) string {
		drawValue := func(from int) (int, string) {
			value := rapid.IntRange(from, high).Draw(t, "value")
			if len(names) > 0 && rapid.Bool().Draw(t, "named") {
				return value, names[value-low]
			}
			return value, fmt.Sprintf(rapid.SampledFrom([]string{"%d", "%02d"}).Draw(t, "format"), value)
		}
		start, startText := drawValue(low)
		_, endText := drawValue(start)
		text := rapid.SampledFrom([]string{"*", "?", startText, startText + "-" + endText}).Draw(t, "range")
		if rapid.Bool().Draw(t, "stepped") {
			text += fmt.Sprintf("/%d", rapid.IntRange(1, 2*high).Draw(t, "step"))
		}
		return text
	})
	return rapid.Map(rapid.SliceOfN(item, 1, 3), func(items []string) string { return strings.Join(items, ",") })
}

// The reference is the library that Kubernetes' CronJob controller uses.
func TestTicksEqualCronJobTicks(t *testing.T) {
	descriptors := rapid.SampledFrom(strings.Fields("@yearly @annually @monthly @weekly @daily @midnight @hourly"))
	fiveFields := rapid.Custom(func(t *rapid.T) string {
		return strings.Join([]string{
			generateField(0, 59).Draw(t, "minute"), generateField(0, 23).Draw(t, "hour"), generateField(1, 31).Draw(t, "day"),
			generateField(1, 12, strings.Fields("jan FEB Mar apr may jun JUL aug sep oct nov dec")...).Draw(t, "month"),
			generateField(0, 6, strings.Fields("SUN mon Tue WED thu fri sat")...).Draw(t, "weekday"),
		}, " ")
	})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(fiveFields, fiveFields, fiveFields, descriptors).Draw(t, "schedule")
		reference := requireNoError(cronjob.ParseStandard(text))
		parsed, err := ParseSchedule(text, time.UTC)
		if neverTicks := reference.Next(parseTime("2027-01-01T00:00:00Z")).IsZero(); neverTicks != (err != nil) {
			t.Fatalf("%q: got the error %v", text, err)
		} else if neverTicks {
			return
		}
		for range 20 {
			after := time.Unix(rapid.Int64Range(1_800_000_000, 2_000_000_000).Draw(t, "after"), 0).UTC()
			if actual, expected := parsed.Next(after), reference.Next(after); !actual.Equal(expected) {
				t.Fatalf("%q after %v: got %v, expected %v", text, after, actual, expected)
			}
		}
	})
}
