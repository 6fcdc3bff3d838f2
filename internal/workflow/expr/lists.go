package expr

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

func newList(items []ref.Val) traits.Lister { return types.NewRefValList(valueAdapter{}, items) }

// copyListItems returns a copy of the items of val, or false if val is not a list.
func copyListItems(m *costMeter, val ref.Val) ([]ref.Val, bool) {
	list, ok := val.(traits.Lister)
	if !ok {
		return nil, false
	}
	m.addCost(costList + costCopy*countMembers(list))
	return slices.AppendSeq(make([]ref.Val, 0, countMembers(list)), iterateMembers(list)), true
}

// adaptConcatenation makes + copy both lists. CEL concatenates lazily, so a list could double without limit at no cost.
func adaptConcatenation(builtin meteredFunction) meteredFunction {
	return func(m *costMeter, args []ref.Val) ref.Val {
		if first, ok := copyListItems(m, args[0]); ok {
			if second, ok := copyListItems(m, args[1]); ok {
				return newList(slices.Concat(first, second))
			}
		}
		return builtin(m, args)
	}
}

func areEqual(m *costMeter, a, b ref.Val) bool {
	if a.Type() == b.Type() && countMembers(a) == countMembers(b) && getTextSize(a) == getTextSize(b) {
		m.addTraversalCost(a)
	}
	return types.Equal(a, b) == types.True
}

// evalEquals implements ==, and returns an error for "5" == 5. CEL returns false, but script outputs are strings, so the
// user most likely expects true.
func evalEquals(m *costMeter, args []ref.Val) ref.Val {
	for i, arg := range args {
		if text, ok := arg.(types.String); ok {
			if convert := suggestConversion(string(text), args[1-i]); convert != "" {
				return types.NewErr("%s is text, so it never equals %s; convert it with %s()", quoteName(string(text)), formatNumber(args[1-i]), convert)
			}
		}
	}
	return types.Bool(areEqual(m, args[0], args[1]))
}

// suggestConversion returns the CEL function that parses text as the type of other, a number or boolean, or "" if none
// does.
func suggestConversion(text string, other ref.Val) string {
	const maxTextLength = 32
	switch {
	case len(text) > maxTextLength:
	case other.Type() == types.BoolType && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return "bool"
	case isNumber(other) && numericString.MatchString(text) && strings.Contains(text, "."):
		return "double"
	case isNumber(other) && numericString.MatchString(text):
		return "int"
	}
	return ""
}

var numericString = regexp.MustCompile(`^\s*[-+]?\d*\.?\d+\s*$`)

func evalNotEquals(m *costMeter, args []ref.Val) ref.Val {
	result := evalEquals(m, args)
	if same, ok := result.(types.Bool); ok {
		return !same
	}
	return result
}

// evalInOperator implements the in operator.
func evalInOperator(m *costMeter, args []ref.Val) ref.Val {
	switch haystack := args[1].(type) {
	case traits.Mapper:
		_, found := findMember(m, haystack, args[0])
		return types.Bool(found)
	case traits.Lister:
		for item := range iterateMembers(haystack) {
			m.addCost(costAccess)
			if result := evalEquals(m, []ref.Val{args[0], item}); result != types.False {
				return result
			}
		}
		return types.False
	default:
		return types.NoSuchOverloadErr()
	}
}

// buildIntRange implements range(end), range(start, end) and range(start, end, step).
func buildIntRange(m *costMeter, args []ref.Val) ref.Val {
	bounds := [3]types.Int{0, 0, 1}
	for i, arg := range args {
		n, ok := arg.(types.Int)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		bounds[i] = n
	}
	start, end, step := bounds[0], bounds[1], bounds[2]
	if len(args) == 1 {
		start, end = 0, start
	}
	if step == 0 {
		return types.NewErr("the step of range() cannot be 0")
	}
	// Add the estimated cost first, so that a range beyond CostLimit fails before it is allocated.
	estimate := min(max((float64(end)-float64(start))/float64(step), 0), CostLimit)
	m.addCost(costList + costMember*int(estimate))
	items := make([]ref.Val, 0, int(estimate)+1)
	for n := start; (step > 0 && n < end) || (step < 0 && n > end); n += step {
		m.addCost(1)
		items = append(items, n)
		if overflows := (n+step > n) != (step > 0); overflows {
			break
		}
	}
	return newList(items)
}

func flattenList(m *costMeter, args []ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	depth := types.IntOne
	if ok && len(args) > 1 {
		depth, ok = args[1].(types.Int)
	}
	switch {
	case !ok:
		return types.NoSuchOverloadErr()
	case depth < 0:
		return types.NewErr("the depth of flatten() cannot be negative")
	}
	return newList(appendFlattened(m, nil, list, depth))
}

func appendFlattened(m *costMeter, flat []ref.Val, list traits.Lister, depth types.Int) []ref.Val {
	m.addCost(2*costList + costCopy*countMembers(list))
	for item := range iterateMembers(list) {
		if nested, ok := item.(traits.Lister); ok && depth > 0 {
			flat = appendFlattened(m, flat, nested, depth-1)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

// sortByKeys sorts the first argument by the keys in the last; for sort() they are the same list. Unlike CEL's sort, it
// is stable and accepts a mix of integers and doubles.
func sortByKeys(m *costMeter, args []ref.Val) ref.Val {
	items, isList := copyListItems(m, args[0])
	keys, _ := copyListItems(m, args[len(args)-1])
	if !isList {
		return types.NoSuchOverloadErr()
	}
	addSortCost(m, keys)
	order := make([]int, len(keys))
	for i, key := range keys {
		if _, ok := compareValues(keys[0], key); !ok {
			return types.NewErr("cannot sort %s with %s", getTypeName(keys[0]), getTypeName(key))
		}
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		if sign, _ := compareValues(keys[i], keys[j]); sign != 0 {
			return sign
		}
		return i - j
	})
	sorted := make([]ref.Val, len(order))
	for to, from := range order {
		sorted[to] = items[from]
	}
	return newList(sorted)
}

func addSortCost(m *costMeter, keys []ref.Val) {
	comparisons := bits.Len(uint(len(keys)))
	for _, key := range keys {
		m.addCost(comparisons * (1 + computeTextCost(key)/bytesPerUnit))
	}
}

func compareValues(a, b ref.Val) (sign int, ok bool) {
	comparer, ok := a.(traits.Comparer)
	if !ok {
		return 0, false
	}
	result, ok := comparer.Compare(b).(types.Int)
	return int(result), ok
}

// valueSet is a hash set keyed by the JSON encoding. It avoids CEL's quadratic pairwise comparison.
type valueSet struct {
	meter   *costMeter
	buckets map[string][]ref.Val
}

func newValueSet(m *costMeter) valueSet {
	m.addCost(costMap)
	return valueSet{m, map[string][]ref.Val{}}
}

// findValue returns the bucket key of val and whether the set contains val. Values with no JSON encoding share a bucket.
func (s valueSet) findValue(val ref.Val) (bucket string, found bool) {
	s.meter.addCost(3 * costAccess)
	bucket = getStringOrEmpty(encodeJSON(s.meter, []ref.Val{val}))
	return bucket, slices.ContainsFunc(s.buckets[bucket], func(other ref.Val) bool {
		s.meter.addCost(1)
		return areEqual(s.meter, val, other)
	})
}

// addValue inserts val and reports whether it was absent.
func (s valueSet) addValue(val ref.Val) bool {
	bucket, found := s.findValue(val)
	if !found {
		s.buckets[bucket] = append(s.buckets[bucket], val)
	}
	return !found
}

func removeDuplicates(m *costMeter, args []ref.Val) ref.Val {
	items, ok := copyListItems(m, args[0])
	if !ok {
		return types.NoSuchOverloadErr()
	}
	seen := newValueSet(m)
	var unique []ref.Val
	for _, item := range items {
		if seen.addValue(item) {
			unique = append(unique, item)
		}
	}
	return newList(unique)
}

// hasItemWithMembership reports whether second has an item whose membership in first equals isMember.
func hasItemWithMembership(m *costMeter, first, second ref.Val, isMember bool) ref.Val {
	firstItems, firstOK := copyListItems(m, first)
	secondItems, secondOK := copyListItems(m, second)
	if !firstOK || !secondOK {
		return types.NoSuchOverloadErr()
	}
	s := newValueSet(m)
	for _, item := range firstItems {
		s.addValue(item)
	}
	return types.Bool(slices.ContainsFunc(secondItems, func(item ref.Val) bool {
		_, found := s.findValue(item)
		return found == isMember
	}))
}

func evalSetsIntersects(m *costMeter, args []ref.Val) ref.Val {
	return hasItemWithMembership(m, args[0], args[1], true)
}

func evalSetsContains(m *costMeter, args []ref.Val) ref.Val {
	if missing, ok := hasItemWithMembership(m, args[0], args[1], false).(types.Bool); ok {
		return !missing
	}
	return types.NoSuchOverloadErr()
}

func evalSetsEquivalent(m *costMeter, args []ref.Val) ref.Val {
	if forward := evalSetsContains(m, args); forward != types.True {
		return forward
	}
	return evalSetsContains(m, []ref.Val{args[1], args[0]})
}
