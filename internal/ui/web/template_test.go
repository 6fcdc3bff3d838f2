package web

import (
	"testing"

	"sluice.dev/sluice/test/templatetest"
)

func TestTemplateReferencesExist(t *testing.T) {
	templatetest.CheckReferences(t, getTemplates(), templateFuncs, map[string]any{
		"document": layout{}, "error": nil, "workflows": workflowListView{}, "workflow": &workflowView{},
		"history": historyView{}, "queue": queueView{}, "inbox": inboxView{}, "run": &runView{},
	})
}
