package form

import (
	"bytes"
	"errors"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// ResolveValue validates the value given for one field or input, and returns it, or the default for null. The error text
// is written to follow the parameter's name.
func ResolveValue(parameter plan.Parameter, given expr.Value) (expr.Value, error) {
	if !CanStoreLosslessly(given) {
		return expr.Value{}, errors.New("contains a number with more digits than can be stored: declare it as a String")
	}
	resolved, err := plan.Parameters{parameter}.ResolveValues(expr.NewObject(map[string]expr.Value{parameter.Name: given}))
	if problems, ok := errors.AsType[plan.Problems](err); ok {
		message := problems[0].Message
		if text := given.ToText(); given.Kind() == expr.KindString && text != strings.TrimSpace(text) {
			message += ", with white space at its start or end"
		}
		return expr.Value{}, errors.New(message)
	}
	value, _ := resolved.GetField(parameter.Name)
	return value, err
}

// CanStoreLosslessly reports whether the API server, which stores numbers in 64 bits, would store value unchanged.
func CanStoreLosslessly(value expr.Value) bool {
	var decoded any
	if err := utiljson.Unmarshal(value.ToJSON(), &decoded); err != nil {
		return false
	}
	data, err := utiljson.Marshal(decoded)
	if err != nil {
		return false
	}
	stored, err := expr.ParseJSON(data)
	return err == nil && bytes.Equal(stored.ToJSON(), value.ToJSON())
}
