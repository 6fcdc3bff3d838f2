package conformance

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/test/harness"
)

// These specs cover the behavior in which the process node differs from a kubelet.
var _ = Describe("A real container", Label("kubelet"), func() {
	It("is killed at its memory limit", func(ctx SpecContext) {
		pod := newScriptPod(`text=x; for _ in {1..28}; do text=$text$text; done`)
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("32Mi")}
		createObjects(ctx, pod)
		Expect(waitForTermination(ctx, pod)).To(And(HaveField("Reason", "OOMKilled"), HaveField("ExitCode", int32(137))))
	})

	It("waits for an image that is missing", func(ctx SpecContext) {
		pod := newScriptPod("true")
		pod.Spec.Containers[0].Image = "localhost:1/missing:1"
		createObjects(ctx, pod)
		waitForPod(ctx, pod, haveContainerStatus("State.Waiting", HaveField("Reason", BeElementOf("ErrImagePull", "ImagePullBackOff"))))
	})

	It("runs as PID 1, which ignores SIGTERM without a handler", func(ctx SpecContext) {
		pod := newScriptPod("")
		pod.Spec.Containers[0].Command = []string{"sleep", "600"}
		pod.Spec.TerminationGracePeriodSeconds = new(int64(2))
		createObjects(ctx, pod)
		waitForPod(ctx, pod, havePhase(corev1.PodRunning))
		patchObject(ctx, pod, `{"spec": {"activeDeadlineSeconds": 1}}`)
		Expect(waitForTermination(ctx, pod).ExitCode).To(BeEquivalentTo(137))
	})

	DescribeTable("runs as any user at the restricted level", func(ctx SpecContext, image, script string) {
		namespace = cluster.CreateNamespace(harness.RestrictedLabel)
		pod := newScriptPod("")
		pod.Spec.Containers[0].Image, pod.Spec.Containers[0].Command = image, []string{"sh", "-c", script + " && mktemp >/dev/null && id -u"}
		pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
			RunAsUser:                new(int64(1234)),
			RunAsNonRoot:             new(true),
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
		Expect(runPodToCompletion(ctx, pod)).To(Equal("1234\n"))
	},
		Entry(nil, "busybox:1", "true"),
		Entry(nil, "bash:5", "/usr/bin/env bash -c true"),
		Entry(nil, "python:3-slim", "python -c 'import hashlib, json, sqlite3, ssl'"),
	)
})
