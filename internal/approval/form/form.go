// Package form renders the HTML form of an ask or a form step, and parses its submission. It does no I/O; the caller
// renders the surrounding page.
package form

import (
	_ "embed"
	"errors"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/workflow/expr"
	"sluice.dev/sluice/internal/workflow/plan"
)

const (
	// answerControl is the name of an ask's only control. A form's controls are named fieldPrefix plus the field name.
	answerControl = "answer"
	fieldPrefix   = "field."
	// maxAnswerLength is the limit of a Response's spec.answer, in characters.
	maxAnswerLength = 4096
)

var (
	//go:embed form.html
	templateSource   string
	controlsTemplate = template.Must(template.New("form").Parse(templateSource))
)

// Form holds the controls of one pause, with their submitted values and validation errors.
type Form struct {
	Fields []*Field
	isAsk  bool
}

// NewForm returns the form of a pause, filled in with its defaults.
func NewForm(prompt Prompt) (*Form, error) {
	if len(prompt.Fields) == 0 {
		return &Form{Fields: []*Field{newAnswerField(prompt)}, isAsk: true}, nil
	}
	parameters, err := plan.NewParameters(prompt.Fields)
	return NewParameterForm(parameters), err
}

// NewParameterForm returns a form with one field for each parameter, filled in with its default.
func NewParameterForm(parameters plan.Parameters) *Form {
	f := &Form{}
	for _, parameter := range parameters {
		f.Fields = append(f.Fields, newParameterField(parameter))
	}
	return f
}

// HasExpandingField reports whether a field starts as one line and accepts more.
func (f *Form) HasExpandingField() bool {
	return slices.ContainsFunc(f.Fields, func(field *Field) bool { return field.Widget == "expanding" })
}

// ParseSubmission validates the posted values, and returns the answer or the values of a Response. If ok is false, each
// invalid field has its Error set.
func (f *Form) ParseSubmission(posted url.Values) (spec api.ResponseSpec, ok bool) {
	values := map[string]api.JSON{}
	ok = true
	for _, field := range f.Fields {
		value, err := field.readValue(posted)
		switch {
		case err != nil:
		case f.isAsk && len(field.Options) == 0 && strings.TrimSpace(value.ToText()) == "":
			err = errors.New("is required")
		case f.isAsk && utf8.RuneCountInString(value.ToText()) > maxAnswerLength:
			err = errors.New("must be at most 4,096 characters long")
		case f.isAsk:
			spec.Answer = value.ToText()
		case value.Kind() != expr.KindNull:
			values[field.Name] = api.JSON{Raw: value.ToJSON()}
		}
		if err != nil {
			field.Error, ok = field.Label+" "+err.Error()+".", false
		}
	}
	if len(values) > 0 {
		spec.Values = values
	}
	return spec, ok
}

// RenderHTML renders the controls, without the enclosing form element. They use the CSS classes field, choice, hint,
// optional, error and code.
func (f *Form) RenderHTML() (template.HTML, error) {
	var html strings.Builder
	err := controlsTemplate.Execute(&html, f)
	return template.HTML(html.String()), err
}
