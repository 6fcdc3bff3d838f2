package expr

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// convertToValue converts the CEL result of an expression to a JSON Value.
func convertToValue(m *costMeter, val ref.Val) (Value, error) {
	m.addCost(costMember + computeTextCost(val))
	switch v := val.(type) {
	case valueWrapper:
		return v.unwrapValue(), nil
	case traits.Lister:
		return convertList(m, v)
	case traits.Mapper:
		return convertMap(m, v)
	case *types.Optional:
		if !v.HasValue() {
			return Value{}, nil
		}
		return convertToValue(m, v.GetValue())
	default:
		return convertScalar(val)
	}
}

func convertScalar(val ref.Val) (Value, error) {
	switch v := val.(type) {
	case types.Null:
		return Value{}, nil
	case types.Bool, types.Int, longInteger:
		return newScalar(v), nil
	case types.Uint:
		return newUint(uint64(v)), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return Value{}, fmt.Errorf("the result contains %v, which is not a JSON number", v)
		}
		return newFloat(float64(v)), nil
	case types.String:
		return NewString(string(v)), nil
	case types.Bytes:
		if !utf8.Valid(v) {
			return Value{}, errors.New("the result contains bytes that are not UTF-8 text; use base64.encode()")
		}
		return NewString(string(v)), nil
	case types.Timestamp:
		return NewString(v.UTC().Format(time.RFC3339Nano)), nil
	case types.Duration:
		return NewString(formatDuration(v.Duration)), nil
	default:
		return Value{}, fmt.Errorf("the result contains a %s, which has no JSON form", getTypeName(val))
	}
}

func convertList(m *costMeter, list traits.Lister) (Value, error) {
	m.addCost(3*costList + countMembers(list))
	items := make([]Value, 0, countMembers(list))
	for member := range iterateMembers(list) {
		item, err := convertToValue(m, member)
		if err != nil {
			return Value{}, err
		}
		items = append(items, item)
	}
	return NewArray(items), nil
}

func convertMap(m *costMeter, mapper traits.Mapper) (Value, error) {
	m.addCost(costMap)
	fields := make(map[string]Value, countMembers(mapper))
	for key := range iterateMembers(sortMapKeys(m, mapper)) {
		name, err := convertToValue(m, key)
		if err != nil {
			return Value{}, err
		}
		if _, duplicate := fields[name.ToText()]; duplicate {
			return Value{}, fmt.Errorf("two keys of a map are both %s in JSON", quoteName(name.ToText()))
		}
		if fields[name.ToText()], err = convertToValue(m, mapper.Get(key)); err != nil {
			return Value{}, err
		}
	}
	return NewObject(fields), nil
}
