package plan

import (
	"bytes"
	"encoding/json"
	"strings"

	"sluice.dev/sluice/internal/workflow/expr"
)

const expressionStart = "${{"

// checkUnevaluatedFields reports each field that holds an expression and was not compiled as one.
func (s fieldContext) checkUnevaluatedFields() {
	encoded, err := json.Marshal(s.spec)
	if err != nil || !bytes.Contains(encoded, []byte(expressionStart)) {
		return
	}
	if spec, err := expr.ParseJSON(encoded); err == nil {
		s.checkUnevaluatedValue(spec)
	}
}

func (s fieldContext) checkUnevaluatedValue(value expr.Value) {
	if value.Kind() == expr.KindString && strings.Contains(value.ToText(), expressionStart) && !s.evaluatedPaths[s.path] {
		s.rejectNewRuns("this field takes no expression, so %.60q would be used as text: write the value itself", value.ToText())
	}
	if s.evaluatedPaths[s.path] {
		return
	}
	for _, key := range value.GetKeys() {
		if strings.Contains(key, expressionStart) {
			s.rejectNewRuns("a key takes no expression, so %.60q would be used as text: write the key itself", key)
		}
		// An input's description is documentation, and may quote an expression.
		if field, _ := value.GetField(key); key != "description" || !strings.HasPrefix(s.path, "spec.inputs[") {
			s.enterField(key).checkUnevaluatedValue(field)
		}
	}
	if value.Kind() == expr.KindArray {
		for i := range value.Len() {
			s.enterItem(i).checkUnevaluatedValue(value.GetItem(i))
		}
	}
}
