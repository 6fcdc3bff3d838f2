package e2e

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var _ = It("never runs a second pod of a step's Job", func(ctx context.Context) {
	tenant, starts := cluster.CreateTenant(), filepath.Join(cluster.CreateSharedDir(), "starts")
	tenant.ApplyWorkflow("once", `steps: [{name: work, bash: "echo started >> `+starts+`"}]`)
	run := tenant.StartRun("once")
	run.WaitUntilFinished("Succeeded")

	// Create the duplicate pod that the Job controller creates when its cache of the Job is stale.
	job := run.WaitForStepJob("work")
	second := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	second.Namespace, second.GenerateName = job.Namespace, job.Name+"-"
	second.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	Expect(cluster.Client.Create(ctx, second)).To(Succeed())

	// The second pod would have started by the time another run has finished.
	tenant.ApplyWorkflow("other", `steps: [{name: work, bash: sleep 1}]`)
	tenant.StartRun("other").WaitUntilFinished("Succeeded")
	Expect(os.ReadFile(starts)).To(BeEquivalentTo("started\n"))
})
