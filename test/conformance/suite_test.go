// Package conformance specifies the node behavior that Sluice relies on, using plain pods and Jobs. The specs pass on a real
// kubelet, and so verify that the process node behaves like one.
package conformance

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

// exitOnSIGTERMScript prints "ready" once its SIGTERM handler is installed, and exits 0 on SIGTERM.
const exitOnSIGTERMScript = `trap 'echo terminated; exit 0' TERM; echo ready; while :; do sleep 0.1; done`

// ignoreSIGTERMScript keeps running after SIGTERM.
const ignoreSIGTERMScript = `trap 'echo ignored' TERM; echo ready; while :; do sleep 0.1; done`

var (
	cluster   = harness.SetupSuite(harness.Options{SkipInstall: true})
	namespace string
)

func TestConformance(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Node conformance")
}

var _ = BeforeEach(func() { namespace = cluster.CreateNamespace() })

func newObjectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func newBashContainer(name, script string) corev1.Container {
	return corev1.Container{Name: name, Image: "bash:5", Command: []string{"bash", "-c", script}}
}

// newScriptPod returns a pod that runs a script, with variables given as name, value, name, value.
func newScriptPod(script string, env ...string) *corev1.Pod {
	container := newBashContainer("main", script)
	for i := 0; i < len(env); i += 2 {
		container.Env = append(container.Env, corev1.EnvVar{Name: env[i], Value: env[i+1]})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "pod-"},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			AutomountServiceAccountToken:  new(false),
			TerminationGracePeriodSeconds: new(int64(300)),
			Containers:                    []corev1.Container{container},
		},
	}
}

func addVolumeMount(pod *corev1.Pod, name, path string, source corev1.VolumeSource) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
}

func createObjects(ctx SpecContext, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	}
}

// pollObject returns a function that rereads object, for Eventually.
func pollObject[T client.Object](ctx SpecContext, object T) func() (T, error) {
	return func() (T, error) { return object, cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object) }
}

func waitForPod(ctx SpecContext, pod *corev1.Pod, matcher OmegaMatcher) {
	GinkgoHelper()
	Eventually(pollObject(ctx, pod)).Should(matcher)
}

func waitUntilDeleted(ctx SpecContext, object client.Object) {
	GinkgoHelper()
	Eventually(func() error {
		return cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	}).Should(MatchError(ContainSubstring("not found")))
}

func havePhase(phase corev1.PodPhase) OmegaMatcher { return HaveField("Status.Phase", phase) }

func haveContainerStatus(field string, matcher OmegaMatcher) OmegaMatcher {
	return HaveField("Status.ContainerStatuses", ContainElement(HaveField(field, And(Not(BeNil()), matcher))))
}

// waitForTermination waits until the first container of pod has terminated, and returns its state.
func waitForTermination(ctx SpecContext, pod *corev1.Pod) *corev1.ContainerStateTerminated {
	GinkgoHelper()
	waitForPod(ctx, pod, haveContainerStatus("State.Terminated", Not(BeNil())))
	return pod.Status.ContainerStatuses[0].State.Terminated
}

// runPodToCompletion runs a pod that must succeed, and returns its log.
func runPodToCompletion(ctx SpecContext, pod *corev1.Pod) string {
	GinkgoHelper()
	createObjects(ctx, pod)
	Expect(waitForTermination(ctx, pod).ExitCode).To(BeZero(), func() string { return readLog(ctx, pod) })
	return readLog(ctx, pod)
}

// startPod creates pod and waits until it has printed "ready".
func startPod(ctx SpecContext, pod *corev1.Pod) {
	GinkgoHelper()
	createObjects(ctx, pod)
	waitForPod(ctx, pod, havePhase(corev1.PodRunning))
	Eventually(readLog).WithArguments(ctx, pod).Should(HavePrefix("ready\n"))
}

func readLog(ctx SpecContext, pod *corev1.Pod) string {
	GinkgoHelper()
	return readLogWithOptions(ctx, pod, corev1.PodLogOptions{})
}

func readLogWithOptions(ctx SpecContext, pod *corev1.Pod, options corev1.PodLogOptions) string {
	GinkgoHelper()
	options.Container = "main"
	log, err := cluster.Clientset.CoreV1().Pods(namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	Expect(err).NotTo(HaveOccurred())
	return string(log)
}

func waitForEvent(ctx SpecContext, reason, message string) {
	GinkgoHelper()
	Eventually(func() (*corev1.EventList, error) {
		return cluster.Clientset.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=" + reason})
	}).Should(HaveField("Items", ContainElement(HaveField("Message", ContainSubstring(message)))))
}
