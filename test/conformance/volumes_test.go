package conformance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/test/harness"
)

var emptyDir = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}

var _ = Describe("A pod's volumes", func() {
	It("provide files from Secrets, ConfigMaps, fields and tokens, also inside another mount", func(ctx SpecContext) {
		createObjects(ctx,
			&corev1.Secret{ObjectMeta: newObjectMeta("secret"), StringData: map[string]string{"a": "secret\n"}},
			&corev1.ConfigMap{ObjectMeta: newObjectMeta("config"), BinaryData: map[string][]byte{"b": []byte("config\n")}})
		pod := newScriptPod(`cat "$A" "$B" "$MIX"/{deep/a,note}; test -s "$MIX/token"; echo scratch >file; cat "$0"`,
			"A", "/data/secret/a", "B", "/data/config/b", "MIX", "/database")
		pod.Annotations = map[string]string{"note": "noted\n"}
		pod.Spec.Containers[0].WorkingDir, pod.Spec.Containers[0].Args = "/data", []string{"/data/file"}
		addVolumeMount(pod, "scratch", "/data", emptyDir)
		addVolumeMount(pod, "secret", "/data/secret", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "secret"}})
		addVolumeMount(pod, "config", "/data/config", corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: newObjectReference("config")}})
		addVolumeMount(pod, "mix", "/database", corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{Secret: &corev1.SecretProjection{LocalObjectReference: newObjectReference("secret"), Items: []corev1.KeyToPath{{Key: "a", Path: "deep/a"}}}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "note", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['note']"}},
			}}},
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		}}})
		Expect(runPodToCompletion(ctx, pod)).To(Equal("secret\nconfig\nsecret\nnoted\nscratch\n"))
	})

	It("block the container's start until their Secret exists, reporting only a FailedMount Event", func(ctx SpecContext) {
		pod := newScriptPod(`cat "$FILE"`, "FILE", "/secret/a")
		addVolumeMount(pod, "secret", "/secret", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "late"}})
		createObjects(ctx, pod)
		waitForEvent(ctx, "FailedMount", `MountVolume.SetUp failed for volume "secret" : secret "late" not found`)
		waitForPod(ctx, pod, haveContainerStatus("State.Waiting", HaveField("Reason", "ContainerCreating")))

		createObjects(ctx, &corev1.Secret{ObjectMeta: newObjectMeta("late"), StringData: map[string]string{"a": "here\n"}})
		waitForPod(ctx, pod, havePhase(corev1.PodSucceeded))
	})

	It("share files between pods of different users through a PVC, whose volume is deleted with it", func(ctx SpecContext) {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: newObjectMeta("work"), Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		}}
		createObjects(ctx, claim)
		writer, reader := newScriptPod(`echo kept >"$FILE"`, "FILE", "/work/file"), newScriptPod(`cat "$FILE"`, "FILE", "/work/file")
		writer.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(1234))}
		for _, pod := range []*corev1.Pod{writer, reader} {
			addVolumeMount(pod, "work", "/work", corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "work"}})
		}
		runPodToCompletion(ctx, writer)
		Expect(runPodToCompletion(ctx, reader)).To(Equal("kept\n"))

		Eventually(pollObject(ctx, claim)).Should(HaveField("Status.Phase", corev1.ClaimBound))
		volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}}
		Eventually(pollObject(ctx, volume)).Should(HaveField("Status.Phase", corev1.VolumeBound))
		Expect(cluster.Client.Delete(ctx, writer)).To(Succeed())
		Expect(cluster.Client.Delete(ctx, reader)).To(Succeed())
		Expect(cluster.Client.Delete(ctx, claim)).To(Succeed())
		waitUntilDeleted(ctx, volume)
		if cluster.Node != harness.ExternalNode {
			Expect(volume.Spec.HostPath.Path).NotTo(BeAnExistingFile())
		}
	})
})

var _ = Describe("A pod with a service account token", func() {
	It("reaches the API server as that account, in its own namespace", func(ctx SpecContext) {
		if cluster.Node != harness.ProcessNode {
			Skip("the stub images have no kubectl")
		}
		createObjects(ctx, &corev1.ServiceAccount{ObjectMeta: newObjectMeta("deployer")})
		pod := newScriptPod(`kubectl auth whoami --output 'jsonpath={.status.userInfo.username}'; kubectl get secrets 2>&1; test -n "$KUBERNETES_SERVICE_HOST"`)
		pod.Spec.ServiceAccountName, pod.Spec.AutomountServiceAccountToken = "deployer", new(true)
		Expect(runPodToCompletion(ctx, pod)).To(And(
			HavePrefix("system:serviceaccount:"+namespace+":deployer"), ContainSubstring(`cannot list resource "secrets" in API group "" in the namespace %q`, namespace)))
	})
})

var _ = Describe("A spec and its pods", func() {
	It("share a directory, even below a mount", func(ctx SpecContext) {
		dir := cluster.CreateSharedDir()
		pod := newScriptPod(`echo written >"$DIR/file"`, "DIR", dir)
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(1234))}
		addVolumeMount(pod, "tmp", "/tmp", emptyDir)
		runPodToCompletion(ctx, pod)
		Expect(os.ReadFile(filepath.Join(dir, "file"))).To(BeEquivalentTo("written\n"))
	})

	It("communicate through an HTTP server that the spec starts", func(ctx SpecContext) {
		server := cluster.StartServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
		pod := newScriptPod("")
		pod.Spec.Containers[0].Image = "python:3-slim"
		pod.Spec.Containers[0].Command = []string{"python3", "-c", "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())", server.URL}
		Expect(runPodToCompletion(ctx, pod)).To(Equal("hello\n"))
	})
})
