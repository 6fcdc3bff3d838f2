package job

import (
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "sluice.dev/sluice/api/v1alpha1"
)

func TestTrackerIgnoresSameUIDInOtherNamespace(t *testing.T) {
	g, m := NewWithT(t), newAttemptTracker()
	open, _ := m.trackAttempt(runKey{"home", "uid"}, "job")
	deleteIn := func(namespace string) {
		meta := metav1.ObjectMeta{
			Namespace: namespace, Name: "job", Labels: map[string]string{api.LabelExecutionUID: "uid", batchv1.JobNameLabel: "job"},
		}
		m.recordJobDeletion(&batchv1.Job{ObjectMeta: meta})
		m.recordPodDeletion(&corev1.Pod{ObjectMeta: meta})
	}

	deleteIn("clone")
	m.removeRun(runKey{"clone", "uid"})
	g.Expect(open.existed.Load()).To(BeFalse())

	deleteIn("home")
	g.Expect(open.jobDeleted.Load()).To(BeTrue())
	g.Expect(open.deletedPod.Load()).To(HaveField("Namespace", "home"))
}
