package expr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// ParseJSON parses exactly one JSON value. Integers of any length keep their precision.
func ParseJSON(data []byte) (Value, error) {
	if !utf8.Valid(data) {
		return Value{}, errors.New("invalid JSON: the text is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	err := decoder.Decode(&decoded)
	if err != nil || len(bytes.TrimLeft(data[decoder.InputOffset():], jsonWhitespace)) > 0 {
		return Value{}, cmp.Or(findSyntaxError(data), err)
	}
	return convertDecodedJSON(decoded)
}

func convertDecodedJSON(decoded any) (v Value, err error) {
	switch d := decoded.(type) {
	case string:
		return NewString(d), nil
	case bool:
		return NewBool(d), nil
	case json.Number:
		return parseNumber(string(d))
	case []any:
		items := make([]Value, len(d))
		for i, item := range d {
			if items[i], err = convertDecodedJSON(item); err != nil {
				return Value{}, err
			}
		}
		return NewArray(items), nil
	case map[string]any:
		fields := make(map[string]Value, len(d))
		for key, field := range d {
			if fields[key], err = convertDecodedJSON(field); err != nil {
				return Value{}, err
			}
		}
		return NewObject(fields), nil
	default:
		return Value{}, nil
	}
}

func parseNumber(text string) (Value, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	if strings.ContainsAny(text, "eE") || strings.Trim(fraction, "0") != "" {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return Value{}, errors.New("invalid JSON: a number is beyond 1.8e308; quote it to keep it as text")
		}
		return newFloat(f), nil
	}
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
		return NewInt(n), nil
	}
	if n, err := strconv.ParseUint(whole, 10, 64); err == nil {
		return newUint(n), nil
	}
	return newScalar(longInteger(whole)), nil
}

// ToJSON returns the canonical encoding of v: compact, with sorted keys, no HTML escaping, and 1.0 as 1.
func (v Value) ToJSON() []byte { return v.appendJSON(make([]byte, 0, v.Size())) }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.ToJSON(), nil }

func (v Value) appendJSON(out []byte) []byte {
	switch v.Kind() {
	case KindString:
		return appendQuoted(out, v.ToText())
	case KindArray:
		out = append(out, '[')
		for i, item := range v.collection.items {
			out = item.appendJSON(appendComma(out, i))
		}
		return append(out, ']')
	case KindObject:
		out = append(out, '{')
		for i, key := range v.collection.keys {
			out = append(appendQuoted(appendComma(out, i), key), ':')
			out = v.collection.fields[key].appendJSON(out)
		}
		return append(out, '}')
	default:
		return appendLiteral(out, v.scalar)
	}
}

func appendComma(out []byte, member int) []byte {
	if member == 0 {
		return out
	}
	return append(out, ',')
}

func appendLiteral(out []byte, scalar ref.Val) []byte {
	switch s := scalar.(type) {
	case types.Bool:
		return strconv.AppendBool(out, bool(s))
	case types.Int:
		return strconv.AppendInt(out, int64(s), 10)
	case types.Uint:
		return strconv.AppendUint(out, uint64(s), 10)
	case longInteger:
		return append(out, s...)
	case types.Double:
		// Use an exponent for a very large double, which would otherwise be parsed back as an exact integer.
		if magnitude := math.Abs(float64(s)); magnitude < 1e-6 || magnitude >= 1<<63 {
			return strconv.AppendFloat(out, float64(s), 'e', -1, 64)
		}
		return strconv.AppendFloat(out, float64(s), 'f', -1, 64)
	default:
		return append(out, "null"...)
	}
}

// escapes holds the JSON escape of each byte that needs one.
var escapes = func() [256]string {
	table := [256]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}
	for c := range ' ' {
		if table[c] == "" {
			table[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	return table
}()

func computeQuotedSize(s string) int {
	size := len(`""`)
	for i := range len(s) {
		size += max(len(escapes[s[i]]), 1)
	}
	return size
}

func appendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	unescapedStart := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			out = append(append(out, s[unescapedStart:i]...), escape...)
			unescapedStart = i + 1
		}
	}
	return append(append(out, s[unescapedStart:]...), '"')
}
