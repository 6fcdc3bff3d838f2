package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/internal/executor"
)

// schedulingGate blocks a step's pod until the Driver removes the gate, which it does for one pod of an open attempt.
// Regardless of backoffLimit, the Job controller creates a second pod if its Job cache lags behind its pod cache, as after
// an API server restart. That pod must not run the step again.
var schedulingGate = corev1.PodSchedulingGate{Name: "sluice.dev/first-pod"}

func isGated(pod *corev1.Pod) bool { return slices.Contains(pod.Spec.SchedulingGates, schedulingGate) }

// isReplacementPod reports whether pod replaces an earlier pod of the attempt, which was deleted before this process observed it.
func isReplacementPod(o executor.OpenAttempt, job *batchv1.Job, pod *corev1.Pod) bool {
	return pod != nil && isGated(pod) && pod.DeletionTimestamp == nil && (o.Started || job != nil && hasTerminatedPod(job))
}

func (t *trackedAttempt) needsGateRemoval() bool {
	return t.job != nil && t.pod != nil && isGated(t.pod) && canStepRun(t.pod) && !t.gateRemoved
}

// extendJobDeadline extends the Job's deadline by the time that elapsed before the attempt's start timeout began.
func (d *Driver) extendJobDeadline(ctx context.Context, a executor.Job, job *batchv1.Job) error {
	// The Job's time is rounded down to a second.
	if job.Status.StartTime == nil || a.Since.Sub(job.Status.StartTime.Time) <= time.Second {
		return nil
	}
	deadline := roundUpToSeconds(a.Since.Sub(job.Status.StartTime.Time) + a.Settings.StartTimeout + a.Timeout + a.Settings.GracePeriod)
	return d.patchDeadline(ctx, &batchv1.Job{Namespace: job.Namespace, Name: job.Name}, deadline)
}

// removeGate removes schedulingGate from the attempt's pod, and preserves any other gates.
func (d *Driver) removeGate(ctx context.Context, a executor.Job, t *trackedAttempt) error {
	if err := d.extendJobDeadline(ctx, a, t.job); err != nil {
		t.gateErr = fmt.Errorf("the operator cannot extend the Job's deadline: %w", err)
		return t.gateErr
	}
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, schedulingGate.Name))
	if err := d.client.Patch(ctx, &corev1.Pod{Namespace: t.pod.Namespace, Name: t.pod.Name}, patch); client.IgnoreNotFound(err) != nil {
		t.gateErr = fmt.Errorf("the operator cannot remove the pod's scheduling gate %s: %w", schedulingGate.Name, err)
		return t.gateErr
	}
	t.gateRemoved = true
	return nil
}
