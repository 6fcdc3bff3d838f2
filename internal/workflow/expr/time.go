package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/schedule"
)

func declareTimeFunctions() []cel.EnvOption {
	text, instant := cel.StringType, cel.TimestampType
	return []cel.EnvOption{
		declareFunction("formatTime", nil, text, instant, text),
		declareFunction("formatTime", nil, text, instant, text, text),
		declareFunction("parseTime", nil, instant, text, text),
		declareFunction("parseTime", nil, instant, text, text, text),
	}
}

func formatTime(m *costMeter, args []ref.Val) ref.Val {
	instant, ok := args[0].(types.Timestamp)
	if !ok || !areStrings(args[1:]) {
		return types.NoSuchOverloadErr()
	}
	m.addCost(estimateTimeCost(args[:2]))
	layout, zone, err := parseLayoutAndZone(m, args[1:])
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(instant.In(zone).Format(layout))
}

func parseTime(m *costMeter, args []ref.Val) ref.Val {
	if !areStrings(args) {
		return types.NoSuchOverloadErr()
	}
	m.addCost(estimateTimeCost(args[:2]))
	layout, zone, err := parseLayoutAndZone(m, args[1:])
	if err != nil {
		return types.WrapErr(err)
	}
	instant, err := time.ParseInLocation(layout, getStringOrEmpty(args[0]), zone)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Timestamp{Time: instant.UTC()}
}

func areStrings(args []ref.Val) bool {
	return !slices.ContainsFunc(args, func(arg ref.Val) bool { return arg.Type() != types.StringType })
}

// loadZone loads the time zone name and caches it in m, so costZone is added once per evaluation.
func loadZone(m *costMeter, name string) (*time.Location, error) {
	m.addCost(costAccess + len(name)/bytesPerUnit)
	if zone, ok := m.zones[name]; ok {
		return zone, nil
	}
	m.addCost(costZone + len(name))
	zone, err := schedule.LoadZone(name)
	if err != nil {
		return nil, err
	}
	if m.zones == nil {
		m.zones = map[string]*time.Location{}
	}
	m.zones[name] = zone
	return zone, nil
}

// nonGoLayout matches strftime and Java format specifiers, which Go would print literally.
var nonGoLayout = regexp.MustCompile(`%[A-Za-z]|YY|yy|\b(MM|DD|dd|HH|mm|ss)\b`)

func parseLayoutAndZone(m *costMeter, args []ref.Val) (string, *time.Location, error) {
	layout := getStringOrEmpty(args[0])
	if nonGoLayout.MatchString(layout) {
		return "", nil, fmt.Errorf(`%s is not a layout; write the time "2006-01-02 15:04:05" in the required format`, quoteName(layout))
	}
	if len(args) == 1 {
		return layout, time.UTC, nil
	}
	zone, err := loadZone(m, getStringOrEmpty(args[1]))
	return layout, zone, err
}

// adaptTimeAccessor wraps accessors such as getHours, which accept a zone name or an offset such as "+02:00".
func adaptTimeAccessor(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		instant, ok := args[0].(types.Timestamp)
		if !ok || len(args) == 1 || args[1].Type() != types.StringType {
			return builtin(m, args)
		}
		m.addCost(costTime + getTextSize(args[1]))
		if strings.Contains(getStringOrEmpty(args[1]), ":") {
			return builtin(m, args)
		}
		zone, err := loadZone(m, getStringOrEmpty(args[1]))
		if err != nil {
			return types.WrapErr(err)
		}
		_, offset := instant.In(zone).Zone()
		wallClock := instant.UTC().Add(time.Duration(offset) * time.Second)
		return builtin(m, []ref.Val{types.Timestamp{Time: wallClock}})
	}
}

// adaptTimestampConversion adds the expected format to the error of timestamp() for an invalid string.
func adaptTimestampConversion(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		result := builtin(m, args)
		if text, ok := args[0].(types.String); ok && types.IsError(result) {
			return types.NewErr(`%s is not a timestamp; write one such as "2026-01-31T09:00:00Z", or use parseTime()`, quoteName(string(text)))
		}
		return result
	}
}

// adaptDurationConversion makes duration() accept days, as in "14d" and "1d12h", like the duration fields of a workflow.
func adaptDurationConversion(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		text, ok := args[0].(types.String)
		if !ok {
			return builtin(m, args)
		}
		m.addCost(costTime + 2*len(text))
		if d, err := time.ParseDuration(string(text)); err == nil {
			return types.Duration{Duration: d}
		}
		magnitude, negative := strings.CutPrefix(string(text), "-")
		d, err := v1alpha1.Duration(magnitude).Parse()
		if err != nil {
			return types.WrapErr(err)
		}
		if negative {
			d = -d
		}
		return types.Duration{Duration: d}
	}
}

// formatDuration formats d in the syntax of a workflow's duration fields, rounded to the nearest second.
func formatDuration(d time.Duration) string {
	if d.Round(time.Second) < 0 {
		return "-" + string(v1alpha1.FormatDuration(d.Abs()))
	}
	return string(v1alpha1.FormatDuration(d))
}
