package expr

import (
	"math"
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// numericAdapters wraps the functions that accept any mix of numeric types. JSON has one number type, so 7 and 7.0 must
// give the same result.
var numericAdapters = map[string]func(builtin meteredFunction) meteredFunction{
	operators.Add: adaptArithmetic, operators.Subtract: adaptArithmetic, operators.Multiply: adaptArithmetic,
	operators.Divide: adaptDivision, operators.Modulo: adaptModulo,
	"math.ceil": adaptRounding, "math.floor": adaptRounding, "math.round": adaptRounding, "math.trunc": adaptRounding,
	"math.isNaN": adaptDoubleFunction, "math.isInf": adaptDoubleFunction, "math.isFinite": adaptDoubleFunction,
}

func isNumber(val ref.Val) bool {
	switch val.(type) {
	case types.Int, types.Uint, types.Double:
		return true
	default:
		return false
	}
}

// promoteOperands converts two numbers of different types to the first of int, uint and double that represents both.
func promoteOperands(args []ref.Val) []ref.Val {
	a, b := args[0], args[1]
	if a.Type() == b.Type() || !isNumber(a) || !isNumber(b) {
		return args
	}
	if a.Type() != types.DoubleType && b.Type() != types.DoubleType {
		for _, to := range []ref.Type{types.IntType, types.UintType} {
			if both := convertNumbers(args, to); !slices.ContainsFunc(both, types.IsError) {
				return both
			}
		}
	}
	return convertNumbers(args, types.DoubleType)
}

func convertNumbers(args []ref.Val, to ref.Type) []ref.Val {
	converted := slices.Clone(args)
	for i, arg := range args {
		if isNumber(arg) {
			converted[i] = arg.ConvertToType(to)
		}
	}
	return converted
}

func adaptArithmetic(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val { return builtin(m, promoteOperands(args)) }
}

func adaptDoubleFunction(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val { return builtin(m, convertNumbers(args, types.DoubleType)) }
}

// adaptDivision uses floating-point division for integers with a remainder, which CEL would truncate.
func adaptDivision(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		if args = promoteOperands(args); hasRemainder(args[0], args[1]) {
			args = convertNumbers(args, types.DoubleType)
		}
		return builtin(m, args)
	}
}

func hasRemainder(a, b ref.Val) bool {
	switch dividend := a.(type) {
	case types.Int:
		divisor, _ := b.(types.Int)
		return divisor != 0 && dividend%divisor != 0
	case types.Uint:
		divisor, _ := b.(types.Uint)
		return divisor != 0 && dividend%divisor != 0
	default:
		return false
	}
}

func adaptModulo(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		args = promoteOperands(args)
		dividend, _ := args[0].(types.Double)
		if divisor, ok := args[1].(types.Double); ok && isNumber(args[0]) {
			// math.Mod iterates once per bit of difference between the two exponents.
			_, high := math.Frexp(float64(dividend))
			_, low := math.Frexp(float64(divisor))
			m.addCost(max(high-low, 0))
			return types.Double(math.Mod(float64(dividend), float64(divisor)))
		}
		return builtin(m, args)
	}
}

// adaptRounding returns an integer argument unchanged, to preserve its precision.
func adaptRounding(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		if isNumber(args[0]) && args[0].Type() != types.DoubleType {
			return args[0]
		}
		return builtin(m, args)
	}
}

func adaptDoubleConversion(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		if digits, ok := args[0].(longInteger); ok {
			return builtin(m, []ref.Val{types.String(digits)})
		}
		return builtin(m, args)
	}
}
