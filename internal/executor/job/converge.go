package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/requeue"
)

const (
	// deadlinePatchDelay is how long a container runs before its pod's deadline is patched. It saves a write for short steps.
	deadlinePatchDelay = 2 * time.Second
	// shortTimeout is the largest step timeout for which the deadline is patched without that delay.
	shortTimeout = 5 * time.Second
)

// ConvergeAttempts implements executor.Executor. It also cleans up the Jobs of exe that are not in jobs.
func (d *Driver) ConvergeAttempts(
	ctx context.Context, exe *api.Execution, jobs []executor.Job, canCreate func(context.Context) (bool, error),
) (requeueAt time.Time, err error) {
	now := time.Now()
	open := make(map[string]bool, len(jobs))
	attempts, errs := make([]*trackedAttempt, len(jobs)), make([]error, len(jobs))
	c := jobCreator{Driver: d, exe: exe, canCreate: canCreate}
	var group errgroup.Group
	group.SetLimit(maxConcurrentRequests)
	for i, job := range jobs {
		t, isNew := d.tracker.trackAttempt(getRunKey(exe), job.Name)
		open[job.Name], attempts[i] = true, t
		// An attempt that was never passed to ObserveAttempts began in this reconcile, so it has no Job.
		t.absent = t.absent || isNew && job.Evaluated != nil
		if t.job != nil {
			d.collector.untrackJobs(exe.Namespace, job.Name) // A reconcile of a stale status may have marked it as finished.
		}
		if action := d.selectAction(&c, job, t, now); action != nil {
			group.Go(func() error {
				if err := action(ctx); err != nil {
					errs[i] = fmt.Errorf("step %s, Job %s: %w", job.Step, job.Name, err)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // Every error is in errs.
	open[getInitJobName(exe)] = slices.ContainsFunc(attempts, func(t *trackedAttempt) bool { return t.awaitsInit && !t.existed.Load() })
	requeueAt, err = d.cleanUpClosedJobs(ctx, exe, open)
	for _, t := range attempts {
		requeueAt = requeue.PickEarlierTime(requeueAt, t.requeueAt)
	}
	return requeueAt, errors.Join(append(errs, err)...)
}

// selectAction returns the API writes that the attempt needs now, or nil. It may set t.requeueAt for a later write.
func (d *Driver) selectAction(c *jobCreator, job executor.Job, t *trackedAttempt, now time.Time) func(context.Context) error {
	switch {
	case !t.existed.Load():
		if job.Evaluated == nil || job.Stop || t.createFailure.Permanent {
			return nil
		}
		if !t.createBackoff.isDue(now) {
			t.requeueAt = t.createBackoff.next
			return nil
		}
		return func(ctx context.Context) error { return c.createJob(ctx, job, t) }
	case job.Stop && t.report.State < executor.Running && !t.removed:
		return func(ctx context.Context) error { return d.deleteUnstartedJob(ctx, c.exe, t) }
	case !job.Stop && job.CanStart && t.needsGateRemoval():
		return func(ctx context.Context) error { return d.removeGate(ctx, job, t) }
	}
	if deadline := t.computePodDeadline(job, now); deadline > 0 {
		return func(ctx context.Context) error { return d.lowerDeadline(ctx, t, deadline) }
	}
	if t.job != nil && !t.adopted {
		return func(ctx context.Context) error { return d.adoptConfigMaps(ctx, t, t.job) }
	}
	return nil
}

// computePodDeadline returns the activeDeadlineSeconds to set on the attempt's pod now, or 0 for no change.
func (t *trackedAttempt) computePodDeadline(job executor.Job, now time.Time) int64 {
	pod := t.pod
	if t.report.State != executor.Running || !canStepRun(pod) || pod.Status.StartTime == nil || !t.podMissingSince.IsZero() {
		return 0
	}
	// The container's start time is truncated to seconds, so the actual time may be up to a second later.
	started := t.report.Started.Add(time.Second)
	deadline := max(1, roundUpToSeconds(started.Add(job.Timeout).Sub(pod.Status.StartTime.Time)))
	if job.Stop {
		deadline = 1
	}
	if set := pod.Spec.ActiveDeadlineSeconds; set != nil && *set <= deadline || t.deadline == deadline {
		return 0
	}
	t.runningSince = cmp.Or(t.runningSince, requeue.PickEarlierTime(started, now))
	if at := t.runningSince.Add(deadlinePatchDelay); now.Before(at) && !job.Stop && job.Timeout > shortTimeout {
		t.requeueAt = at
		return 0
	}
	return deadline
}

// lowerDeadline makes the kubelet stop the pod at deadline, which preserves its log and works while the operator is down.
func (d *Driver) lowerDeadline(ctx context.Context, t *trackedAttempt, deadline int64) error {
	if err := d.patchDeadline(ctx, &corev1.Pod{Namespace: t.pod.Namespace, Name: t.pod.Name}, deadline); err != nil {
		return fmt.Errorf("setting the pod's deadline: %w", err)
	}
	t.deadline = deadline
	return nil
}

// patchDeadline sets spec.activeDeadlineSeconds of a Job or pod, and ignores NotFound.
func (d *Driver) patchDeadline(ctx context.Context, obj client.Object, deadline int64) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"activeDeadlineSeconds":%d}}`, deadline))
	return client.IgnoreNotFound(d.client.Patch(ctx, obj, patch))
}

func (d *Driver) deleteUnstartedJob(ctx context.Context, exe *api.Execution, t *trackedAttempt) error {
	err := deleteObject(ctx, d.client, &batchv1.Job{Namespace: exe.Namespace, Name: t.name})
	if err == nil && t.pod != nil {
		err = deleteObject(ctx, d.client, t.pod) // The container could start before the garbage collector deletes the pod.
	}
	t.removed = err == nil
	return err
}
