package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	answerform "sluice.dev/sluice/internal/approval/form"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// parameterValues collects the values of a run's inputs or a form's fields.
type parameterValues struct {
	// noun is "input" or "field", and flag is the flag that sets a value. Both are used in error messages.
	noun, flag string
	declared   plan.Parameters
	given      map[string]expr.Value
}

// parseAssignments parses NAME=VALUE arguments, and converts each value to its declared type.
func (v *parameterValues) parseAssignments(assignments []string) error {
	v.given = map[string]expr.Value{}
	for _, assignment := range assignments {
		name, text, ok := strings.Cut(assignment, "=")
		if !ok {
			return fmt.Errorf("%s %.100q has no value: write %[1]s NAME=VALUE", v.flag, assignment)
		}
		if _, isDuplicate := v.given[name]; isDuplicate {
			return fmt.Errorf("%s %q is given twice: give it once; a list is written in JSON", v.noun, name)
		}
		// validateValues reports an undeclared name together with the other errors.
		v.given[name] = expr.NewString(text)
		if i := slices.IndexFunc(v.declared, func(p plan.Parameter) bool { return p.Name == name }); i >= 0 {
			if err := v.setValue(&v.declared[i], text); err != nil {
				return fmt.Errorf("%s %q %w", v.noun, name, err)
			}
		}
	}
	return nil
}

func (v *parameterValues) setValue(parameter *plan.Parameter, text string) error {
	value, err := parameter.ParseText(text)
	if err != nil {
		return err
	}
	if _, err := answerform.ResolveValue(*parameter, value); err != nil {
		return err
	}
	v.given[parameter.Name] = value
	return nil
}

// validateValues validates the values as the operator does, and returns them as JSON.
func (v *parameterValues) validateValues() (map[string]api.JSON, error) {
	_, err := v.declared.ResolveValues(expr.NewObject(v.given))
	if problems, ok := errors.AsType[plan.Problems](err); ok {
		var messages []string
		for _, problem := range problems {
			messages = append(messages, fmt.Sprintf("%s %q %s", v.noun, problem.Path, problem.Message))
		}
		return nil, fmt.Errorf("%s (give each as %s NAME=VALUE)", strings.Join(messages, "; "), v.flag)
	}
	raw := make(map[string]api.JSON, len(v.given))
	for name, value := range v.given {
		raw[name] = api.JSON{Raw: value.ToJSON()}
	}
	return raw, err
}
