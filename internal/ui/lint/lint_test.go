package lint_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/internal/ui/lint"
)

const invalidManifests = `apiVersion: v1
kind: ConfigMap
data: {anything: [goes]}
---
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata:
  name: Release
spec:
  timeout: 13h
  steps:
    - name: build
      continueOnErorr: true
      bash: make
    - name: café
      print: ${{ steps.biuld.output }}
---
apiVersion: sluice.dev/v1alpha1
kind: Workflow
metadata: {name: greet}
spec:
  inputs: [{name: who, required: true}]
  steps: [{name: a, print: hello}]
---
apiVersion: sluice.dev/v1alpha1
kind: Execution
metadata: {generateName: greet-}
spec:
  workflowRef: {name: greet}
  trigger: Cron
  inputs:
    woh: me
`

var expectedLocations = []string{
	"8 metadata.name", "10 spec.timeout", "13 spec.steps[0].continueOnErorr", "15 spec.steps[1].name", "16 spec.steps[1].print",
	"30 spec.trigger", "31 spec.inputs.who", "32 spec.inputs.woh",
}

// listProblemLocations returns the line and the field of each problem in text.
func listProblemLocations(g Gomega, text string) (found []string) {
	report, err := lint.CheckFiles(lint.File{Name: "file", Content: []byte(text)})
	g.Expect(err).NotTo(HaveOccurred())
	for _, problem := range report.Problems {
		found = append(found, fmt.Sprintf("%d %s", problem.Line, problem.Field))
	}
	return found
}

func TestReportsAllProblemsForEveryFileFormat(t *testing.T) {
	utf16Text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(invalidManifests)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, text := range map[string]string{
		"clean":           invalidManifests,
		"CRLF":            strings.ReplaceAll(invalidManifests, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + invalidManifests,
		"UTF-16":          utf16Text,
		"no last newline": strings.TrimSpace(invalidManifests),
		"empty documents": "---\n# nothing\n--- # at all\n" + strings.SplitN(invalidManifests, "\n", 4)[3] + "---\n\n---\n",
		"anchors": strings.NewReplacer("{name: greet}\nspec", "&name {name: greet}\nspec",
			"bash: make", "<<: &script {bash: make}", "- name: build", "- name: &first build", "name: café", "name: &second café",
			"[{name: who, required: true}]", "[{name: &who who, required: true, description: *who}]").Replace(invalidManifests),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(listProblemLocations(g, text)).To(Equal(expectedLocations))
		})
	}
}

func TestProblemLocations(t *testing.T) {
	const (
		quota    = `{"apiVersion": "sluice.dev/v1alpha1", "kind": "ExecutionQuota", "metadata": {"name": "a"},` + "\n\t" + `"spec": {"maxQueued": -1}}`
		workflow = "apiVersion: sluice.dev/v1alpha1\nkind: Workflow\nmetadata: {name: a}\n"
	)
	for name, test := range map[string]struct {
		text     string
		expected []string
	}{
		"a stream of JSON":                     {quota + "\n" + quota, []string{"2 spec.maxQueued", "4 spec.maxQueued"}},
		"a List":                               {"kind: List\nitems:\n- {kind: Pod}\n- " + strings.ReplaceAll(quota, "\t", "  "), []string{"5 spec.maxQueued"}},
		"invalid YAML before another document": {"a: b\n---\nc: d\n e: f\n---\n" + workflow, []string{"4 ", "6 spec"}},
		"an error in a merged mapping":         {workflow + "spec:\n  steps:\n  - &a\n    name: a\n    bash: x\n    tiemout: 1s\n  - <<: *a\n    name: b\n", []string{"9 spec.steps[0].tiemout", "9 spec.steps[1].tiemout"}},
		"yes is a boolean":                     {workflow + "spec:\n  steps:\n  - name: a\n    print: yes\n", []string{"7 spec.steps[0].print"}},
		"a misspelt kind":                      {"apiVersion: sluice.dev/v1\nkind: Worfklow", []string{"1 apiVersion", "2 kind"}},
		"a bad selector":                       {"apiVersion: sluice.dev/v1alpha1\nkind: ClusterExecutionQuota\nmetadata: {name: a}\nspec:\n  namespaceSelector: {matchLabels: {a b: c}}", []string{"5 spec.namespaceSelector"}},
		"no apiVersion":                        {"kind: Execution\nmetadata: {name: a}\nspec: {workflowRef: {name: a}}", []string{"1 apiVersion"}},
		"a Workflow of another API group":      {"apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec: {entrypoint: a}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(listProblemLocations(g, test.text)).To(Equal(test.expected))
		})
	}
}

func TestDirectories(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	documents := strings.Split(invalidManifests, "---\n")
	for name, text := range map[string]string{"a.yaml": documents[2], "runs/b.YML": documents[3], "notes.txt": invalidManifests, ".git/c.yaml": invalidManifests} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	report, err := lint.CheckPaths([]string{dir, filepath.Join(dir, "a.yaml")}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Checked).To(Equal(2))
	g.Expect(report.ListFiles()).To(ConsistOf(filepath.Join(dir, "runs", "b.YML")))
	g.Expect(report.Problems).To(ContainElement(HaveField("Field", "spec.inputs.who")))
	g.Expect(lint.CheckPaths([]string{filepath.Join(dir, "absent")}, nil)).Error().To(MatchError(os.ErrNotExist))
}

// loadSamples returns Sluice's objects in config/samples.
func loadSamples(g Gomega) (objects []map[string]any) {
	files, err := filepath.Glob("../../../config/samples/*.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		content, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		for document := range strings.SplitSeq(string(content), "\n---\n") {
			var object map[string]any
			g.Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed())
			if object["apiVersion"] == "sluice.dev/v1alpha1" {
				objects = append(objects, object)
			}
		}
	}
	g.Expect(objects).NotTo(BeEmpty())
	return objects
}

// mutateEachField sets each field of value in turn, at any depth, to replacement, and calls check.
func mutateEachField(value, replacement any, check func()) {
	switch container := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(container)) {
			inner := container[key]
			container[key] = replacement
			check()
			container[key] = inner
			mutateEachField(inner, replacement, check)
		}
	case []any:
		for _, inner := range container {
			mutateEachField(inner, replacement, check)
		}
	}
}

// The operator compiles only specs that passed schema validation. Lint continues after a schema error, so it also
// compiles malformed specs.
func TestMutatedSamplesDoNotPanic(t *testing.T) {
	g := NewWithT(t)
	for _, object := range loadSamples(g) {
		for _, replacement := range []any{nil, map[string]any{}, []any{map[string]any{}}} {
			mutateEachField(object, replacement, func() {
				content, err := json.Marshal(object)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(func() { listProblemLocations(g, string(content)) }).NotTo(Panic(), string(content))
			})
		}
	}
}

func TestSchemasForEditors(t *testing.T) {
	g := NewWithT(t)
	for _, object := range loadSamples(g) {
		content, err := os.ReadFile("../../../config/schemas/" + strings.ToLower(object["kind"].(string)) + ".json")
		g.Expect(err).NotTo(HaveOccurred())
		var schema spec.Schema
		g.Expect(json.Unmarshal(content, &schema)).To(Succeed())
		g.Expect(validate.AgainstSchema(&schema, object, strfmt.Default)).To(Succeed())
		object["spec"].(map[string]any)["misspelt"] = true
		g.Expect(validate.AgainstSchema(&schema, object, strfmt.Default)).To(MatchError(ContainSubstring("misspelt")))
	}
}
