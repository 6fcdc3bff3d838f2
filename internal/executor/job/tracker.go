package job

import (
	"sync"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

// attemptTracker holds the in-memory state that stored status and the cache lack. After a restart, a few uncached reads rebuild it.
type attemptTracker struct {
	mu   sync.Mutex
	runs map[runKey]*trackedRun
	// releasedWorkspaces is the set of Execution UIDs whose workspace has been released.
	releasedWorkspaces sync.Map
}

// runKey includes the namespace, because a Job or pod in another namespace may have the same UID label.
type runKey struct {
	namespace string
	uid       types.UID
}

func getRunKey(exe *api.Execution) runKey { return runKey{exe.Namespace, exe.UID} }

// trackedRun is the in-memory state of an unfinished Execution that has had a Job.
type trackedRun struct {
	attempts map[string]*trackedAttempt
	// scanned is set once all Jobs that predate this process's first reconcile of the Execution are cleaned up.
	scanned bool
}

// trackedAttempt is the in-memory state of an open attempt. Informer handlers set its atomic fields. Only the Execution's
// reconcile accesses the others.
type trackedAttempt struct {
	name string
	// existed is set once the Job is known to have existed. It is never created again.
	existed atomic.Bool
	// recordJobDeletion and deletedPod are set when the Job and its pod are deleted from the cache.
	jobDeleted atomic.Bool
	deletedPod atomic.Pointer[corev1.Pod]

	// absent is true while no Job exists and no create request has an unknown outcome.
	absent        bool
	createdAt     time.Time
	createBackoff backoff
	createFailure executor.Report
	// unownedConfigMaps names the ConfigMaps that the Job does not own yet, and adopted is set once it owns all.
	unownedConfigMaps []string
	adopted           bool
	// secrets names the Secrets that this process has created for the Job.
	secrets []string

	// job, pod and report are the last observed values. pod remains set after the pod is deleted.
	job    *batchv1.Job
	pod    *corev1.Pod
	report executor.Report
	// requeueAt is when to observe the attempt again, even without a watch event.
	requeueAt time.Time

	events                                 eventPoller
	runningSince, endedAt, podMissingSince time.Time
	readBackoff                            backoff

	deadline int64 // The pod's activeDeadlineSeconds, once lowerDeadline has patched it.
	removed  bool
	// gateRemoved is set once the pod's scheduling gate is removed. gateErr is the last error of that request.
	gateRemoved bool
	gateErr     error
	// podHistoryKnown is set once a pod that a suspension deleted is known not to have been scheduled.
	podHistoryKnown bool
	// awaitsInit is set once the Job has had to wait for the workspace's init Job.
	awaitsInit bool
}

func newAttemptTracker() *attemptTracker { return &attemptTracker{runs: map[runKey]*trackedRun{}} }

// trackAttempt returns the state of the named attempt, and whether this call created it.
func (m *attemptTracker) trackAttempt(key runKey, name string) (*trackedAttempt, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.ensureRunLocked(key)
	t, known := r.attempts[name]
	if !known {
		t = &trackedAttempt{name: name}
		r.attempts[name] = t
	}
	return t, !known
}

func (m *attemptTracker) ensureRunLocked(key runKey) *trackedRun {
	if m.runs[key] == nil {
		m.runs[key] = &trackedRun{attempts: map[string]*trackedAttempt{}}
	}
	return m.runs[key]
}

// listClosedAttempts returns the tracked attempts that are not in open, and the value of trackedRun.scanned.
func (m *attemptTracker) listClosedAttempts(key runKey, open map[string]bool) (map[string]*trackedAttempt, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	closed, r := map[string]*trackedAttempt{}, m.runs[key]
	if r == nil {
		return closed, false
	}
	for name, t := range r.attempts {
		if !open[name] {
			closed[name] = t
		}
	}
	return closed, r.scanned
}

// markCleanedUp stops tracking the closed attempts, and the run too if it is finished and has no attempts left.
func (m *attemptTracker) markCleanedUp(key runKey, closed map[string]*trackedAttempt, finished bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(closed) == 0 && m.runs[key] == nil {
		return
	}
	r := m.ensureRunLocked(key)
	r.scanned = true
	for name := range closed {
		delete(r.attempts, name)
	}
	if finished && len(r.attempts) == 0 {
		delete(m.runs, key)
	}
}

func (m *attemptTracker) removeRun(key runKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.runs, key)
	m.releasedWorkspaces.Delete(key.uid)
}

func (m *attemptTracker) findAttempt(key runKey, name string) *trackedAttempt {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[key]; r != nil {
		return r.attempts[name]
	}
	return nil
}

func (m *attemptTracker) recordJobDeletion(job *batchv1.Job) {
	if t := m.findAttempt(runKey{job.Namespace, getOwnerUID(job)}, job.Name); t != nil {
		t.existed.Store(true)
		t.jobDeleted.Store(true)
	}
}

func (m *attemptTracker) recordPodDeletion(pod *corev1.Pod) {
	if t := m.findAttempt(runKey{pod.Namespace, getOwnerUID(pod)}, getJobName(pod)); t != nil {
		t.existed.Store(true)
		t.deletedPod.CompareAndSwap(nil, pod)
	}
}
