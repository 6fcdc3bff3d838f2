package form

import (
	"errors"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

// maxRadios is the largest number of choices to render as radio buttons. More are rendered as a select element.
const maxRadios = 6

// Field is one input control of a Form.
type Field struct {
	plan.Parameter
	// Control is the name attribute of the input element.
	Control string
	Label   string
	// Widget is radios, menu, line, expanding (a text area that starts with one line), text or code.
	Widget  string
	Options []Option
	// Text is the current value of the input element.
	Text  string
	Error string
}

// Option is one choice of a field.
type Option struct {
	Text, Label string
	value       expr.Value
}

func newAnswerField(prompt Prompt) *Field {
	f := &Field{Control: answerControl, Label: "Your answer", Widget: "text"}
	f.Name, f.Type, f.Required = answerControl, api.TypeString, true
	f.Description = prompt.DescribeApproval()
	for _, answer := range prompt.ListChoices() {
		f.Widget = "radios"
		f.addOption(answer, expr.NewString(answer))
	}
	return f
}

func newParameterField(p plan.Parameter) *Field {
	f := &Field{Parameter: p, Control: fieldPrefix + p.Name, Label: p.Name, Widget: "line", Text: normalizeNewlines(p.DefaultValue.ToText())}
	for _, choice := range p.Choices {
		f.addOption(choice.ToText(), choice)
	}
	if p.Type == api.TypeBoolean && len(f.Options) == 0 {
		f.addOption("Yes", expr.NewBool(true))
		f.addOption("No", expr.NewBool(false))
	}
	switch {
	// A radio button cannot be deselected, so an optional field uses a select element.
	case len(f.Options) > maxRadios || len(f.Options) > 0 && f.IsOptional():
		f.Widget = "menu"
	case len(f.Options) > 0:
		f.Widget = "radios"
	case p.Type == api.TypeObject || p.Type == api.TypeArray:
		f.Widget = "code"
	case strings.Contains(f.Text, "\n"):
		f.Widget = "text"
	// A browser silently removes the line breaks of text that is pasted into an input element.
	case p.Type == api.TypeString && allowsNewline(p.Pattern):
		f.Widget = "expanding"
	}
	return f
}

// allowsNewline reports whether a String with this pattern, which may be empty, can contain a line break.
func allowsNewline(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return pattern == "" || err != nil || matchesNewline(parsed)
}

func matchesNewline(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpAnyChar:
		return true
	case syntax.OpLiteral:
		return slices.Contains(node.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(node.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(node.Sub, matchesNewline)
}

func (f *Field) addOption(label string, value expr.Value) {
	f.Options = append(f.Options, Option{Text: normalizeNewlines(value.ToText()), Label: label, value: value})
}

// IsOptional reports whether the field is not required and has no default.
func (f *Field) IsOptional() bool { return !f.Required && f.DefaultValue.Kind() == expr.KindNull }

// normalizeNewlines converts line breaks to LF. A browser submits every line break as CRLF, whatever was typed.
var normalizeNewlines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

// readValue returns the field's submitted value, its default, or null.
func (f *Field) readValue(posted url.Values) (expr.Value, error) {
	if !posted.Has(f.Control) {
		return ResolveValue(f.Parameter, expr.Value{})
	}
	// Outer white space is part of a String, and is insignificant for the other types.
	if f.Text = normalizeNewlines(posted.Get(f.Control)); f.Type != api.TypeString {
		f.Text = strings.TrimSpace(f.Text)
	}
	given, err := f.parseInput()
	if err != nil {
		return expr.Value{}, err
	}
	return ResolveValue(f.Parameter, given)
}

func (f *Field) parseInput() (expr.Value, error) {
	for _, option := range f.Options {
		if option.Text == f.Text {
			return option.value, nil
		}
	}
	switch {
	case f.Text == "" && f.DefaultValue.Kind() == expr.KindNull:
		return expr.Value{}, nil
	case len(f.Options) > 0:
		return expr.Value{}, errors.New("must be one of the choices")
	case f.Text == normalizeNewlines(f.DefaultValue.ToText()):
		return f.DefaultValue, nil
	// The user cleared the default, so it must not be applied silently.
	case f.Text == "" && (f.Required || f.Type != api.TypeString):
		return expr.Value{}, errors.New("is required")
	}
	return f.ParseText(f.Text)
}
