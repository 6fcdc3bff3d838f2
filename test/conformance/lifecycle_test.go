package conformance

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/test/harness"
)

var _ = Describe("A local cluster", func() {
	BeforeEach(func() {
		if cluster.Node == harness.ExternalNode {
			Skip("the cluster is not local")
		}
	})

	It("keeps its pods running through a restart of the API server", Serial, func(ctx SpecContext) {
		releaseFile := filepath.Join(cluster.CreateSharedDir(), "gate")
		pod := newScriptPod(`echo ready; until [ -e "$GATE" ]; do sleep 0.1; done`, "GATE", releaseFile)
		startPod(ctx, pod)
		apiServer := cluster.GetProcess("apiserver")
		DeferCleanup(apiServer.StartProcess)
		apiServer.KillProcess()
		Expect(os.WriteFile(releaseFile, nil, 0o600)).To(Succeed())
		apiServer.StartProcess()
		waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
	})

	It("runs no container twice after a crash of the node", Serial, func(ctx SpecContext) {
		runs := filepath.Join(cluster.CreateSharedDir(), "runs")
		pod := newScriptPod(`echo run >>"$RUNS"; `+exitOnSIGTERMScript, "RUNS", runs)
		startPod(ctx, pod)
		node := cluster.GetProcess("node")
		DeferCleanup(node.StartProcess)
		node.KillProcess()
		node.StartProcess()
		Expect(runPodToCompletion(ctx, newScriptPod("echo back"))).To(Equal("back\n"))
		Expect(os.ReadFile(runs)).To(BeEquivalentTo("run\n"))
	})

	It("runs concurrently with another cluster, and leaves only logs after cluster down", func() {
		dir := GinkgoT().TempDir()
		runShell := func(script string) string {
			GinkgoHelper()
			out, err := cluster.NewCommand("sh", "-ec", script, dir, string(cluster.Node)).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), string(out))
			return string(out)
		}
		DeferCleanup(func() { runShell(`cluster down --dir "$0"`) })
		runShell(`cluster up --dir "$0" --node "$1" --bare --owner $PPID`)
		Expect(runShell(`cluster up --dir "$0" --bare`)).NotTo(ContainSubstring("Starting"))
		runShell(`. "$0/env"
			kubectl run step --image bash:5 --restart Never --command -- bash -c 'while :; do sleep 1; done' "$0/step"
			kubectl wait --for condition=Ready --timeout 2m pod/step`)
		listProcesses := func() []string {
			out, err := cluster.NewCommand("ps", "-Awwo", "args").Output()
			Expect(err).NotTo(HaveOccurred())
			return strings.Split(string(out), "\n")
		}
		Expect(listProcesses()).To(ContainElement(HaveSuffix(dir + "/step")))

		runShell(`cluster down --dir "$0"`)
		Expect(listProcesses()).NotTo(ContainElement(ContainSubstring(dir)))
		Expect(filepath.Glob(dir + "/[a-z]*")).To(ConsistOf(dir + "/logs"))
	})
})
