package bench

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/test/harness"
)

// workTimeout bounds each wait for a workload.
const workTimeout = 10 * time.Minute

func measureDuration(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func computeMedian(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}

// checkRatio checks measured divided by baseline against target.
func checkRatio(description string, measured, baseline time.Duration, target float64) {
	checkTarget(description+", times the baseline", float64(measured)/float64(baseline), target,
		fmt.Sprintf("%v against %v", measured.Round(100*time.Microsecond), baseline.Round(100*time.Microsecond)))
}

// watchPhase watches for Executions that enter phase, in namespace or, if it is empty, in all. The returned function
// waits for count more and returns the last. It decodes only metadata, to use little CPU during a measurement.
func watchPhase(namespace string, phase api.Phase) func(count int) harness.Run {
	GinkgoHelper()
	informer := metadatainformer.NewFilteredMetadataInformer(metadata.NewForConfigOrDie(cluster.Config),
		api.GroupVersion.WithResource("executions"), namespace, 0, nil,
		func(options *metav1.ListOptions) { options.FieldSelector = api.FieldPhase + "=" + string(phase) }).Informer()
	arrived := make(chan metav1.Object, 100_000)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(exe any) { arrived <- exe.(metav1.Object) }})
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	go informer.RunWithContext(ctx)
	Eventually(informer.HasSynced).Should(BeTrue())
	return func(count int) harness.Run {
		GinkgoHelper()
		var last metav1.Object
		timeout := time.After(workTimeout)
		for remaining := count; remaining > 0; remaining-- {
			select {
			case last = <-arrived:
			case <-timeout:
				Fail(fmt.Sprintf("%d of %d executions never became %s", remaining, count, phase))
			}
		}
		return cluster.GetTenant(last.GetNamespace()).GetRun(last.GetName())
	}
}

// resourceUsage is the total for the operator's replicas since they started.
type resourceUsage struct {
	cpu         time.Duration
	residentMiB float64
	// goMiB is the part of residentMiB that the Go runtime holds. The rest is pages of the program's file.
	goMiB         float64
	reads, writes float64
}

func readOperatorUsage() (u resourceUsage) {
	GinkgoHelper()
	for line := range strings.Lines(cluster.GetManager().WaitForMetrics()) {
		name, _, _ := strings.Cut(strings.ReplaceAll(line, "{", " "), " ")
		// Comments have no value, and match no name.
		value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64)
		switch {
		case name == "process_cpu_seconds_total":
			u.cpu += time.Duration(value * float64(time.Second))
		case name == "process_resident_memory_bytes":
			u.residentMiB = max(u.residentMiB, value/(1<<20))
		case name == "go_memstats_sys_bytes":
			u.goMiB += value / (1 << 20)
		case name == "go_memstats_heap_released_bytes":
			u.goMiB -= value / (1 << 20)
		case name == "rest_client_requests_total" && strings.Contains(line, `method="GET"`):
			u.reads += value
		case name == "rest_client_requests_total":
			u.writes += value
		}
	}
	return u
}

// measureUsage returns the operator's resource usage during work, excluding lease renewals.
func measureUsage(work func()) resourceUsage {
	GinkgoHelper()
	leases, err := cluster.Client.Watch(context.Background(), &coordinationv1.LeaseList{}, client.InNamespace(harness.SystemNamespace))
	Expect(err).NotTo(HaveOccurred())
	renewals := make(chan float64)
	go func() {
		count := 0.0
		for event := range leases.ResultChan() {
			if event.Type == watch.Modified {
				count++
			}
		}
		renewals <- count
	}()
	before := readOperatorUsage()
	work()
	after := readOperatorUsage()
	leases.Stop()
	return resourceUsage{after.cpu - before.cpu, after.residentMiB, after.goMiB, after.reads - before.reads, max(after.writes-before.writes-<-renewals, 0)}
}

// waitUntilIdle waits for a second in which the operator uses less than 50 ms of CPU.
func waitUntilIdle() {
	GinkgoHelper()
	Eventually(func() time.Duration { return measureUsage(func() { time.Sleep(time.Second) }).cpu }, workTimeout).Should(BeNumerically("<", 50*time.Millisecond))
}
