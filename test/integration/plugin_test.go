package integration

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/ui/lint"
	"sluice.dev/sluice/test/harness"
)

// collectClusterErrors returns the errors that the API server, and then the operator, report for manifests. Workflows are
// created suspended and Executions cancelled, so nothing runs.
func collectClusterErrors(ctx context.Context, manifests []byte) (clusterErrors []string) {
	GinkgoHelper()
	if _, err := cluster.RunKubectl(string(manifests), "create", "--dry-run=server", "--namespace", metav1.NamespacePublic, "--filename", "-"); err != nil {
		return []string{err.Error()}
	}
	tenant := cluster.CreateTenant()
	createDisabledObject := func(object *unstructured.Unstructured, disableField string) {
		object.SetNamespace(tenant.Namespace)
		Expect(unstructured.SetNestedField(object.Object, true, "spec", disableField)).To(Succeed())
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	}
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifests), 4096); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return clusterErrors
		}
		Expect(err).NotTo(HaveOccurred())
		switch object.GetKind() {
		case "Workflow":
			createDisabledObject(object, "suspend")
			var workflow v1alpha1.Workflow
			Eventually(func() (int, error) {
				err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), &workflow)
				return len(workflow.Status.Conditions), err
			}).ShouldNot(BeZero())
			if ready := meta.FindStatusCondition(workflow.Status.Conditions, v1alpha1.ConditionReady); ready.Status != "True" {
				clusterErrors = append(clusterErrors, ready.Message)
			}
		case "Execution":
			createDisabledObject(object, "cancel")
			run := tenant.GetRun(object.GetName())
			Eventually(func() bool { return run.GetExecution().Status.IsFinished() }).Should(BeTrue())
			if status := run.GetExecution().Status; status.Phase == v1alpha1.Failed {
				clusterErrors = append(clusterErrors, status.Message)
			}
		}
	}
}

var _ = Describe("kubectl sluice", func() {
	DescribeTable("lint reports the same result as the cluster", func(ctx SpecContext, file string) {
		content, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		report, err := lint.CheckFiles(lint.File{Name: file, Content: content})
		Expect(err).NotTo(HaveOccurred())
		clusterErrors := collectClusterErrors(ctx, content)
		if strings.Contains(file, "samples") {
			Expect(clusterErrors).To(BeEmpty())
			Expect(report.Problems).To(BeEmpty())
			return
		}
		Expect(report.Problems).NotTo(BeEmpty())
		Expect(clusterErrors).To(ContainElement(ContainSubstring(string(regexp.MustCompile(`# expect: (.+)`).FindSubmatch(content)[1]))))
	}, slices.Concat(buildFileEntries("config/samples/*.yaml"), buildFileEntries("test/testdata/invalid/*.yaml"), buildFileEntries("test/testdata/stalled/*.yaml")))

	It("works from a release archive, outside the checkout", func(ctx SpecContext) {
		workDir := GinkgoT().TempDir()
		runCommand := func(name string, args ...string) string {
			GinkgoHelper()
			cmd := exec.CommandContext(ctx, name, args...)
			cmd.Dir, cmd.Stderr = workDir, GinkgoWriter
			output, err := cmd.Output()
			Expect(err).NotTo(HaveOccurred(), "%s %s", name, args)
			return string(output)
		}
		runCommand("make", "--silent", "-C", harness.ResolvePath(), "plugins", "VERSION=test", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		archive := harness.ResolvePath("dist", "kubectl-sluice-test-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
		DeferCleanup(os.Remove, archive)
		runCommand("tar", "-xzf", archive)
		plugin := filepath.Join(workDir, "kubectl-sluice")

		const workflow = "{apiVersion: sluice.dev/v1alpha1, kind: Workflow, metadata: {name: hello}, spec: {steps: [{name: greet, print: hello}]}}"
		Expect(os.WriteFile(filepath.Join(workDir, "hello.yaml"), []byte(workflow), 0o600)).To(Succeed())
		Expect(runCommand(plugin, "lint", ".")).To(HavePrefix("No problems in 1 object"))
		namespace := cluster.CreateNamespace()
		cluster.ApplyManifests(namespace, workflow)
		flags := []string{"--kubeconfig", cluster.Kubeconfig, "--namespace", namespace}
		Expect(runCommand(plugin, append(flags, "run", "hello", "--wait")...)).To(ContainSubstring("Succeeded"))

		Expect(runCommand(filepath.Join(workDir, "kubectl_complete-sluice"), append(flags, "run", "he")...)).To(HavePrefix("hello\n"))

		ui := exec.CommandContext(ctx, plugin, append(flags, "ui")...)
		ui.Dir = workDir
		session := harness.StartCommand(ui)
		Eventually(session).Should(gbytes.Say("\n"))
		for path, content := range map[string]string{"": ">hello</a>", "static/page.css": "color-scheme"} {
			Expect(harness.SendRequest("GET", strings.TrimSpace(string(session.Out.Contents()))+path, "")).To(HaveField("Body", ContainSubstring(content)))
		}
	})
})
