package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"sluice.dev/sluice/test/harness"
)

// These specs uninstall Sluice and delete all its data, so they run last and never on an external cluster.
var _ = Describe("Installing", Label("kubelet", "install"), Serial, Ordered, SpecPriority(-100), func() {
	// workDir is a directory outside the checkout, with the release's files and a git repository of config/.
	var workDir, helmPath string
	timeout := "--timeout=" + harness.DefaultTimeout.String()

	runCommand := func(name string, args ...string) string {
		GinkgoHelper()
		cmd := cluster.NewCommand(name, args...)
		cmd.Dir, cmd.Stderr = workDir, GinkgoWriter
		output, err := cmd.Output()
		Expect(err).NotTo(HaveOccurred(), "%s %s", name, args)
		return string(output)
	}
	runKubectl := func(args ...string) string {
		GinkgoHelper()
		return runCommand("env", append([]string{"kubectl"}, args...)...)
	}
	runHelm := func(args ...string) string {
		GinkgoHelper()
		return runCommand(helmPath, args...)
	}
	deleteInstallation := func() { runKubectl("delete", "--filename=install.yaml", "--ignore-not-found", timeout) }

	var (
		tenant                  harness.Tenant
		running, queued, paused harness.Run
	)
	getRunStates := func() []string { return []string{running.GetState(), queued.GetState(), paused.GetState()} }
	beUnfinished := HaveExactElements("Running", "Pending/SerialTurn", "Waiting/Sleeping")
	listJobsAndPods := func() string { return runKubectl("get", "jobs,pods", "--namespace", tenant.Namespace, "--output=name") }

	// verifyInstallation asserts that the installation runs workflows, and leaves three runs unfinished.
	verifyInstallation := func(systemNamespace string) {
		GinkgoHelper()
		runKubectl("rollout", "status", "deployment", "--namespace", systemNamespace, timeout)
		tenant = cluster.CreateTenant(harness.RestrictedLabel)
		runKubectl("apply", "--namespace", tenant.Namespace, "--filename=repository/config/samples/hello.yaml")

		// An http step needs the runner image, and a call needs the admission policy to identify the manager.
		server := cluster.StartServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		tenant.ApplyWorkflow("fetch", fmt.Sprintf(`steps: [{name: get, http: {url: %q}}]`, server.URL))
		tenant.ApplyWorkflow("caller", `steps: [{name: fetch, call: {workflow: fetch}}]`)
		tenant.StartRun("caller").WaitUntilFinished("Succeeded")
		tenant.GetRun("hello-1").WaitUntilFinished("Succeeded")

		tenant.ApplyWorkflow("slow", `{concurrency: {mode: Serial}, pod: {grace: 1s}, steps: [{name: sleep, timeout: 1h, bash: sleep 3600}]}`)
		tenant.ApplyWorkflow("patient", `steps: [{name: rest, wait: {duration: 1d}}]`)
		running, queued, paused = tenant.StartRun("slow"), tenant.StartRun("slow"), tenant.StartRun("patient")
		Eventually(running.PollStepState("sleep")).Should(Equal("Running"))
		Eventually(getRunStates).Should(beUnfinished)
	}

	// The garbage collector discovers new kinds every 30s. A foreground deletion completes only after it has discovered ours.
	waitForGarbageCollector := func() {
		runKubectl("delete", "execution/hello-1", "--namespace", tenant.Namespace, "--cascade=foreground", timeout)
	}

	BeforeAll(func() {
		if cluster.Node != harness.KubeletNode {
			Skip("uninstalling is allowed only on the local cluster with a real kubelet")
		}
		workDir = GinkgoT().TempDir()
		runCommand("make", "-C", harness.ResolvePath(), "chart")
		readMakeVariable := func(name string) string {
			return strings.TrimSpace(runCommand("make", "-s", "-C", harness.ResolvePath(), "--eval=print: ; @echo $("+name+")", "print"))
		}
		helmPath = readMakeVariable("HELM")
		runCommand("cp", harness.ResolvePath("dist", "install.yaml"), ".")
		runCommand("cp", harness.ResolvePath("dist", "sluice-"+readMakeVariable("VERSION")+".tgz"), "sluice.tgz")
		Expect(os.CopyFS(filepath.Join(workDir, "repository", "config"), os.DirFS(harness.ResolvePath("config")))).To(Succeed())
		runCommand("sh", "-ec", `cd repository; git init -q -b main; git add config
			git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm release`)

		// Restore the original installation afterwards, because the cluster may be reused.
		args := runKubectl("get", "deployment/sluice-manager", "--namespace", harness.SystemNamespace, "--output=jsonpath={.spec.template.spec.containers[0].args}")
		DeferCleanup(func() {
			runKubectl("apply", "--filename=install.yaml")
			runKubectl("patch", "deployment/sluice-manager", "--namespace", harness.SystemNamespace, "--type=json",
				`--patch=[{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": `+args+`}]`)
			runKubectl("rollout", "status", "deployment", "--namespace", harness.SystemNamespace, timeout)
		})
	})

	BeforeEach(deleteInstallation)

	It("works with kubectl apply -f, and uninstalls with active runs, with or without the data", func() {
		runKubectl("apply", "--filename=install.yaml")
		verifyInstallation(harness.SystemNamespace)
		waitForGarbageCollector()

		runKubectl("delete", "--filename=install.yaml", "--selector=app.kubernetes.io/name=sluice", timeout)
		Expect(getRunStates()).To(beUnfinished)

		deleteInstallation()
		Eventually(listJobsAndPods).Should(BeEmpty())
	})

	It("works with kubectl apply -k of a git URL, and uninstalls with active runs", func() {
		url := "file://" + filepath.Join(workDir, "repository") + "//config/default?ref=main"
		runKubectl("apply", "--kustomize", url)
		verifyInstallation(harness.SystemNamespace)
		waitForGarbageCollector()

		runKubectl("delete", "--kustomize", url, timeout)
		Eventually(listJobsAndPods).Should(BeEmpty())
	})

	It("works with Helm in another namespace, upgrades the CRDs, and retains all data on uninstall", func() {
		systemNamespace := cluster.CreateNamespace(harness.RestrictedLabel)
		runHelmOnRelease := func(verb string, args ...string) {
			runHelm(append([]string{verb, "sluice", "--namespace", systemNamespace, "--wait", timeout}, args...)...)
		}
		DeferCleanup(func() {
			runHelmOnRelease("uninstall", "--ignore-not-found")
			deleteInstallation()
		})
		runHelmOnRelease("install", "sluice.tgz")
		verifyInstallation(systemNamespace)

		runKubectl("delete", "crd/clusterexecutionquotas.sluice.dev", timeout)
		runHelmOnRelease("upgrade", "sluice.tgz")
		runKubectl("get", "crd/clusterexecutionquotas.sluice.dev")

		runHelmOnRelease("uninstall")
		Expect(getRunStates()).To(beUnfinished)

		runHelmOnRelease("install", "sluice.tgz")
		running.CancelExecution()
		Eventually(getRunStates).Should(HaveExactElements("Cancelled/Cancelled", "Running", "Waiting/Sleeping"))
	})

	It("renders Helm values into the manifests", func() {
		manifests := runHelm("template", "sluice.tgz", "--namespace=workflows", "--set=image.repository=registry.example.com:5000/sluice,image.tag=v2",
			"--set=stepImages.bash=shell:1,gatewayURL=https://sluice.example.com,quotaDefaults.namespaceMaxConcurrent=0,quotaDefaults.maxQueued=1000000")
		Expect(manifests).NotTo(ContainSubstring(harness.SystemNamespace))
		Expect(strings.Count(manifests, " registry.example.com:5000/sluice:v2\n")).To(Equal(3), "the manager, the gateway and the runner")
		Expect(strings.Fields(manifests)).To(ContainElements(
			"--bash-image=shell:1", "--gateway-url=https://sluice.example.com", "--namespace-max-concurrent=0", "--max-queued=1000000"))
		Expect(strings.Count(manifests, "--max-queued=")).To(Equal(1), "only the manager has the flag")
	})
})
