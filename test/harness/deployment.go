package harness

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installedSettingsAnnotation stores a Deployment's original replicas and args, so that any process of the suite can restore them.
const installedSettingsAnnotation = "test.sluice.dev/installed"

type installedSettings struct {
	Replicas int32    `json:"replicas"`
	Args     []string `json:"args"`
}

// getDeployment is a Program that runs as pods.
type deployment struct {
	cluster *Cluster
	name    string
}

func (d deployment) getObject() *appsv1.Deployment {
	ginkgo.GinkgoHelper()
	return requireValue(d.cluster.Clientset.AppsV1().Deployments(SystemNamespace).Get(context.Background(), d.name, metav1.GetOptions{}))
}

func (d deployment) listPods() []corev1.Pod {
	ginkgo.GinkgoHelper()
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.getObject().Spec.Selector)}
	return requireValue(d.cluster.Clientset.CoreV1().Pods(SystemNamespace).List(context.Background(), options)).Items
}

func (d deployment) patchSpec(edit func(*appsv1.DeploymentSpec, installedSettings)) {
	ginkgo.GinkgoHelper()
	object := d.getObject()
	patch := client.StrategicMergeFrom(object.DeepCopy())
	original := installedSettings{*object.Spec.Replicas, object.Spec.Template.Spec.Containers[0].Args}
	if saved, ok := object.Annotations[installedSettingsAnnotation]; ok {
		gomega.Expect(json.Unmarshal([]byte(saved), &original)).To(gomega.Succeed())
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, installedSettingsAnnotation, string(requireValue(json.Marshal(original))))
	edit(&object.Spec, original)
	gomega.Expect(d.cluster.Client.Patch(context.Background(), object, patch)).To(gomega.Succeed())
}

func (d deployment) rollOutWithFlags(flags []string) {
	ginkgo.GinkgoHelper()
	d.patchSpec(func(spec *appsv1.DeploymentSpec, original installedSettings) {
		spec.Replicas, spec.Template.Spec.Containers[0].Args = &original.Replicas, slices.Concat(original.Args, flags)
	})
	requireValue(d.cluster.RunKubectl("", "rollout", "status", "--namespace", SystemNamespace, "--timeout", DefaultTimeout.String(), "deployment/"+d.name))
	gomega.Eventually(d.listPods).Should(gomega.HaveEach(gomega.HaveField("DeletionTimestamp", gomega.BeNil())), "old pods remain")
}

func (d deployment) scaleToZero() {
	ginkgo.GinkgoHelper()
	d.patchSpec(func(spec *appsv1.DeploymentSpec, _ installedSettings) { spec.Replicas = new(int32) })
}

func (d deployment) waitUntilPodsTerminating() {
	ginkgo.GinkgoHelper()
	gomega.Eventually(d.listPods).ShouldNot(gomega.ContainElement(gomega.HaveField("DeletionTimestamp", gomega.BeNil())))
}

func (d deployment) waitUntilPodsDeleted() {
	ginkgo.GinkgoHelper()
	gomega.Eventually(d.listPods).Should(gomega.BeEmpty())
}
