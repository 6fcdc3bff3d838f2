package v1alpha1

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is the length of the unit d.
const Day = 24 * time.Hour

// Duration is whole numbers with the units d, h, m and s, largest first: 90s, 1h30m, 14d.
// +kubebuilder:validation:MaxLength=24
// +kubebuilder:validation:XValidation:rule="size(self) > 0 && self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')",message="must be whole numbers with the units d, h, m and s, largest first, such as 90s, 1h30m or 14d"
type Duration string

var (
	durationSyntax = regexp.MustCompile(`^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})m)?(?:(\d{1,8})s)?$`)
	durationUnits  = [...]struct {
		symbol string
		length time.Duration
	}{{"d", Day}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}}
)

// Parse converts d to a time.Duration.
func (d Duration) Parse() (time.Duration, error) {
	numbers := durationSyntax.FindStringSubmatch(string(d))
	if numbers == nil || d == "" {
		return 0, fmt.Errorf("%.40q is not a duration: write whole numbers with the units d, h, m and s, such as 90s, 1h30m or 14d", d)
	}
	var total time.Duration
	for i, unit := range durationUnits {
		// The pattern matches only digits or the empty string, which counts as zero.
		n, _ := strconv.Atoi(numbers[i+1])
		total += time.Duration(n) * unit.length
	}
	return total, nil
}

// ParseOrDefault parses d, or returns fallback if d is unset. Use it for fields that the schema has validated.
func (d Duration) ParseOrDefault(fallback time.Duration) time.Duration {
	if length, err := d.Parse(); err == nil {
		return length
	}
	return fallback
}

// FormatDuration formats a time.Duration as a Duration, rounded to the nearest second.
func FormatDuration(length time.Duration) Duration {
	remainder := length.Round(time.Second)
	if remainder <= 0 {
		return "0s"
	}
	var text strings.Builder
	for _, unit := range durationUnits {
		if n := remainder / unit.length; n > 0 {
			text.WriteString(strconv.FormatInt(int64(n), 10) + unit.symbol)
			remainder %= unit.length
		}
	}
	return Duration(text.String())
}
