package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Kind is the JSON type of a Value.
type Kind string

// The kinds of JSON value.
const (
	KindNull    Kind = "Null"
	KindString  Kind = "String"
	KindNumber  Kind = "Number"
	KindBoolean Kind = "Boolean"
	KindObject  Kind = "Object"
	KindArray   Kind = "Array"
)

// Value is an immutable JSON value, safe for concurrent use. The zero Value is null.
type Value struct {
	// scalar stores numbers in canonical form, so that equal scalars compare equal with ==.
	scalar     ref.Val
	collection *collection
	// size is the length of the JSON encoding, precomputed so that limits can be checked without encoding.
	size int
}

// collection is the content of an array or an object.
type collection struct {
	kind   Kind
	items  []Value
	fields map[string]Value
	keys   []string
	depth  int
}

// NewString returns s as a Value. JSON is Unicode, so bytes that are not UTF-8 become U+FFFD.
func NewString(s string) Value {
	s = strings.ToValidUTF8(s, "\uFFFD")
	return Value{scalar: types.String(s), size: computeQuotedSize(s)}
}

// NewInt returns n as a Value.
func NewInt(n int64) Value { return newScalar(types.Int(n)) }

// NewBool returns b as a Value.
func NewBool(b bool) Value { return newScalar(types.Bool(b)) }

// NewArray returns an array of items, which the caller must not change afterwards.
func NewArray(items []Value) Value {
	v := newCollection(&collection{kind: KindArray, items: items}, len(items))
	for _, item := range items {
		v.addMemberSize(item)
	}
	return v
}

// NewObject returns an object of fields, which the caller must not change afterwards. Invalid UTF-8 in keys becomes U+FFFD.
func NewObject(fields map[string]Value) Value {
	keys := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(keys)
	if slices.ContainsFunc(keys, func(key string) bool { return !utf8.ValidString(key) }) {
		sanitized := make(map[string]Value, len(keys))
		for _, key := range keys {
			sanitized[NewString(key).ToText()] = fields[key]
		}
		return NewObject(sanitized)
	}
	v := newCollection(&collection{kind: KindObject, fields: fields, keys: keys}, len(fields))
	for key, field := range fields {
		v.size += computeQuotedSize(key) + len(":")
		v.addMemberSize(field)
	}
	return v
}

func newCollection(g *collection, memberCount int) Value {
	g.depth = 1
	commas := max(memberCount-1, 0)
	return Value{collection: g, size: len("[]") + commas}
}

func (v *Value) addMemberSize(member Value) {
	v.size += member.Size()
	v.collection.depth = max(v.collection.depth, member.getDepth()+1)
}

// newScalar returns a Value for a boolean, or for a number that is already in canonical form.
func newScalar(scalar ref.Val) Value {
	var buf [32]byte
	return Value{scalar: scalar, size: len(appendLiteral(buf[:0], scalar))}
}

func newUint(n uint64) Value {
	if n <= math.MaxInt64 {
		return NewInt(int64(n))
	}
	return newScalar(types.Uint(n))
}

// newFloat returns a Value for the finite number f, stored as an integer if it is integral and fits in 64 bits.
func newFloat(f float64) Value {
	switch {
	case f != math.Trunc(f) || f < math.MinInt64 || f >= 1<<64:
		return newScalar(types.Double(f))
	case f < 0:
		return NewInt(int64(f))
	default:
		return newUint(uint64(f))
	}
}

// Kind returns the JSON type of v.
func (v Value) Kind() Kind {
	if v.collection != nil {
		return v.collection.kind
	}
	switch v.scalar.(type) {
	case nil:
		return KindNull
	case types.String:
		return KindString
	case types.Bool:
		return KindBoolean
	default:
		return KindNumber
	}
}

// ToText returns a string unchanged, null as "", a number with no exponent, and any other value as JSON.
func (v Value) ToText() string {
	switch scalar := v.scalar.(type) {
	case types.String:
		return string(scalar)
	case types.Double:
		return formatNumber(scalar)
	}
	if v.Kind() == KindNull {
		return ""
	}
	return string(v.ToJSON())
}

// Size returns the length of the JSON encoding of v in constant time.
func (v Value) Size() int {
	if v.size == 0 {
		return len("null")
	}
	return v.size
}

// Len returns the number of members of an array or object, and 0 for anything else.
func (v Value) Len() int {
	if v.collection == nil {
		return 0
	}
	return len(v.collection.items) + len(v.collection.keys)
}

// GetItem returns item i of an array, or null if there is none.
func (v Value) GetItem(i int) Value {
	if v.collection == nil || i < 0 || i >= len(v.collection.items) {
		return Value{}
	}
	return v.collection.items[i]
}

// GetField returns the named field of an object, and whether there is one.
func (v Value) GetField(name string) (Value, bool) {
	if v.collection == nil {
		return Value{}, false
	}
	field, ok := v.collection.fields[name]
	return field, ok
}

// GetKeys returns the sorted keys of an object.
func (v Value) GetKeys() []string {
	if v.collection == nil {
		return nil
	}
	return slices.Clone(v.collection.keys)
}

// Equal reports whether v and other are the same JSON value.
func (v Value) Equal(other Value) bool {
	if v.collection == nil || other.collection == nil || v.collection == other.collection {
		return v == other
	}
	return v.size == other.size && v.collection.kind == other.collection.kind &&
		slices.EqualFunc(v.collection.items, other.collection.items, Value.Equal) &&
		maps.EqualFunc(v.collection.fields, other.collection.fields, Value.Equal)
}

func (v Value) getDepth() int {
	if v.collection == nil {
		return 0
	}
	return v.collection.depth
}
