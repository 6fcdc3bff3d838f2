package processnode

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	retryInterval = time.Second
	// A kubelet waits at least this long after SIGTERM, even for a force-deleted pod.
	minGracePeriod = 2 * time.Second
)

// podWorker runs one pod. Other goroutines only set latestPod or removed, and call requestSync.
type podWorker struct {
	node       *node
	dir        string
	containers []*container // Init containers first.

	latestPod    atomic.Pointer[corev1.Pod]
	removed      atomic.Bool
	syncRequests chan struct{}

	pod              *corev1.Pod
	startTime        time.Time
	volumes          map[string]string // Host paths by name; nil until all are ready.
	deadlineExceeded bool
	reportedStatus   corev1.PodStatus
	nextSync         time.Time
}

func newPodWorker(n *node, pod *corev1.Pod) *podWorker {
	w := &podWorker{
		node:           n,
		dir:            filepath.Join(n.Dir, string(pod.UID)),
		syncRequests:   make(chan struct{}, 1),
		startTime:      ptr.Deref(pod.Status.StartTime, metav1.Now()).Rfc3339Copy().Time,
		reportedStatus: pod.Status,
	}
	w.latestPod.Store(pod)
	for i, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		w.containers = append(w.containers, newContainer(pod, spec, i < len(pod.Spec.InitContainers), w.dir))
	}
	return w
}

func (w *podWorker) requestSync() {
	select {
	case w.syncRequests <- struct{}{}:
	default:
	}
}

func (w *podWorker) scheduleSync(t time.Time) {
	if w.nextSync.IsZero() || t.Before(w.nextSync) {
		w.nextSync = t
	}
}

func (w *podWorker) runSyncLoop(ctx context.Context) {
	for ctx.Err() == nil {
		w.pod, w.nextSync = w.latestPod.Load(), time.Time{}
		w.syncContainers(ctx)
		if w.removed.Load() && !w.hasRunningContainer() {
			if err := os.RemoveAll(w.dir); err != nil {
				log.Print(err)
			}
			return
		}
		if err := w.syncPodObject(ctx); err != nil && !apierrors.IsNotFound(err) {
			log.Printf("pod %s/%s: %v", w.pod.Namespace, w.pod.Name, err)
			w.scheduleSync(time.Now().Add(retryInterval))
		}
		var timer <-chan time.Time
		if !w.nextSync.IsZero() {
			timer = time.After(time.Until(w.nextSync))
		}
		select {
		case <-ctx.Done():
		case <-w.syncRequests:
		case <-timer:
		}
	}
}

func (w *podWorker) syncContainers(ctx context.Context) {
	for _, c := range w.containers {
		c.collectExit()
	}
	if w.needsTermination() {
		for _, c := range w.containers {
			c.stopProcess(ctx, w.getGracePeriod())
		}
		return
	}
	if !w.prepareVolumes(ctx) {
		return
	}
	for _, c := range w.containers {
		if c.status.State.Waiting != nil {
			w.startContainer(ctx, c)
		}
		if c.isBlockingStartup() {
			return
		}
	}
}

func (w *podWorker) needsTermination() bool {
	if w.deadlineExceeded || w.removed.Load() || w.pod.DeletionTimestamp != nil || isTerminalPhase(w.pod.Status.Phase) || isTerminalPhase(w.computePhase()) {
		return true
	}
	if seconds := w.pod.Spec.ActiveDeadlineSeconds; seconds != nil {
		deadline := w.startTime.Add(time.Duration(*seconds) * time.Second)
		if w.deadlineExceeded = !time.Now().Before(deadline); !w.deadlineExceeded {
			w.scheduleSync(deadline)
		}
	}
	return w.deadlineExceeded
}

func (w *podWorker) getGracePeriod() time.Duration {
	seconds := ptr.Deref(w.pod.DeletionGracePeriodSeconds, ptr.Deref(w.pod.Spec.TerminationGracePeriodSeconds, 0))
	if w.removed.Load() {
		seconds = 0
	}
	return max(time.Duration(seconds)*time.Second, minGracePeriod)
}

func (w *podWorker) hasRunningContainer() bool {
	return slices.ContainsFunc(w.containers, func(c *container) bool { return c.status.State.Running != nil })
}

func (w *podWorker) prepareVolumes(ctx context.Context) bool {
	if w.volumes != nil {
		return true
	}
	volumes := map[string]string{}
	for _, volume := range w.pod.Spec.Volumes {
		dir, err := w.newResolver().prepareVolume(ctx, volume, filepath.Join(w.dir, "volumes", volume.Name))
		if err != nil {
			w.node.events.Eventf(w.pod, corev1.EventTypeWarning, "FailedMount", "MountVolume.SetUp failed for volume %q : %v", volume.Name, err)
			w.scheduleSync(time.Now().Add(retryInterval))
			return false
		}
		volumes[volume.Name] = dir
	}
	w.volumes = volumes
	return true
}

func (w *podWorker) newResolver() podResolver {
	return podResolver{client: w.node.Client.CoreV1(), pod: w.pod, ip: w.node.Address.Addr().String()}
}

func (w *podWorker) startContainer(ctx context.Context, c *container) {
	if time.Now().Before(c.notBefore) {
		w.scheduleSync(c.notBefore)
		return
	}
	command, err := w.resolveCommand(ctx, c)
	if err != nil {
		c.status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: err.Error()}
		c.notBefore = time.Now().Add(retryInterval)
		w.scheduleSync(c.notBefore)
		return
	}
	c.startProcess(ctx, command, w.requestSync)
}

// syncPodObject patches the pod's status, and completes the graceful deletion of a pod in a terminal phase.
func (w *podWorker) syncPodObject(ctx context.Context) error {
	if w.removed.Load() {
		return nil
	}
	if err := w.patchStatus(ctx); err != nil {
		return err
	}
	if ptr.Deref(w.pod.DeletionGracePeriodSeconds, 0) == 0 || !isTerminalPhase(w.reportedStatus.Phase) {
		return nil
	}
	return w.node.Client.CoreV1().Pods(w.pod.Namespace).Delete(ctx, w.pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64),
		Preconditions:      metav1.NewUIDPreconditions(string(w.pod.UID)),
	})
}
