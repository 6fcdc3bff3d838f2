package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// newManifest returns a sluice.dev object of kind, with spec given as YAML.
func newManifest(namespace, kind, spec string) *unstructured.Unstructured {
	GinkgoHelper()
	var fields map[string]any
	Expect(yaml.Unmarshal([]byte(spec), &fields)).To(Succeed())
	object := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	object.SetNamespace(namespace)
	object.SetGenerateName("test-")
	return object
}

func newMergePatch(patch string) client.Patch {
	GinkgoHelper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, data)
}

func beRejectedWith(message string) OmegaMatcher { return MatchError(ContainSubstring(message)) }

// findUnboundedInt32Fields returns the paths of the int32 fields whose schema accepts a value that Go cannot decode.
func findUnboundedInt32Fields(path string, schema *apiextensionsv1.JSONSchemaProps) (paths []string) {
	bounded := schema.Minimum != nil && *schema.Minimum >= math.MinInt32 && schema.Maximum != nil && *schema.Maximum <= math.MaxInt32
	if schema.XIntOrString || schema.Format == "int32" && !bounded {
		paths = append(paths, path)
	}
	for name, property := range schema.Properties {
		paths = append(paths, findUnboundedInt32Fields(path+"."+name, &property)...)
	}
	if schema.Items != nil {
		paths = append(paths, findUnboundedInt32Fields(path+"[]", schema.Items.Schema)...)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		paths = append(paths, findUnboundedInt32Fields(path+".*", schema.AdditionalProperties.Schema)...)
	}
	return paths
}

// buildFileEntries returns one table entry for each file of the checkout that matches pattern.
func buildFileEntries(pattern string) []TableEntry {
	files, err := filepath.Glob(harness.ResolvePath(pattern))
	Expect(err).NotTo(HaveOccurred())
	Expect(files).NotTo(BeEmpty())
	var entries []TableEntry
	for _, file := range files {
		entries = append(entries, Entry(filepath.Base(file), file))
	}
	return entries
}

var _ = Describe("The schema", func() {
	DescribeTable("installs with client-side apply, and bounds every int32 field", func(file string) {
		_, err := cluster.RunKubectl("", "apply", "--dry-run=server", "--filename", file)
		Expect(err).NotTo(HaveOccurred())

		// The client's dry run shows the annotation that holds the whole CRD.
		applied, err := cluster.RunKubectl("", "create", "--save-config", "--dry-run=client", "--output=json", "--filename", file)
		Expect(err).NotTo(HaveOccurred())
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(json.Unmarshal([]byte(applied), &crd)).To(Succeed())
		Expect(crd.Annotations).To(HaveKey(corev1.LastAppliedConfigAnnotation))
		Expect(apivalidation.ValidateAnnotationsSize(crd.Annotations)).To(Succeed())

		spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		Expect(findUnboundedInt32Fields("spec", &spec)).To(BeEmpty(), "give these fields a Minimum and a Maximum")
	}, buildFileEntries("config/crd/bases/*.yaml"))

	// A fixture begins with one "# expect: TEXT" line for each substring expected in the validation error.
	DescribeTable("rejects an invalid manifest with a readable message", func(file string) {
		fixture, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		expected := regexp.MustCompile(`(?m)^# expect: (.+)$`).FindAllStringSubmatch(string(fixture), -1)
		Expect(expected).NotTo(BeEmpty())

		_, err = cluster.RunKubectl(string(fixture), "apply", "--dry-run=server", "--filename", "-")
		for _, text := range expected {
			Expect(err).To(beRejectedWith(text[1]))
		}
		Expect(err.Error()).NotTo(MatchRegexp("evaluating rule|failed rule|messageExpression"))
	}, buildFileEntries("test/testdata/invalid/*.yaml"))

	It("accepts 200 steps with maximum-length names within the CEL cost budget, and still reports a duplicate name", func(ctx SpecContext) {
		buildSteps := func(count int, body string) []string {
			list := make([]string, count)
			for i := range list {
				list[i] = fmt.Sprintf("{name: s%062d, %s}", i, body)
			}
			return list
		}
		createWorkflow := func(steps []string) error {
			workflow := newManifest(metav1.NamespaceDefault, "Workflow", "steps: ["+strings.Join(steps, ",")+"]")
			return cluster.Client.Create(ctx, workflow, client.DryRunAll)
		}
		const script = "timeout: 1h30m, bash: make"
		loop := "loop: {forEach: [1], steps: [" + strings.Join(buildSteps(30, script), ",") + "]}"
		maxSteps := buildSteps(200, script)
		copy(maxSteps, buildSteps(5, loop))
		Expect(createWorkflow(maxSteps)).To(Succeed())

		maxSteps[199] = maxSteps[198]
		Expect(createWorkflow(maxSteps)).To(beRejectedWith(fmt.Sprintf("two steps are named s%062d", 198)))
	})

	DescribeTable("preserves a spec in a round trip through the API server and the Go types", func(ctx SpecContext, kind, spec string) {
		written := newManifest(metav1.NamespaceDefault, kind, spec)
		stored := written.DeepCopy()
		Expect(cluster.Client.Create(ctx, stored, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed())

		typed, err := cluster.Client.Scheme().New(stored.GroupVersionKind())
		Expect(err).NotTo(HaveOccurred())
		data, err := stored.MarshalJSON()
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(data, typed)).To(Succeed())
		data, err = json.Marshal(typed)
		Expect(err).NotTo(HaveOccurred())
		var returned map[string]any
		Expect(json.Unmarshal(data, &returned)).To(Succeed())
		for field, value := range written.Object["spec"].(map[string]any) {
			Expect(returned["spec"]).To(HaveKeyWithValue(field, value))
		}
	},
		Entry("needs: []", "Workflow", `steps: [{name: a, needs: [], print: ""}]`),
		Entry("cpu: 0.5", "Workflow", `steps: [{name: a, bash: make, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]`),
		Entry("set of any value", "Workflow",
			`steps: [{name: a, set: 3}, {name: b, set: false}, {name: c, set: ""}, {name: d, set: [1, null]}, {name: e, set: {k: {}}}]`),
		Entry("14d", "Workflow",
			`steps: [{name: a, timeout: 14d, ask: {question: q}}, {name: b, wait: {duration: 14d}}, {name: c, wait: {duration: 13d23h60m}}]`),
		Entry("a step timeout equal to the maximum workflow timeout", "Workflow", `{timeout: 12h, steps: [{name: a, timeout: 720m, bash: make}]}`),
		Entry("a wait for an expression", "Workflow", `steps: [{name: a, wait: {duration: "${{ inputs.delay }}"}}]`),
		Entry("a loop over a list or an expression", "Workflow", `steps: [
			{name: a, loop: {forEach: [1, two], steps: [{name: b, set: 0}]}},
			{name: c, loop: {forEach: "${{ inputs.regions }}", pause: 14d, steps: [{name: d, timeout: 3d, ask: {question: q}}]}}]`),
		Entry("file modes", "Workflow",
			`{steps: [{name: a, print: a}], pod: {volumes: [{name: v, secret: {secretName: s, defaultMode: 0, items: [{key: k, path: p, mode: 0400}]}}]}}`),
		Entry("maxConcurrent: 0", "ExecutionQuota", `maxConcurrent: 0`),
		Entry("inputs of any type", "Execution", `{workflowRef: {name: w}, inputs: {a: 1.5, b: null, c: {d: [true]}}, priority: -2147483648}`),
	)

	Describe("once an object exists", func() {
		const (
			execution = `{workflowRef: {name: absent}, priority: 1, inputs: {version: "1", hosts: {eu: [a]}}}`
			plain     = `{workflowRef: {name: absent}}`
			response  = `{execution: absent, pauseID: p, by: alice, values: {replicas: 1}}`
			record    = `{format: 1, size: 1, data: YQ==}`
		)
		createAndPatch := func(ctx SpecContext, kind, spec, patch string) error {
			object := newManifest(cluster.CreateNamespace(), kind, spec)
			Expect(cluster.NewClientAs("alice", "system:masters").Create(ctx, object)).To(Succeed())
			return cluster.Client.Patch(ctx, object, newMergePatch(patch))
		}

		DescribeTable("rejects", func(ctx SpecContext, kind, spec, patch, message string) {
			Expect(createAndPatch(ctx, kind, spec, patch)).To(beRejectedWith(message))
		},
			Entry("another workflow", "Execution", execution, `spec: {workflowRef: {name: other}}`, "is immutable: create another Execution"),
			Entry("another trigger", "Execution", execution, `spec: {trigger: Cron}`, "spec.trigger"),
			Entry("another priority", "Execution", execution, `spec: {priority: null}`, "spec.priority"),
			Entry("a changed input", "Execution", execution, `spec: {inputs: {hosts: {eu: [b]}}}`, "spec.inputs"),
			Entry("an added input", "Execution", execution, `spec: {inputs: {more: 1}}`, "spec.inputs"),
			Entry("removed inputs", "Execution", execution, `spec: {inputs: null}`, "spec.inputs"),
			Entry("inputs added after creation", "Execution", plain, `spec: {inputs: {more: 1}}`, "spec.inputs"),
			Entry("cancel reset to false", "Execution", `{workflowRef: {name: absent}, cancel: true}`, `spec: {cancel: false}`, "cancel cannot be unset"),
			Entry("a removed cancel", "Execution", `{workflowRef: {name: absent}, cancel: true}`, `spec: {cancel: null}`, "cancel cannot be unset"),
			Entry("another responder", "Response", response, `spec: {by: bob}`, "a Response is immutable"),
			Entry("another value", "Response", response, `spec: {values: {replicas: 2}}`, "a Response is immutable"),
			Entry("other data", "Record", record, `spec: {data: Yg==}`, "a Record is immutable"),
		)

		DescribeTable("allows", func(ctx SpecContext, kind, spec, patch string) {
			Expect(createAndPatch(ctx, kind, spec, patch)).To(Succeed())
		},
			Entry("a cancel", "Execution", execution, `spec: {cancel: true}`),
			Entry("an explicit default value", "Execution", plain, `spec: {priority: 0, allowSideEffects: false}`),
			Entry("a label on an Execution", "Execution", execution, `metadata: {labels: {team: web}}`),
			Entry("a label on a Response", "Response", response, `metadata: {labels: {team: web}}`),
			Entry("a label on a Record", "Record", record, `metadata: {labels: {team: web}}`),
		)
	})
})
