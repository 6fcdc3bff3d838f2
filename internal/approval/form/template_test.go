package form

import (
	"html/template"
	"testing"

	"sluice.dev/sluice/test/templatetest"
)

func TestTemplateReferencesExist(t *testing.T) {
	templatetest.CheckReferences(t, template.Must(template.New("form").Parse(templateSource)), nil, map[string]any{"form": &Form{}})
}
