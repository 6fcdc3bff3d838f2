package conformance

import (
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/test/harness"
)

func newObjectReference(name string) corev1.LocalObjectReference {
	return corev1.LocalObjectReference{Name: name}
}

func newSecretKeySource(secret, key string) corev1.EnvVarSource {
	return corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: newObjectReference(secret), Key: key}}
}

func addEnv(pod *corev1.Pod, name string, source corev1.EnvVarSource) {
	pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: name, ValueFrom: &source})
}

var _ = Describe("A container's environment", func() {
	It("expands $(NAME) and $$ in values and arguments, from previously defined variables", func(ctx SpecContext) {
		pod := newScriptPod(`printf '%s\n' "$TEXT" "$0"`,
			"TOKEN", "s3cret", "TEXT", "a $(TOKEN) b $$ c $$(TOKEN) $(LATER) $(NONE $$) $( $$ $", "LATER", "late")
		pod.Spec.Containers[0].Args = []string{"$(LATER) $$$$ $(PATH)"}
		Expect(runPodToCompletion(ctx, pod)).To(Equal("a s3cret b $ c $(TOKEN) $(LATER) $(NONE $$) $( $ $\nlate $$ $(PATH)\n"))
	})

	It("passes text unchanged if every $ is escaped as $$", func(ctx SpecContext) {
		text := "$$ $(TOKEN) `id` 'single' \"double\" \\n\n日本語 é $"
		pod := newScriptPod(`printf '%s\n' "$TEXT"`, "TOKEN", "s3cret", "TEXT", strings.ReplaceAll(text, "$", "$$"))
		Expect(runPodToCompletion(ctx, pod)).To(Equal(text + "\n"))
	})

	It("reads unexpanded values from Secrets, ConfigMaps and fields, with env overriding envFrom", func(ctx SpecContext) {
		createObjects(ctx,
			&corev1.Secret{ObjectMeta: newObjectMeta("secret"), StringData: map[string]string{"A": "$(B) $$"}},
			&corev1.ConfigMap{ObjectMeta: newObjectMeta("config"), Data: map[string]string{"B": "b", "C": "c"}})
		pod := newScriptPod(`echo "$S_A|$B|$C|$KEY|${OPTIONAL-unset}|$NS|$LABEL"`, "C", "$(B)!")
		pod.Labels = map[string]string{"team": "blue"}
		pod.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
			{Prefix: "S_", SecretRef: &corev1.SecretEnvSource{LocalObjectReference: newObjectReference("secret")}},
			{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: newObjectReference("config")}},
		}
		addEnv(pod, "KEY", corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: newObjectReference("config"), Key: "C"}})
		addEnv(pod, "OPTIONAL", corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: newObjectReference("none"), Key: "A", Optional: new(true)}})
		addEnv(pod, "NS", corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}})
		addEnv(pod, "LABEL", corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['team']"}})
		Expect(runPodToCompletion(ctx, pod)).To(Equal("$(B) $$|b|b!|c|unset|" + namespace + "|blue\n"))
	})

	It("keeps the container waiting while a Secret or its key is missing, and starts it once that exists", SpecPriority(1), func(ctx SpecContext) {
		haveConfigError := func(message string) OmegaMatcher {
			return haveContainerStatus("State.Waiting", HaveValue(Equal(corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: message})))
		}
		newPodWithSecret := func(secret string) *corev1.Pod {
			pod := newScriptPod(`echo "$TOKEN"`)
			addEnv(pod, "TOKEN", newSecretKeySource(secret, "token"))
			return pod
		}
		// A kubelet retries after 10s or more, so the two pods wait concurrently.
		empty, noSecret, noKey := &corev1.Secret{ObjectMeta: newObjectMeta("empty")}, newPodWithSecret("late"), newPodWithSecret("empty")
		createObjects(ctx, empty, noSecret, noKey)
		waitForPod(ctx, noSecret, And(havePhase(corev1.PodPending), haveConfigError(`secret "late" not found`)))
		waitForPod(ctx, noKey, haveConfigError("couldn't find key token in Secret "+namespace+"/empty"))

		empty.StringData = map[string]string{"token": "here"}
		createObjects(ctx, &corev1.Secret{ObjectMeta: newObjectMeta("late"), StringData: empty.StringData})
		Expect(cluster.Client.Update(ctx, empty)).To(Succeed())
		for _, pod := range []*corev1.Pod{noSecret, noKey} {
			waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
			Expect(readLog(ctx, pod)).To(Equal("here\n"))
		}
	})

	It("cannot hold a value of over 128 KiB", func(ctx SpecContext) {
		if runtime.GOOS != "linux" && cluster.Node == harness.ProcessNode {
			Skip("the limit applies only on Linux")
		}
		pod := newScriptPod("true", "LARGE", strings.Repeat("x", 128<<10))
		createObjects(ctx, pod)
		terminated := waitForTermination(ctx, pod)
		Expect(terminated.ExitCode).NotTo(BeZero())
		Expect(terminated.Message + readLog(ctx, pod)).To(ContainSubstring("argument list too long"))
	})
})
