package job

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/internal/executor"
)

// checkEviction sets ReasonEvicted on an evicted attempt that appears to have succeeded. If the kubelet evicts a pod for
// exceeding a storage limit and its container exits 0 on SIGTERM, the pod's phase is Succeeded and only an Event records the
// eviction. Events are therefore listed only for a pod that has such a limit.
func (d *Driver) checkEviction(ctx context.Context, pod *corev1.Pod, report executor.Report) (executor.Report, error) {
	if report.Reason != "" || pod.Status.Phase != corev1.PodSucceeded {
		return report, nil
	}
	if volumes, containers := extractStorageLimits(&pod.Spec); len(volumes)+len(containers) == 0 {
		return report, nil
	}
	events, err := d.listEvents(ctx, pod)
	if err != nil {
		return report, fmt.Errorf("listing the eviction Events of pod %s: %w", pod.Name, err)
	}
	if i := slices.IndexFunc(events, func(e corev1.Event) bool { return e.Reason == string(ReasonEvicted) }); i >= 0 {
		report.Reason, report.Message = ReasonEvicted, events[i].Message
	}
	return report, nil
}

// extractStorageLimits returns the volumes and containers that limit a pod's ephemeral storage, reduced to those limits.
func extractStorageLimits(pod *corev1.PodSpec) (volumes []corev1.Volume, containers []corev1.Container) {
	for _, volume := range pod.Volumes {
		if volume.EmptyDir != nil && volume.EmptyDir.SizeLimit != nil {
			volumes = append(volumes, volume)
		}
	}
	for _, container := range pod.Containers {
		if limit, ok := container.Resources.Limits[corev1.ResourceEphemeralStorage]; ok {
			limits := corev1.ResourceList{corev1.ResourceEphemeralStorage: limit}
			containers = append(containers, corev1.Container{Resources: corev1.ResourceRequirements{Limits: limits}})
		}
	}
	return volumes, containers
}
