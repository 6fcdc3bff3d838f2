package expr

import (
	"cmp"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// getMember implements a.b and a[b]. If a is an optional, it behaves like a.?b.
func getMember(m *costMeter, args []ref.Val) ref.Val {
	if _, optional := args[0].(*types.Optional); optional {
		return getOptionalMember(m, args)
	}
	if val, found := findMember(m, args[0], args[1]); found {
		return val
	}
	return types.WrapErr(missingMemberError{args[0], args[1]})
}

// getOptionalMember implements a.?b and a[?b]. It treats null as absent, because an unset input and the output of a
// skipped step are null.
func getOptionalMember(m *costMeter, args []ref.Val) ref.Val {
	if receiver, ok := unwrapOptional(args[0]); ok {
		if val, found := findMember(m, receiver, args[1]); found && val != types.NullValue {
			return types.OptionalOf(val)
		}
	}
	return types.OptionalNone
}

func hasMember(m *costMeter, args []ref.Val) ref.Val {
	_, ok := unwrapOptional(getOptionalMember(m, args))
	return types.Bool(ok)
}

// unwrapOptional returns the value of an optional, or val itself. It returns false for an empty optional or null.
func unwrapOptional(val ref.Val) (ref.Val, bool) {
	if optional, ok := val.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil, false
		}
		return optional.GetValue(), true
	}
	return val, val != types.NullValue
}

func findMember(m *costMeter, receiver, key ref.Val) (ref.Val, bool) {
	m.addCost(computeTextCost(key))
	switch o := receiver.(type) {
	case traits.Mapper:
		if _, double := key.(types.Double); double || isKey(key) {
			return o.Find(key)
		}
	case traits.Lister:
		if isNumber(key) {
			if i, err := types.GetOrError(key); err == nil && i >= 0 && i < countMembers(o) {
				return o.Get(types.Int(i)), true
			}
		}
	}
	return nil, false
}

// missingMemberError reports a missing key or index, with the available keys or the list length.
type missingMemberError struct{ owner, key ref.Val }

func (e missingMemberError) Error() string {
	key := getTypeName(e.key)
	if isNumber(e.key) {
		key = formatNumber(e.key)
	} else if isKey(e.key) {
		key = fmt.Sprint(e.key)
	}
	switch owner := e.owner.(type) {
	case traits.Mapper:
		if e.key.Type() != types.StringType {
			return fmt.Sprintf("no key %s; the keys of a JSON object are strings, so convert with string()", key)
		}
		var keys []string
		for other := range iterateMembers(owner) {
			keys = append(keys, fmt.Sprint(other))
		}
		slices.Sort(keys)
		return describeUnknownName("key", key, keys)
	case traits.Lister:
		if isNumber(e.key) {
			return fmt.Sprintf("no index %s in a list of %d items", key, countMembers(owner))
		}
	case types.Null:
		return fmt.Sprintf("cannot read %s of null; give a default, as in a.?b.orValue(\"\")", quoteName(key))
	case types.String:
		advice := cmp.Or(ExplainUnparsedJSON(string(owner)), "; if it holds JSON, use fromJSON()")
		return fmt.Sprintf("cannot read %s of a string%s", quoteName(key), advice)
	}
	return fmt.Sprintf("cannot read %s of a value of type %s", quoteName(key), getTypeName(e.owner))
}

// prepareIteration adds the cost of all iterations over args[0], at args[1] units each, and makes their order
// deterministic.
func prepareIteration(m *costMeter, args []ref.Val) ref.Val {
	iterationCost, _ := args[1].(types.Int)
	m.addCost(countMembers(args[0]) * int(iterationCost))
	switch iterable := args[0].(type) {
	case traits.Lister:
		return iterable
	case traits.Mapper:
		return sortMapKeys(m, iterable)
	default:
		return types.WrapErr(notIterableError{iterable})
	}
}

// notIterableError reports a comprehension over a value that is not a list or a map. Its message is built lazily.
type notIterableError struct{ value ref.Val }

func (e notIterableError) Error() string {
	return "cannot iterate over " + getTypeName(e.value) + cmp.Or(ExplainUnparsedJSON(getStringOrEmpty(e.value)), "; expected a list or a map")
}

// orderedMap is a map that iterates in the order of its keys.
type orderedMap struct {
	traits.Mapper
	keys []ref.Val
}

func (o orderedMap) Iterator() traits.Iterator { return newList(o.keys).Iterator() }

func sortMapKeys(m *costMeter, mapper traits.Mapper) traits.Mapper {
	if _, sorted := mapper.(*objectView); sorted {
		return mapper
	}
	m.addCost(costMap)
	keys := slices.Collect(iterateMembers(mapper))
	addSortCost(m, keys)
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if a.Type() != b.Type() {
			return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
		}
		order, _ := compareValues(a, b)
		return order
	})
	return orderedMap{mapper, keys}
}

// newAccumulator returns a mutable list or map to replace the empty initial accumulator of a comprehension.
func newAccumulator(_ *costMeter, args []ref.Val) ref.Val {
	if _, isMap := args[0].(traits.Mapper); isMap {
		return types.NewMutableMap(types.DefaultTypeAdapter, map[ref.Val]ref.Val{})
	}
	return types.NewMutableList(types.DefaultTypeAdapter)
}

// freezeAccumulator returns the immutable result of a comprehension.
func freezeAccumulator(_ *costMeter, args []ref.Val) ref.Val {
	switch accumulator := args[0].(type) {
	case traits.MutableLister:
		return accumulator.ToImmutableList()
	case traits.MutableMapper:
		return accumulator.ToImmutableMap()
	default:
		return accumulator
	}
}

// appendItems appends args[1] to the accumulator args[0], in place.
func appendItems(_ *costMeter, args []ref.Val) ref.Val {
	if result, ok := args[0].(traits.Adder); ok {
		return result.Add(args[1])
	}
	return types.NoSuchOverloadErr()
}

// insertEntries inserts a key and a value, or all entries of a map, into the accumulator args[0].
func insertEntries(m *costMeter, args []ref.Val) ref.Val {
	result, _ := args[0].(traits.Mapper)
	if len(args) == 3 {
		m.addCost(2*costAccess + computeTextCost(args[1]))
		return types.InsertMapKeyValue(result, args[1], args[2])
	}
	entries, ok := args[1].(traits.Mapper)
	if !ok {
		return types.NewErr("transformMapEntry() needs a map for each entry, got %s", getTypeName(args[1]))
	}
	for key := range iterateMembers(sortMapKeys(m, entries)) {
		inserted := insertEntries(m, []ref.Val{result, key, entries.Get(key)})
		if result, ok = inserted.(traits.Mapper); !ok {
			return inserted
		}
	}
	return result
}

func getLastArgument(_ *costMeter, args []ref.Val) ref.Val { return args[len(args)-1] }

func requireBoolean(_ *costMeter, args []ref.Val) ref.Val {
	if _, ok := args[0].(types.Bool); !ok {
		return types.NoSuchOverloadErr()
	}
	return args[0]
}

func requireKey(m *costMeter, args []ref.Val) ref.Val {
	m.addCost(computeTextCost(args[0]))
	if !isKey(args[0]) {
		return types.NewErr("a key must be a string, an int or a bool, got %s", getTypeName(args[0]))
	}
	return args[0]
}

// wrapOptional converts the operand of [?a] or {?k: a} to an optional, so that an absent value is omitted.
func wrapOptional(_ *costMeter, args []ref.Val) ref.Val {
	if val, ok := unwrapOptional(args[0]); ok {
		return types.OptionalOf(val)
	}
	return types.OptionalNone
}

func isKey(val ref.Val) bool {
	switch val.(type) {
	case types.String, types.Int, types.Uint, types.Bool:
		return true
	default:
		return false
	}
}
