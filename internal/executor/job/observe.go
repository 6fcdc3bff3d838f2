package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
)

const (
	// maxObservationDelay is the cache lag or pod start delay after which the API server is queried directly.
	maxObservationDelay = 2 * time.Second
	// killMargin is the time that a kubelet needs, after the grace period, to stop the containers of a deleted pod.
	killMargin = 2 * time.Second
)

// ObserveAttempts returns a report for each open attempt, by name. An attempt whose container has terminated remains
// Running, with Finished set, until its output has been read.
func (d *Driver) ObserveAttempts(ctx context.Context, exe *api.Execution, open []executor.OpenAttempt) (map[string]executor.Report, error) {
	now := time.Now()
	attempts := make([]*trackedAttempt, len(open))
	var group errgroup.Group
	group.SetLimit(maxConcurrentRequests)
	for i, o := range open {
		t, _ := d.tracker.trackAttempt(getRunKey(exe), o.Name)
		if attempts[i] = t; t.report.State == executor.Ended {
			continue
		}
		group.Go(func() error {
			report, err := d.observeAttempt(ctx, exe, o, t, now)
			if err != nil {
				return fmt.Errorf("observing Job %s: %w", o.Name, err)
			}
			t.report = report
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	reports := make(map[string]executor.Report, len(open))
	for _, t := range attempts {
		reports[t.name] = t.report
	}
	return reports, nil
}

func (d *Driver) observeAttempt(ctx context.Context, exe *api.Execution, o executor.OpenAttempt, t *trackedAttempt, now time.Time) (executor.Report, error) {
	t.requeueAt = time.Time{}
	if o.Created {
		t.existed.Store(true)
	}
	job, pod, err := d.findJobAndPod(ctx, exe, t, now)
	if err != nil {
		return executor.Report{}, err
	}
	if job != nil || pod != nil {
		t.existed.Store(true)
	}
	if report, handled := t.observeSuspension(o, job, pod, now); handled {
		return report, nil
	}
	if !o.Created && job != nil && isJobExpired(job, now) && (pod == nil || isGated(pod)) {
		return executor.Report{State: executor.Ended, Reason: api.ReasonTimedOut, Expired: true}, nil
	}
	if t.pod == nil && isReplacementPod(o, job, pod) {
		reason, message := classifyDeletion(job, nil, now)
		return executor.Report{State: executor.Ended, Reason: reason, Message: message}, nil
	}
	t.job, t.pod = job, cmp.Or(pod, t.deletedPod.Load(), t.pod)

	var report executor.Report
	switch {
	case !t.existed.Load():
		t.absent = t.absent || t.createBackoff.next.IsZero()
		return t.createFailure, nil
	case pod != nil:
		if report, err = d.checkEviction(ctx, pod, buildAttemptReport(job, pod)); err != nil {
			return executor.Report{}, err
		}
	case t.pod == nil && job != nil && !hasCreatedPod(job) && !isJobFinished(job):
		report.State = executor.Starting
	default:
		report = t.observeMissingPod(o, now)
	}
	switch {
	case report.State == executor.Ended:
		return d.collectResult(ctx, o, t, report, now), nil
	case t.gateErr != nil && t.needsGateRemoval():
		report.Reason, report.Message = corev1.PodReasonSchedulingGated, t.gateErr.Error()
	case report.State == executor.Starting && t.podMissingSince.IsZero():
		report = d.addEventReason(ctx, o, t, report, now)
	}
	if report.HasPod = t.pod != nil; t.needsGateRemoval() && report.Reason == "" {
		report.GatedSince = t.pod.CreationTimestamp.Time
	}
	return report, nil
}

// findJobAndPod returns an attempt's Job and pod from the cache. If either is missing or deleted there, it reads the API server.
func (d *Driver) findJobAndPod(ctx context.Context, exe *api.Execution, t *trackedAttempt, now time.Time) (*batchv1.Job, *corev1.Pod, error) {
	job, err := readJob(ctx, d.client, exe, t.name)
	if err != nil {
		return nil, nil, err
	}
	pods, err := d.listCachedPods(ctx, exe, t.name)
	if err != nil {
		return nil, nil, err
	}
	if job == nil && now.Before(t.createdAt.Add(maxObservationDelay)) && !t.jobDeleted.Load() {
		job = t.job // The cache does not contain the created Job yet.
	}
	if pod := t.selectFirstPod(pods); t.canTrustCache(job, pod) {
		return job, pod, nil
	}
	if job, err = readJob(ctx, d.apiReader, exe, t.name); err != nil {
		return nil, nil, err
	}
	pods, err = d.listLivePods(ctx, exe, t.name)
	return job, t.selectFirstPod(pods), err
}

// canTrustCache reports whether the cached job and pod can be used without an uncached read.
func (t *trackedAttempt) canTrustCache(job *batchv1.Job, pod *corev1.Pod) bool {
	switch {
	case pod != nil:
		// The reason for a pod's deletion is read from its Job, whose separate watch may lag.
		return canStepRun(pod) || pod.DeletionTimestamp == nil
	case job != nil:
		return t.pod == nil && t.deletedPod.Load() == nil && !hasCreatedPod(job) && !isJobFinished(job)
	default:
		return t.absent && !t.existed.Load()
	}
}

// selectFirstPod returns the Job's first pod, or nil. A replacement pod must not be mistaken for it.
func (t *trackedAttempt) selectFirstPod(pods []corev1.Pod) *corev1.Pod {
	if known := cmp.Or(t.pod, t.deletedPod.Load()); known != nil {
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.UID != known.UID })
	}
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return !isGated(&pod) }); i >= 0 {
		return &pods[i]
	}
	if len(pods) == 0 {
		return nil
	}
	return new(slices.MinFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
}

// observeMissingPod reports an attempt whose pod was deleted, or whose Job is deleted or finished and has no pod.
func (t *trackedAttempt) observeMissingPod(o executor.OpenAttempt, now time.Time) executor.Report {
	var report executor.Report
	if t.pod == nil && o.Started {
		// The pod was deleted before this process observed it. After a recent force deletion, its container may still run.
		t.podMissingSince = cmp.Or(t.podMissingSince, now)
		if stopped := t.podMissingSince.Add(o.GracePeriod + killMargin); now.Before(stopped) {
			t.requeueAt = stopped
			return executor.Report{State: executor.Running}
		}
	}
	if t.pod != nil {
		if report = buildAttemptReport(t.job, t.pod); report.State == executor.Ended {
			return report
		}
		// A force-deleted pod is removed from the API before its container terminates.
		t.podMissingSince = cmp.Or(t.podMissingSince, now)
		stopped := t.podMissingSince.Add(convertToDuration(t.pod.Spec.TerminationGracePeriodSeconds) + killMargin)
		if t.pod.Spec.NodeName != "" && now.Before(stopped) {
			if t.requeueAt = stopped; t.deletedPod.Load() == nil {
				t.requeueAt = now.Add(time.Second) // The pending delete event may show that the container has terminated.
			}
			return report
		}
	}
	reason, message := classifyDeletion(t.job, t.pod, cmp.Or(t.podMissingSince, now))
	return executor.Report{State: executor.Ended, Reason: reason, Message: message, Started: report.Started}
}
