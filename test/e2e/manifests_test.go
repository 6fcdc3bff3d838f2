package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/test/harness"
)

var (
	yamlBlock         = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	documentSeparator = regexp.MustCompile(`(?m)^---$`)
	// Each example on these pages is a complete Workflow spec.
	specOnlyPages = []string{"steps.md", "pauses.md"}
)

// extractManifests returns the sluice.dev manifests in file, which is a docs page or a sample.
func extractManifests(file string) (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	content, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	text := string(content)
	if filepath.Ext(file) == ".md" {
		text = ""
		for _, block := range yamlBlock.FindAllStringSubmatch(string(content), -1) {
			text += "---\n" + block[1]
		}
	}
	for _, document := range documentSeparator.Split(text, -1) {
		if !strings.Contains(document, "apiVersion:") && strings.Contains(document, "steps:") && slices.Contains(specOnlyPages, filepath.Base(file)) {
			document = "apiVersion: sluice.dev/v1alpha1\nkind: Workflow\nmetadata: {name: example}\nspec:" + strings.ReplaceAll(document, "\n", "\n  ")
		}
		if strings.Contains("\n"+document, "\napiVersion: sluice.dev/") {
			object := &unstructured.Unstructured{}
			Expect(yaml.UnmarshalStrict([]byte(document), object)).To(Succeed(), document)
			objects = append(objects, object)
		}
	}
	return objects
}

var _ = Describe("Every manifest in the docs and the samples", func() {
	It("is accepted, and every Workflow becomes Ready", func(ctx SpecContext) {
		tenant, workflowCount := cluster.CreateTenant(), 0
		var files []string
		for _, pattern := range []string{"README.md", "docs/*.md", "config/samples/*.yaml"} {
			matches, err := filepath.Glob(harness.ResolvePath(pattern))
			Expect(err).NotTo(HaveOccurred())
			files = append(files, matches...)
		}
		for _, file := range files {
			for _, object := range extractManifests(file) {
				description := filepath.Base(file) + ": " + marshalJSON(object)
				object.SetNamespace(tenant.Namespace)
				by, _, _ := unstructured.NestedString(object.Object, "spec", "by")
				groups, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "groups")
				author := cluster.NewClientAs(cmp.Or(by, "reader"), append(groups, "system:masters")...)
				Expect(author.Create(ctx, object.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict"))).To(Succeed(), description)
				if object.GetKind() != "Workflow" {
					continue
				}
				workflowCount++
				object.SetName(fmt.Sprint("example-", workflowCount))
				// An example's schedule must not start anything.
				Expect(unstructured.SetNestedField(object.Object, true, "spec", "suspend")).To(Succeed())
				Expect(cluster.Client.Create(ctx, object)).To(Succeed(), description)
				Expect(waitForReadyCondition(tenant, object.GetName())).To(HaveField("Status", metav1.ConditionTrue), description)
			}
		}
		Expect(workflowCount).To(BeNumerically(">", 10))
	})
})
