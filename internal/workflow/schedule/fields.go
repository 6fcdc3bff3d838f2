package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	fieldCount   = 5
	weekdayIndex = 4
	// maxSearchYears is the longest gap between two ticks: a fifth Monday in February, across a year such as 2100.
	maxSearchYears = 40
)

// parser accepts all of CronJob's syntax with CronJob's meaning, and adds L, W and #.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.RobfigCompat | cron.Extended).
	WithMaxSearchYears(maxSearchYears)

var (
	// lastWeekday matches 5L and FRIL, which the library spells 5#L and FRI#L.
	lastWeekday = regexp.MustCompile(`(?i)\b(\d|[a-z]{3})L\b`)
	jenkinsHash = regexp.MustCompile(`\bH\b`)
)

// parseFields parses five fields, or a descriptor such as @daily. The result matches times in UTC.
func parseFields(text string) (*cron.SpecSchedule, error) {
	switch fields := strings.Fields(text); {
	case strings.HasPrefix(text, "@"):
	case len(fields) > fieldCount:
		return nil, fmt.Errorf("expected exactly 5 fields, found %d; there is no field for seconds, a year or a command", len(fields))
	case jenkinsHash.MatchString(text):
		return nil, errors.New("H is not supported; choose a number") //nolint:staticcheck // H is the token that the user wrote.
	case len(fields) == fieldCount:
		fields[weekdayIndex] = lastWeekday.ReplaceAllString(fields[weekdayIndex], "${1}#L")
		text = strings.Join(fields, " ")
	}
	parsed, err := parser.Parse(text)
	if numberError, ok := errors.AsType[*strconv.NumError](err); ok {
		return nil, fmt.Errorf("%q is not a number or a name that its field accepts", numberError.Num)
	} else if err != nil {
		return nil, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	switch {
	case !ok:
		return nil, errors.New("unrecognized descriptor")
	case spec.Minute == 0 || spec.Hour == 0:
		return nil, errors.New("the minute or hour field is an empty list")
	}
	spec.Location = time.UTC
	return spec, nil
}
