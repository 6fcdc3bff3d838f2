package e2e

import (
	"os"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/test/harness"
)

// substituteAsFlux applies Flux's post-build substitution, with the variable region, to each object that has not disabled it.
func substituteAsFlux(manifests string) string {
	GinkgoHelper()
	documents := documentSeparator.Split(manifests, -1)
	for i, document := range documents {
		var object metav1.PartialObjectMetadata
		Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed())
		if object.Annotations["kustomize.toolkit.fluxcd.io/substitute"] == "disabled" {
			continue
		}
		// Flux substitutes in the serialized object, which has no comments.
		data, err := yaml.YAMLToJSON([]byte(document))
		Expect(err).NotTo(HaveOccurred())
		data, err = yaml.JSONToYAML(data)
		Expect(err).NotTo(HaveOccurred())
		substituted, err := envsubst.Eval(string(data), func(name string) (string, bool) { return "eu-west", name == "region" })
		Expect(err).NotTo(HaveOccurred(), "%s/%s", object.Kind, object.Name)
		if substituted != string(data) {
			documents[i] = "\n" + substituted
		}
	}
	return strings.Join(documents, "---")
}

func getCommandOutput(name string, args ...string) string {
	GinkgoHelper()
	cmd := cluster.NewCommand(name, args...)
	cmd.Stderr = GinkgoWriter
	output, err := cmd.Output()
	Expect(err).NotTo(HaveOccurred())
	return string(output)
}

var _ = Describe("Templating", func() {
	DescribeTable("by Flux leaves the shipped manifests unchanged", func(directory string) {
		manifests, err := cluster.RunKubectl("", "kustomize", harness.ResolvePath(directory))
		Expect(manifests, err).To(ContainSubstring("${"))
		Expect(substituteAsFlux(manifests)).To(Equal(manifests))
	}, Entry("the install", "config/default"), Entry("the dashboard and the alerts", "config/monitoring"))

	DescribeTable("renders the example Workflows, which then run", func(render func() string) {
		tenant := cluster.CreateTenant()
		cluster.ApplyManifests(tenant.Namespace, render())
		verbatim, parameterized := tenant.StartRun("verbatim"), tenant.StartRun("parameterized")
		Expect(waitForOutput(verbatim)).To(Equal(`"Hello, world"`))
		Expect(waitForOutput(parameterized)).To(Equal(`"Hello, eu-west"`))
	},
		Entry("by Flux", func() string {
			example, err := os.ReadFile(harness.ResolvePath("config/gitops/flux/workflows.yaml"))
			Expect(err).NotTo(HaveOccurred())
			return substituteAsFlux(string(example))
		}),
		Entry("by helm template, as Argo CD runs it", func() string {
			helm := strings.TrimSpace(getCommandOutput("make", "--silent", "-C", harness.ResolvePath(), "helm-path"))
			return getCommandOutput(helm, "template", "example", harness.ResolvePath("config/gitops/helm"))
		}),
	)
})
