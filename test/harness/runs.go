package harness

import (
	"context"
	"sync/atomic"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SelectLoadSize returns the load size for the node kind: processes on the process node, otherwise containers. Real containers start
// at a few per second across all specs, and use most of the CPU.
func (c *Cluster) SelectLoadSize(processes, containers int) int {
	if c.Node == ProcessNode {
		return processes
	}
	return containers
}

// RunInParallel calls task for each index below count, on workerCount goroutines, and returns the results by index.
func RunInParallel[T any](count, workerCount int, task func(i int) T) []T {
	ginkgo.GinkgoHelper()
	results := make([]T, count)
	var completedCount atomic.Int64
	workqueue.ParallelizeUntil(context.Background(), workerCount, count, func(i int) {
		defer ginkgo.GinkgoRecover()
		results[i] = task(i)
		completedCount.Add(1)
	})
	// A failed assertion aborts only its own goroutine, so fail the spec here too.
	gomega.Expect(completedCount.Load()).To(gomega.BeEquivalentTo(count))
	return results
}

// StartRuns creates count Executions of workflow, sequentially.
func (t Tenant) StartRuns(count int, workflow string, spec ...string) []Run {
	ginkgo.GinkgoHelper()
	runs := make([]Run, count)
	for i := range runs {
		runs[i] = t.StartRun(workflow, spec...)
	}
	return runs
}

// WaitUntilAllFinished waits until each run has finished, and asserts that its state equals expected.
func WaitUntilAllFinished(expected string, runs ...Run) {
	ginkgo.GinkgoHelper()
	for _, run := range runs {
		run.WaitUntilFinished(expected)
	}
}

// GetRunNames returns the Execution names of runs, for comparison with Journal entries.
func GetRunNames(runs ...Run) []string {
	names := make([]string, len(runs))
	for i, run := range runs {
		names[i] = run.Name
	}
	return names
}

// WaitForStepJob returns the Job of a step's latest attempt, once it exists.
func (r Run) WaitForStepJob(step string) *batchv1.Job {
	ginkgo.GinkgoHelper()
	job := &batchv1.Job{}
	gomega.Eventually(func() error {
		return r.cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: r.Namespace, Name: r.GetStep(step).Job}, job)
	}).Should(gomega.Succeed())
	return job
}

// PollStepPods returns the pods of a step's latest attempt, as a function for Eventually.
func (r Run) PollStepPods(step string) func() []corev1.Pod {
	return func() []corev1.Pod {
		ginkgo.GinkgoHelper()
		var pods corev1.PodList
		jobSelector := client.MatchingLabels{batchv1.JobNameLabel: r.GetStep(step).Job}
		gomega.Expect(r.cluster.Client.List(context.Background(), &pods, client.InNamespace(r.Namespace), jobSelector)).To(gomega.Succeed())
		return pods.Items
	}
}

// WaitForStepPod returns the one pod of a step's latest attempt, once it exists.
func (r Run) WaitForStepPod(step string) *corev1.Pod {
	ginkgo.GinkgoHelper()
	var pods []corev1.Pod
	gomega.Eventually(func() []corev1.Pod {
		pods = r.PollStepPods(step)()
		return pods
	}).Should(gomega.HaveLen(1))
	return &pods[0]
}
