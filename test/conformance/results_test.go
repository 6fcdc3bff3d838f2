package conformance

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("Container termination", func() {
	DescribeTable("is reported in the container status and the pod phase",
		func(ctx SpecContext, command []string, phase corev1.PodPhase, reason string, code int) {
			pod := newScriptPod("")
			pod.Spec.Containers[0].Command = command
			createObjects(ctx, pod)
			Expect(waitForTermination(ctx, pod)).To(And(HaveField("Reason", reason), HaveField("ExitCode", int32(code))))
			waitForPod(ctx, pod, havePhase(phase))
		},
		Entry("after success", []string{"true"}, corev1.PodSucceeded, "Completed", 0),
		Entry("after failure", []string{"bash", "-c", "exit 3"}, corev1.PodFailed, "Error", 3),
	)

	It("has reason StartError and startedAt at the Unix epoch if the command does not exist", func(ctx SpecContext) {
		pod := newScriptPod("")
		pod.Spec.Containers[0].Command = []string{"no-such-command"}
		createObjects(ctx, pod)
		terminated := waitForTermination(ctx, pod)
		Expect(terminated).To(And(HaveField("Reason", "StartError"), HaveField("ExitCode", int32(128))))
		Expect(terminated.Message).To(ContainSubstring(`exec: "no-such-command": executable file not found in $PATH`))
		Expect(terminated.StartedAt.Unix()).To(BeZero())
	})

	It("reports the container's start and finish times", func(ctx SpecContext) {
		pod := newScriptPod("sleep 3")
		createObjects(ctx, pod)
		terminated := waitForTermination(ctx, pod)
		Expect(terminated.StartedAt.Time).To(BeTemporally(">=", pod.Status.StartTime.Time))
		Expect(terminated.FinishedAt.Sub(terminated.StartedAt.Time).Seconds()).To(BeNumerically(">=", 2))
	})

	It("keeps only the last 4,096 bytes of the termination message", func(ctx SpecContext) {
		expectedMessage := "<" + strings.Repeat("x", 4094) + ">"
		pod := newScriptPod(`printf %s "$TEXT" >"$OUTPUT"`, "TEXT", "lost"+expectedMessage, "OUTPUT", "/result/message")
		pod.Spec.Containers[0].TerminationMessagePath = "/result/message"
		createObjects(ctx, pod)
		Expect(waitForTermination(ctx, pod).Message).To(Equal(expectedMessage))
	})

	It("truncates the termination message to 3,072 bytes in a pod of four containers", func(ctx SpecContext) {
		pod := newScriptPod(`printf %s "$TEXT" >"$OUTPUT"`, "TEXT", "<"+strings.Repeat("x", 4000), "OUTPUT", corev1.TerminationMessagePathDefault)
		pod.Spec.Containers = append(pod.Spec.Containers, newBashContainer("x", "true"), newBashContainer("y", "true"), newBashContainer("z", "true"))
		createObjects(ctx, pod)
		waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
		Expect(waitForTermination(ctx, pod).Message).To(And(HaveLen(3072), HavePrefix("<")))
	})

	It("uses the log as the message with FallbackToLogsOnError", func(ctx SpecContext) {
		pod := newScriptPod("echo it broke; exit 1")
		pod.Spec.Containers[0].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		createObjects(ctx, pod)
		Expect(waitForTermination(ctx, pod).Message).To(Equal("it broke\n"))
	})

	It("kills the container's background processes", func(ctx SpecContext) {
		heartbeatFile := filepath.Join(cluster.CreateSharedDir(), "beat")
		runPodToCompletion(ctx, newScriptPod(`set -m; while :; do touch "$BEAT"; sleep 0.05; done & until [ -e "$BEAT" ]; do sleep 0.05; done`, "BEAT", heartbeatFile))
		Expect(os.Remove(heartbeatFile)).To(Succeed())
		Consistently(heartbeatFile, "1s").ShouldNot(BeAnExistingFile())
	})

	It("leaves the pod Running while another container runs", func(ctx SpecContext) {
		pod := newScriptPod("true")
		pod.Spec.Containers = append(pod.Spec.Containers, newBashContainer("sidecar", exitOnSIGTERMScript))
		createObjects(ctx, pod)
		waitForPod(ctx, pod, And(havePhase(corev1.PodRunning), haveContainerStatus("State.Terminated", HaveField("Reason", "Completed"))))
	})

	It("occurs after the init containers, and stops native sidecars", func(ctx SpecContext) {
		file := filepath.Join(cluster.CreateSharedDir(), "file")
		sidecar := newBashContainer("sidecar", exitOnSIGTERMScript)
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod := newScriptPod("cat " + file)
		pod.Spec.TerminationGracePeriodSeconds = new(int64(2))
		pod.Spec.InitContainers = []corev1.Container{sidecar, newBashContainer("first", "sleep 1; echo first >"+file)}
		Expect(runPodToCompletion(ctx, pod)).To(Equal("first\n"))
		waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
	})
})

var _ = Describe("A container's log", func() {
	It("is truncated by tailLines and limitBytes", func(ctx SpecContext) {
		pod := newScriptPod(`echo one; echo two >/dev/stdout; printf three`)
		Expect(runPodToCompletion(ctx, pod)).To(Equal("one\ntwo\nthree"))
		Expect(readLogWithOptions(ctx, pod, corev1.PodLogOptions{TailLines: new(int64(2))})).To(Equal("two\nthree"))
		Expect(readLogWithOptions(ctx, pod, corev1.PodLogOptions{TailLines: new(int64(2)), LimitBytes: new(int64(5))})).To(Equal("two\nt"))
	})

	It("includes stderr", func(ctx SpecContext) {
		Expect(runPodToCompletion(ctx, newScriptPod("echo oops >&2"))).To(Equal("oops\n"))
	})

	It("does not truncate a 2 MB line", func(ctx SpecContext) {
		Expect(runPodToCompletion(ctx, newScriptPod(`printf '%2000000s\n' x`))).To(HaveLen(2_000_001))
	})

	It("can be followed until the container ends", func(ctx SpecContext) {
		releaseFile := filepath.Join(cluster.CreateSharedDir(), "gate")
		pod := newScriptPod(`echo ready; until [ -e "$GATE" ]; do sleep 0.1; done; echo over`, "GATE", releaseFile)
		startPod(ctx, pod)
		stream, err := cluster.Clientset.CoreV1().Pods(namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx)
		Expect(err).NotTo(HaveOccurred())
		defer stream.Close()
		Expect(os.WriteFile(releaseFile, nil, 0o600)).To(Succeed())
		Expect(io.ReadAll(stream)).To(BeEquivalentTo("ready\nover\n"))
	})
})
