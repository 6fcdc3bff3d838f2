package v1alpha1_test

import (
	"strings"
	"testing"
	"time"

	api "sluice.dev/sluice/api/v1alpha1"
)

var validDurations = map[api.Duration]time.Duration{
	"0s": 0, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "14d": 14 * api.Day, "1d1s": api.Day + time.Second, "007m": 7 * time.Minute,
}

func TestParseDuration(t *testing.T) {
	for text, expected := range validDurations {
		if actual, err := text.Parse(); actual != expected || err != nil {
			t.Errorf("%s is %s, %v; expected %s", text, actual, err, expected)
		}
	}
	for _, text := range []api.Duration{"", "5", "1.5d", "30m1h", "-1s", "1ms", "1H", " 1s", "1s\n", "99999d", "٣s"} {
		if _, err := text.Parse(); err == nil || !strings.Contains(err.Error(), "such as 90s") || text.ParseOrDefault(time.Hour) != time.Hour {
			t.Errorf("%q is not rejected with an example: %v", text, err)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for text := range validDurations {
		f.Add(string(text))
	}
	f.Add("9999d99999h999999m99999999s")
	f.Fuzz(func(t *testing.T, text string) {
		length, err := api.Duration(text).Parse()
		if err != nil {
			return
		}
		if standard, err := time.ParseDuration(text); length < 0 || err == nil && standard != length {
			t.Fatalf("%q is %s, but time.ParseDuration returns %s", text, length, standard)
		}
		if formatted := api.FormatDuration(length); length < 10_000*api.Day && formatted.ParseOrDefault(-1) != length {
			t.Fatalf("%q is %s, which is formatted as %s", text, length, formatted)
		}
	})
}
