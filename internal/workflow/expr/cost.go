package expr

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// CostLimit is the maximum cost of one evaluation. One unit is some tens of nanoseconds of CPU time, or about ten bytes
// of memory.
const CostLimit = 10_000_000

const (
	maxResultSize = 20_000_000
	// maxResultDepth is the maximum nesting depth that encoding/json decodes.
	maxResultDepth = 10_000
)

// Operation costs, in the units of CostLimit.
const (
	bytesPerUnit = 8
	costCall     = 1
	costMember   = 2
	costAccess   = 4
	costList     = 4
	costCopy     = 6
	costMap      = 24
	costError    = 32
	costTime     = 16
	costZone     = 2000
)

var (
	errCostLimitExceeded = errors.New("the expression exceeded its cost limit; process less data, or use a script step")
	errResultTooLarge    = fmt.Errorf("the result exceeds the limit of %d MB; pass large data through the workspace", maxResultSize/1_000_000)
)

// costMeter accumulates the cost of one evaluation. Callers add the cost of an operation before they perform it.
type costMeter struct {
	totalCost int
	patterns  map[string]*pattern
	zones     map[string]*time.Location
}

func (m *costMeter) tryAddCost(units int) bool {
	if units > CostLimit-m.totalCost {
		m.totalCost = CostLimit
		return false
	}
	m.totalCost += units
	return true
}

// addCost panics if CostLimit is exceeded; recoverPanic converts that to an error. A CEL error value would not stop the
// evaluation, because || and exists() discard errors.
func (m *costMeter) addCost(units int) {
	if !m.tryAddCost(units) {
		panic(errCostLimitExceeded)
	}
}

// recoverPanic calls fn and converts a panic from addCost or CEL to an error, so that no expression can crash the
// process.
func recoverPanic(fn func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			if err, _ = r.(error); !errors.Is(err, errCostLimitExceeded) {
				err = fmt.Errorf("internal error: %v", r)
			}
		}
	}()
	return fn()
}

// addTraversalCost adds the cost of reading val recursively. A shared element is counted once per occurrence.
func (m *costMeter) addTraversalCost(val ref.Val) {
	m.addCost(1 + computeTextCost(val))
	switch v := val.(type) {
	case valueWrapper:
		m.addCost(v.unwrapValue().Size() / 2)
	case traits.Lister:
		m.addCost(costList)
		for item := range iterateMembers(v) {
			m.addTraversalCost(item)
		}
	case traits.Mapper:
		m.addCost(costMap + costAccess*countMembers(v))
		for key := range iterateMembers(v) {
			m.addTraversalCost(key)
			m.addTraversalCost(v.Get(key))
		}
	case *types.Optional:
		if v.HasValue() {
			m.addTraversalCost(v.GetValue())
		}
	}
}

// getTextSize returns the byte length of a string, bytes or longInteger value, and 0 for other types.
func getTextSize(val ref.Val) int {
	switch v := val.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case longInteger:
		return len(v)
	default:
		return 0
	}
}

func computeTextCost(val ref.Val) int { return getTextSize(val) / bytesPerUnit }

// countMembers returns the size of a list or map, and 0 for other types.
func countMembers(val ref.Val) int {
	if sized, ok := val.(traits.Sizer); ok && val.Type().HasTrait(traits.IterableType) {
		n, _ := sized.Size().(types.Int)
		return int(n)
	}
	return 0
}

// getStringOrEmpty returns val if it is a string, and "" otherwise.
func getStringOrEmpty(val ref.Val) string {
	s, _ := val.(types.String)
	return string(s)
}

// costEstimator returns the cost of a call from its arguments.
type costEstimator func(args []ref.Val) int

// costEstimators covers the library functions that cost more, or much less, than one traversal of their arguments.
var costEstimators = map[string]costEstimator{
	"type": estimateZeroCost, "first": estimateZeroCost, "last": estimateZeroCost, "value": estimateZeroCost, "hasValue": estimateZeroCost,
	"optional.of": estimateZeroCost, "optional.ofNonZeroValue": estimateZeroCost,

	overloads.Size:       func(args []ref.Val) int { return computeTextCost(args[0]) },
	overloads.StartsWith: estimateAffixCost, overloads.EndsWith: estimateAffixCost,
	operators.Less: estimateComparisonCost, operators.LessEquals: estimateComparisonCost,
	operators.Greater: estimateComparisonCost, operators.GreaterEquals: estimateComparisonCost,

	"charAt": estimateCopyCost, "substring": estimateCopyCost, "lowerAscii": estimateCopyCost, "upperAscii": estimateCopyCost, "reverse": estimateCopyCost,
	"strings.quote": estimateCopyCost, "urlEncode": estimateCopyCost, "urlDecode": estimateCopyCost, "base64.encode": estimateCopyCost,
	"int": estimateCopyCost, "uint": estimateCopyCost, "double": estimateCopyCost, "timestamp": estimateTimeCost,

	"indexOf": estimateSearchCost, "lastIndexOf": estimateSearchCost, "replace": estimateReplaceCost, "split": estimateSplitCost, "slice": estimateSliceCost,
	"fromJSON": estimateParseCost,
	"sha256":   estimateHashCost, "sha512": estimateHashCost, "sha1": estimateHashCost, "md5": estimateHashCost,
}

func estimateZeroCost([]ref.Val) int       { return 0 }
func estimateAffixCost(args []ref.Val) int { return computeTextCost(args[len(args)-1]) }
func estimateComparisonCost(args []ref.Val) int {
	return min(computeTextCost(args[0]), computeTextCost(args[1]))
}
func estimateHashCost(args []ref.Val) int { return costMap + computeTextCost(args[0]) }

// estimateCopyCost applies to functions that allocate several bytes per character or item.
func estimateCopyCost(args []ref.Val) int {
	return costMember + getTextSize(args[0])/2 + costCopy*countMembers(args[0])
}

// estimateSearchCost assumes the worst case of CEL's search, which compares the whole substring at every offset.
func estimateSearchCost(args []ref.Val) int {
	return estimateCopyCost(args) + estimateCopyCost(args[1:]) + getTextSize(args[0])*computeTextCost(args[1])/4
}

// countOccurrences counts the occurrences of args[1] in args[0], up to the optional limit args[limitIndex].
func countOccurrences(args []ref.Val, limitIndex int) int {
	n := strings.Count(getStringOrEmpty(args[0]), getStringOrEmpty(args[1]))
	if len(args) > limitIndex {
		if limit, ok := args[limitIndex].(types.Int); ok && limit >= 0 {
			return min(n, int(limit))
		}
	}
	return n
}

func estimateReplaceCost(args []ref.Val) int {
	return 2*computeTextCost(args[0]) + countOccurrences(args, 3)*(bytesPerUnit+getTextSize(args[2]))/bytesPerUnit
}

func estimateSplitCost(args []ref.Val) int {
	return costList + 2*computeTextCost(args[0]) + costMember*countOccurrences(args, 2)
}

func estimateSliceCost(args []ref.Val) int {
	from, _ := args[1].(types.Int)
	to, _ := args[2].(types.Int)
	return costList + costCopy*min(max(int(to-from), 0), countMembers(args[0]))
}

// estimateParseCost counts delimiters, because the memory of decoded JSON depends more on its structure than on its
// length.
func estimateParseCost(args []ref.Val) int {
	text := getStringOrEmpty(args[0])
	count := func(delimiter string) int { return strings.Count(text, delimiter) }
	return costMap + len(text)/2 + 2*costMap*count("{") + costMap*count("[") + 4*costMember*(count(",")+count(":"))
}

func estimateTimeCost(args []ref.Val) int {
	units := costTime
	for _, arg := range args {
		units += 4 * getTextSize(arg)
	}
	return units
}
