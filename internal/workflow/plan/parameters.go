package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
)

// Parameter is a compiled input of a workflow, or field of a form.
type Parameter struct {
	api.Parameter
	// DefaultValue is null if there is none.
	DefaultValue expr.Value
	// Choices holds the parsed enum values.
	Choices []expr.Value
	pattern *regexp.Regexp
}

// Parameters is a workflow's inputs or a form's fields.
type Parameters []Parameter

// NewParameters compiles declarations, such as the fields in a paused step's status.
func NewParameters(specs []api.Parameter) (Parameters, error) {
	s := fieldContext{compiler: &compiler{}, path: "fields"}
	parameters := s.compileParameters(specs)
	if len(s.problems) > 0 {
		return nil, s.problems
	}
	return parameters, nil
}

func (s fieldContext) compileParameters(specs []api.Parameter) Parameters {
	checkUniqueNames(s, specs, func(p api.Parameter) string { return p.Name })
	parameters := make(Parameters, len(specs))
	for i, spec := range specs {
		parameters[i] = s.enterItem(i).compileParameter(spec)
	}
	return parameters
}

func (s fieldContext) compileParameter(spec api.Parameter) Parameter {
	p := Parameter{Parameter: spec}
	p.Type = cmp.Or(p.Type, api.TypeString)
	if spec.Pattern != "" {
		if _, err := regexp.Compile(spec.Pattern); err != nil {
			s.enterField("pattern").reportProblem("%v", err)
		} else if p.pattern, err = regexp.Compile(`^(?:` + spec.Pattern + `)$`); err != nil || p.Type != api.TypeString {
			s.enterField("pattern").reportProblem("must be a complete regular expression, for a String")
		}
	}
	parseDeclared := func(field fieldContext, raw *api.JSON) expr.Value {
		value, err := expr.ParseJSON(getRawOrNull(raw))
		if err == nil {
			err = p.validateValue(value)
		}
		if err != nil {
			field.reportProblem("%v", err)
		}
		return value
	}
	var choices []expr.Value
	for i := range spec.Enum {
		choices = append(choices, parseDeclared(s.enterField("enum").enterItem(i), &spec.Enum[i]))
	}
	p.Choices = choices
	if spec.Default != nil {
		p.DefaultValue = parseDeclared(s.enterField("default"), spec.Default)
	}
	return p
}

// ResolveValues validates an object of given values and applies the defaults. A null counts as unset. The error is Problems, each
// with the parameter's name as its Path.
func (ps Parameters) ResolveValues(given expr.Value) (expr.Value, error) {
	var problems Problems
	names := make([]string, len(ps))
	values := make(map[string]expr.Value, len(ps))
	for i, p := range ps {
		value, _ := given.GetField(p.Name)
		if value.Kind() == expr.KindNull {
			value = p.DefaultValue
		}
		if value.Kind() != expr.KindNull {
			if err := p.validateValue(value); err != nil {
				problems = append(problems, Problem{Path: p.Name, Message: err.Error()})
			}
		} else if p.Required {
			problems = append(problems, Problem{Path: p.Name, Message: "is required"})
		}
		names[i], values[p.Name] = p.Name, value
	}
	for _, name := range given.GetKeys() {
		if _, known := values[name]; !known {
			problems = append(problems, Problem{Path: fmt.Sprintf("%.63s", name), Message: "is not declared" + formatSuggestion(name, names)})
		}
	}
	if len(problems) > 0 {
		return expr.Value{}, problems
	}
	return expr.NewObject(values), nil
}

// GetDefaults returns an object with each parameter's default.
func (ps Parameters) GetDefaults() expr.Value {
	values := make(map[string]expr.Value, len(ps))
	for _, p := range ps {
		values[p.Name] = p.DefaultValue
	}
	return expr.NewObject(values)
}

func (p *Parameter) validateValue(value expr.Value) error {
	kind := value.Kind()
	switch {
	case p.Type == api.TypeString && (kind == expr.KindNumber || kind == expr.KindBoolean):
		// The message omits the value, because YAML has already converted 1.10 to 1.1.
		return fmt.Errorf("must be a String, but is a %s: put it in quotes, so that it stays as written", kind)
	case kind == expr.KindString && (p.Type == api.TypeObject || p.Type == api.TypeArray):
		return fmt.Errorf("must be of type %s, but is of type %s%s", p.Type, kind, expr.ExplainUnparsedJSON(value.ToText()))
	case string(kind) != string(p.Type):
		return fmt.Errorf("must be of type %s, but is of type %s", p.Type, kind)
	case len(p.Choices) > 0 && !slices.ContainsFunc(p.Choices, value.Equal):
		return fmt.Errorf("must be one of %.200s, but is %.100s", expr.NewArray(p.Choices).ToJSON(), value.ToJSON())
	case p.pattern != nil && !p.pattern.MatchString(value.ToText()):
		return fmt.Errorf("must match %.200s, but is %.100s", p.Pattern, value.ToJSON())
	}
	return nil
}

// plainNumber matches decimal numbers, including forms that JSON rejects: +5, .5, 5.
var plainNumber = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.(\d*))?$`)

// ParseText parses text from a command line or a form as the parameter's type.
func (p *Parameter) ParseText(text string) (expr.Value, error) {
	if p.Type == api.TypeString {
		return expr.NewString(text), nil
	}
	text = strings.TrimSpace(text)
	switch p.Type {
	case api.TypeBoolean:
		switch strings.ToLower(text) {
		case "true", "yes", "y", "on", "1":
			return expr.NewBool(true), nil
		case "false", "no", "n", "off", "0":
			return expr.NewBool(false), nil
		}
		return expr.Value{}, errors.New("must be true or false")
	case api.TypeNumber:
		if parts := plainNumber.FindStringSubmatch(text); parts != nil && strings.ContainsAny(text, "0123456789") {
			text = strings.TrimSuffix(parts[1]+cmp.Or(parts[2], "0")+"."+parts[3], ".")
		}
		if value, err := expr.ParseJSON([]byte(text)); err == nil && value.Kind() == expr.KindNumber {
			return value, nil
		}
		return expr.Value{}, errors.New("must be a number such as 1500 or 2.5, with a point for decimals and no separators")
	default:
		value, err := expr.ParseJSON([]byte(text))
		if err != nil {
			return value, fmt.Errorf("must be an %s in JSON: %w", p.Type, err)
		}
		return value, nil
	}
}
