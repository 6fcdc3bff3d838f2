package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

const trivialContainer = `container: {image: "busybox:1", command: [sh, -c, "true"]}`

// buildStepList returns a spec of count steps, named s0, s1 and so on.
func buildStepList(count int, step func(i int) string) string {
	var spec strings.Builder
	spec.WriteString("steps:\n")
	for i := range count {
		fmt.Fprintf(&spec, "- {name: s%d, %s}\n", i, step(i))
	}
	return spec.String()
}

func buildOutputPassingStep(i int) string {
	previous := "0"
	if i > 0 {
		previous = fmt.Sprintf("${{ steps.s%d.output }}", i-1)
	}
	return fmt.Sprintf(`env: [{name: COUNT, value: %q}], bash: 'echo $((COUNT + 1)) > "$OUTPUT"'`, previous)
}

// runBareJobs is the baseline: it creates batchCount batches of batchSize Jobs, and waits for the containers of each.
func runBareJobs(ctx context.Context, namespace string, batchCount, batchSize int) {
	GinkgoHelper()
	pods, err := cluster.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace))
	Expect(err).NotTo(HaveOccurred())
	defer pods.Stop()
	terminated := sets.New[string]()
	for batch := range batchCount {
		Expect(harness.RunInParallel(batchSize, 16, func(int) error {
			return cluster.Client.Create(ctx, &batchv1.Job{
				Namespace: namespace, GenerateName: "bare-",
				Spec: batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
					RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
					Containers: []corev1.Container{{Name: "step", Image: "busybox:1", Command: []string{"sh", "-c", "true"}}},
				}}},
			})
		})).To(HaveEach(Succeed()))
		for terminated.Len() < (batch+1)*batchSize {
			pod, ok := (<-pods.ResultChan()).Object.(*corev1.Pod)
			Expect(ok).To(BeTrue(), "the watch of pods ended")
			if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Terminated != nil {
				terminated.Insert(pod.Name)
			}
		}
	}
}

// deleteJobsAndWait removes a namespace's Jobs, and waits until the node has removed their pods.
func deleteJobsAndWait(ctx context.Context, namespace string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		var jobs batchv1.JobList
		g.Expect(cluster.Client.List(ctx, &jobs, client.InNamespace(namespace))).To(Succeed())
		g.Expect(jobs.Items).NotTo(ContainElement(HaveField("Status.Succeeded", BeZero())))
	}, workTimeout, time.Second).Should(Succeed())
	Expect(cluster.Client.DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(namespace), client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	Eventually(func(g Gomega) {
		var pods corev1.PodList
		g.Expect(cluster.Client.List(ctx, &pods, client.InNamespace(namespace))).To(Succeed())
		g.Expect(pods.Items).To(BeEmpty())
	}, workTimeout, time.Second).Should(Succeed())
	// The kubelet removes containers and sandboxes after their pods have gone.
	time.Sleep(3 * time.Second)
}

var _ = DescribeTable("Containers", func(ctx context.Context, runCount int, spec string, batchCount, batchSize int, target float64) {
	rounds := 3
	if batchSize > 1 {
		rounds = 9 // The time of a burst varies by a fifth.
	}
	tenant := cluster.CreateTenant()
	tenant.ApplyWorkflow("work", spec)
	waitForSucceeded := watchPhase(tenant.Namespace, api.Succeeded)
	var baselines, totals []time.Duration
	var writes float64
	for range rounds {
		baselines = append(baselines, measureDuration(func() { runBareJobs(ctx, tenant.Namespace, batchCount, batchSize) }))
		deleteJobsAndWait(ctx, tenant.Namespace)
		writes += measureUsage(func() {
			totals = append(totals, measureDuration(func() {
				harness.RunInParallel(runCount, 16, func(int) harness.Run { return tenant.StartRun("work") })
				waitForSucceeded(runCount)
			}))
		}).writes
		deleteJobsAndWait(ctx, tenant.Namespace)
	}
	checkRatio(CurrentSpecReport().LeafNodeText, computeMedian(totals), computeMedian(baselines), target)
	printMeasurement("Rounds took %v to %v, and those of the baseline %v to %v", slices.Min(totals).Round(time.Millisecond),
		slices.Max(totals).Round(time.Millisecond), slices.Min(baselines).Round(time.Millisecond), slices.Max(baselines).Round(time.Millisecond))
	// An hour later the operator would delete a round's Jobs, which ended within a minute, by one request.
	checkTarget("Operator writes for each step", (writes+float64(rounds))/float64(rounds*batchCount*batchSize), 5, "the Jobs' later deletion included")
},
	Entry("10 container steps in a row", 1, buildStepList(10, func(int) string { return trivialContainer }), 10, 1, 1.15),
	Entry("10 bash steps that pass an output on", 1, buildStepList(10, buildOutputPassingStep), 10, 1, 1.15),
	Entry("50 steps at once", 1, buildStepList(50, func(int) string { return "needs: [], " + trivialContainer }), 1, 50, 1.45),
	// The baseline's pods have one container, and a script's pod has two.
	Entry("50 bash steps at once", 1, buildStepList(50, func(int) string { return `needs: [], bash: 'echo 1 > "$OUTPUT"'` }), 1, 50, 2.4),
	Entry("40 one-step runs", 40, buildStepList(1, func(int) string { return trivialContainer }), 1, 40, 1.25),
)
