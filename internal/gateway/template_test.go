package gateway

import (
	"testing"

	"sluice.dev/sluice/test/templatetest"
)

func TestTemplateReferencesExist(t *testing.T) {
	templatetest.CheckReferences(t, pageTemplate, nil, map[string]any{"page": &answerPage{}})
}
