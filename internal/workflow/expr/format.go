package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// normalizeNumber converts a finite double to its canonical form in a Value, so that 7.0 is 7 and -0.0 is 0. It returns
// any other val unchanged.
func normalizeNumber(val ref.Val) ref.Val {
	if d, ok := val.(types.Double); ok && !math.IsNaN(float64(d)) && !math.IsInf(float64(d), 0) {
		return newFloat(float64(d)).scalar
	}
	return val
}

// formatNumber returns the text of a number in decimal notation, with no exponent. It also takes a boolean.
func formatNumber(val ref.Val) string {
	val = normalizeNumber(val)
	if d, ok := val.(types.Double); ok {
		return strconv.FormatFloat(float64(d), 'f', -1, 64)
	}
	return string(appendLiteral(nil, val))
}

// adaptStringConversion makes string() write a number as a template does. CEL would write 1234567.5 as 1.2345675e+06.
func adaptStringConversion(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		switch args[0].(type) {
		case types.Double, longInteger:
			text := formatNumber(args[0])
			m.addCost(costMember + len(text)/bytesPerUnit)
			return types.String(text)
		default:
			return builtin(m, args)
		}
	}
}

// formatClause matches one clause of format(), or the escape %%.
var formatClause = regexp.MustCompile(`%(\.\d*)?.`)

// adaptFormat makes format() write lists and maps as JSON, as a template does, and integers with all their digits. It
// adds the cost of the longest output of each clause.
func adaptFormat(builtin meteredFunction) meteredFunction {
	const costClause = 64
	return func(m *costMeter, args []ref.Val) ref.Val {
		items, ok := copyListItems(m, args[1])
		if !ok || args[0].Type() != types.StringType {
			return types.NoSuchOverloadErr()
		}
		m.addCost(getTextSize(args[0])/2 + costAccess*strings.Count(getStringOrEmpty(args[0]), "%"))
		for i, item := range items {
			if item.Type().HasTrait(traits.IterableType) {
				if items[i] = encodeJSON(m, items[i:]); types.IsError(items[i]) {
					return items[i]
				}
			}
			m.addCost(costClause + 3*computeTextCost(items[i]))
		}
		remaining := items
		format := formatClause.ReplaceAllStringFunc(getStringOrEmpty(args[0]), func(clause string) string {
			if clause != "%%" && len(remaining) > 0 {
				clause, remaining[0] = rewriteClause(clause, normalizeNumber(remaining[0]))
				remaining = remaining[1:]
			}
			return clause
		})
		return builtin(m, []ref.Val{types.String(format), newList(items)})
	}
}

// rewriteClause returns the clause and the argument to pass to CEL, which rounds an integer to a double for %f and does
// not support longInteger.
func rewriteClause(clause string, arg ref.Val) (string, ref.Val) {
	const defaultPrecision, maxPrecision = 6, 100
	_, long := arg.(longInteger)
	if !long && arg.Type() != types.IntType && arg.Type() != types.UintType {
		return clause, arg
	}
	precision, err := strconv.Atoi(strings.Trim(clause, "%.f"))
	if clause == "%f" {
		precision, err = defaultPrecision, nil
	}
	switch {
	case strings.HasSuffix(clause, "f") && err == nil && precision <= maxPrecision:
		return "%s", types.String(strings.TrimSuffix(formatNumber(arg)+"."+strings.Repeat("0", precision), "."))
	case long && (clause == "%s" || clause == "%d"):
		return "%s", types.String(formatNumber(arg))
	case long && strings.HasSuffix(clause, "e"):
		return clause, arg.ConvertToType(types.DoubleType)
	default:
		return clause, arg
	}
}
