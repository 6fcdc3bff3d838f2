package chaos

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/test/harness"
)

const (
	leaseDuration = "4s"
	// minRestartInterval is the minimum interval between API server restarts. The watch backoff of Kubernetes' controllers grows with
	// each restart, up to 1m, and resets after 2m without errors. More frequent restarts would leave no Job running.
	minRestartInterval = 150 * time.Second
)

// faultInjector injects each kind of fault in rotation, and restarts exited programs as a kubelet would.
type faultInjector struct {
	replicas    []harness.Program
	random      *rand.Rand
	countByKind map[string]int
	// disruptedJobs holds the Jobs whose pod got a delete request, since a request that returns an error may still be applied.
	disruptedJobs sets.Set[string]
}

func newFaultInjector() *faultInjector {
	f := &faultInjector{
		replicas: []harness.Program{cluster.GetManager(), cluster.GetProcess("manager-2")},
		random:   rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), countByKind: map[string]int{}, disruptedJobs: sets.New[string](),
	}
	f.restartPrograms()
	return f
}

func (f *faultInjector) restartPrograms() {
	for _, replica := range f.replicas {
		replica.StartWithFlags("--lease-duration", leaseDuration)
	}
	cluster.GetGateway().StartProcess()
}

// getLeaseHolder returns the lease's holderIdentity, or "" if the lease cannot be read.
func getLeaseHolder() string {
	var lease coordinationv1.Lease
	err := cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: harness.SystemNamespace, Name: "sluice"}, &lease)
	if err != nil || lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

// waitForLeader returns the replica that holds the lease. Each replica logs its identity when it starts leader election.
func (f *faultInjector) waitForLeader() (leader harness.Program, identity string) {
	GinkgoHelper()
	Eventually(func() bool {
		f.restartPrograms()
		identity = getLeaseHolder()
		for _, leader = range f.replicas {
			logs := leader.ReadLogs()
			if latest := strings.LastIndex(logs, "Campaigning"); identity != "" && latest >= 0 && strings.Contains(logs[latest:], `"identity":"`+identity) {
				return true
			}
		}
		return false
	}).Should(BeTrue(), "no replica holds the lease")
	return leader, identity
}

// injectUntilDone injects each kind of fault at least once, and continues until loadDone is closed.
func (f *faultInjector) injectUntilDone(loadDone <-chan struct{}) {
	apiServer := cluster.GetProcess("apiserver")
	kinds := []struct {
		name   string
		inject func()
		// minInterval is the minimum time between two faults of this kind.
		minInterval time.Duration
		previous    time.Time
	}{
		{name: "leader killed", inject: func() { leader, _ := f.waitForLeader(); leader.KillProcess() }},
		{name: "leader suspended", inject: f.suspendLeader},
		{name: "gateway killed", inject: cluster.GetGateway().KillProcess},
		{name: "API server restarted", inject: func() { apiServer.KillProcess(); apiServer.StartProcess() }, minInterval: minRestartInterval},
	}
	for i := 0; ; i++ {
		f.waitForLeader()
		select {
		case <-time.After(2*time.Second + time.Duration(f.random.Int64N(int64(6*time.Second)))):
		case <-loadDone:
			if i >= len(kinds) {
				f.waitForLeader()
				return
			}
		}
		if kind := &kinds[i%len(kinds)]; time.Since(kind.previous) > kind.minInterval {
			kind.inject()
			kind.previous = time.Now()
			f.countByKind[kind.name]++
		}
	}
}

// suspendLeader suspends the leader until another replica has held the lease for 1s.
func (f *faultInjector) suspendLeader() {
	leader, identity := f.waitForLeader()
	leader.SuspendProcess()
	defer leader.ResumeProcess()
	Eventually(getLeaseHolder).ShouldNot(BeElementOf("", identity))
	time.Sleep(time.Second)
}

func (f *faultInjector) deletePods(ctx context.Context, loadDone <-chan struct{}) {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-loadDone:
			return
		case <-ticker.C:
		}
		var pods corev1.PodList
		err := cluster.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodRunning)})
		if err != nil || len(pods.Items) == 0 {
			continue
		}
		pod := &pods.Items[rand.N(len(pods.Items))]
		f.disruptedJobs.Insert(pod.Labels[batchv1.JobNameLabel])
		_ = cluster.Client.Delete(ctx, pod) // The pod may already be deleted, or the API server may be down.
	}
}
