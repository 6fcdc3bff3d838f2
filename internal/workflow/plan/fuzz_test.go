package plan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/ui/lint"
	"sluice.dev/sluice/internal/workflow/plan"
)

// FuzzWorkflow checks that each spec that the schema accepts can be decoded, and then compiles or yields Problems.
func FuzzWorkflow(f *testing.F) {
	addSamples(f)
	f.Add([]byte(`{"pod":{"runAsUser":1,"tolerations":[{"tolerationSeconds":9223372036854775807}],"resources":{"limits":{"cpu":1e15}}},` +
		`"steps":[{"name":"a","bash":"x","retry":{"attempts":100,"factor":1.5}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		// The API server stores the parsed object, not the request bytes.
		var parsed map[string]any
		if json.Unmarshal(data, &parsed) != nil {
			return
		}
		stored, err := json.Marshal(parsed)
		if err != nil {
			t.Fatal(err)
		}
		var spec api.WorkflowSpec
		if decodeErr := json.Unmarshal(stored, &spec); decodeErr != nil {
			manifest := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"Workflow","metadata":{"name":"w"},"spec":%s}`, api.GroupVersion, stored)
			if report, err := lint.CheckFiles(lint.File{Name: "w.json", Content: manifest}); err != nil || len(report.Problems) == 0 {
				t.Fatalf("the schema accepts a spec that cannot be decoded: %v", errors.Join(decodeErr, err))
			}
			return
		}
		compiled, err := plan.CompileSpec(&spec)
		if problems, _ := errors.AsType[plan.Problems](err); (compiled == nil) != (len(problems) > 0) {
			t.Fatalf("unexpected plan %v with error %v", compiled, err)
		}
	})
}

func addSamples(f *testing.F) {
	files, err := filepath.Glob("../../../config/samples/*.yaml")
	if err != nil || len(files) == 0 {
		f.Fatalf("no samples: %v", err)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for document := range strings.SplitSeq(string(content), "\n---\n") {
			var object struct {
				Kind string
				Spec api.JSON
			}
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				f.Fatal(err)
			}
			if object.Kind == "Workflow" {
				f.Add(object.Spec.Raw)
			}
		}
	}
}
