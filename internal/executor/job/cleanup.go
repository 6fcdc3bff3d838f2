package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/kube"
)

// cleanUpClosedJobs stops the running Jobs of exe that are not in open, and passes the finished ones to the jobCollector.
func (d *Driver) cleanUpClosedJobs(ctx context.Context, exe *api.Execution, open map[string]bool) (requeueAt time.Time, err error) {
	closed, scanned := d.tracker.listClosedAttempts(getRunKey(exe), open)
	index := indexByExecution
	if scanned {
		index = indexActiveByExecution
	}
	jobs, pods, err := listJobsAndPods(ctx, d.client, client.InNamespace(exe.Namespace), client.MatchingFields{index: string(exe.UID)},
		client.UnsafeDisableDeepCopy)
	if err != nil {
		return time.Time{}, err
	}
	retained := map[string]bool{}
	add := func(name string) {
		if !open[name] && !retained[name] && closed[name] == nil {
			closed[name] = &trackedAttempt{name: name, adopted: true}
		}
	}
	for i := range jobs {
		retained[jobs[i].Name] = d.collector.hasJob(&jobs[i])
		add(jobs[i].Name)
	}
	for i := range pods {
		add(getJobName(&pods[i]))
	}

	// If exe is stale, a newer status may list as open a Job that this call would stop.
	isLatest := sync.OnceValues(func() (bool, error) { return kube.IsLatest(ctx, d.apiReader, exe) })
	for _, t := range closed {
		done, err := d.cleanUpJob(ctx, exe, t, isLatest)
		if err != nil {
			return time.Time{}, fmt.Errorf("cleaning up Job %s: %w", t.name, err)
		}
		if !done {
			return time.Now().Add(time.Second), nil
		}
	}
	d.tracker.markCleanedUp(getRunKey(exe), closed, exe.Status.IsFinished())
	return time.Time{}, nil
}

// cleanUpJob returns false if a container may still run and the status that closed its attempt is stale.
func (d *Driver) cleanUpJob(ctx context.Context, exe *api.Execution, t *trackedAttempt, isLatest func() (bool, error)) (done bool, err error) {
	job, err := readJob(ctx, d.client, exe, t.name)
	if err != nil {
		return false, err
	}
	if !t.jobDeleted.Load() {
		job = cmp.Or(job, t.job)
	}
	if job != nil && (job.DeletionTimestamp != nil || d.collector.hasJob(job)) {
		return true, nil
	}
	pods, err := d.listCachedPods(ctx, exe, t.name)
	if err != nil {
		return false, err
	}
	if t.pod != nil && !canAnyContainerRun(t.pod) { // t.pod may come from an uncached read that is newer than the cache.
		pods = append(slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.UID == t.pod.UID }), *t.pod)
	}
	running := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return canAnyContainerRun(&pod) && pod.DeletionTimestamp == nil })
	if running || job != nil && len(pods) == 0 && !isJobFinished(job) {
		if ok, err := isLatest(); err != nil || !ok {
			return false, err
		}
	}
	if err := d.deleteSecrets(ctx, exe.Namespace, t.secrets, job); err != nil {
		return false, err
	}
	if job == nil {
		return true, d.deleteUnownedObjects(ctx, exe, t, pods)
	}
	if !t.adopted {
		if err := d.adoptConfigMaps(ctx, t, job); err != nil {
			return false, err
		}
	}
	if len(pods) == 0 || isSuspended(job) || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return canAnyContainerRun(&pod) }) {
		d.collector.addJob(job, retainedJob{}) // Delete it now: it must be stopped, or has no log to retain.
		return true, nil
	}
	report := t.report
	if report.State != executor.Ended {
		report = buildAttemptReport(job, &pods[0])
	}
	d.collector.retainJob(job, cmp.Or(report.Finished, job.CreationTimestamp.Time), report.Reason != "")
	return true, nil
}

// deleteUnownedObjects deletes the ConfigMaps and pods of an attempt that no Job owns.
func (d *Driver) deleteUnownedObjects(ctx context.Context, exe *api.Execution, t *trackedAttempt, pods []corev1.Pod) error {
	for _, name := range t.unownedConfigMaps {
		if err := deleteObject(ctx, d.client, newConfigMapMetadata(exe.Namespace, name)); err != nil {
			return err
		}
	}
	for i := range pods {
		if pod := &pods[i]; len(pod.OwnerReferences) == 0 && pod.DeletionTimestamp == nil {
			if err := deleteObject(ctx, d.client, pod); err != nil {
				return err
			}
		}
	}
	return nil
}
