package job

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/workflow/requeue"
)

// linkSuffix is appended to a Job's name to form the name of its link Secret.
const linkSuffix = "-link"

// ListOwners returns the Executions, including deleted ones, that have a Job or a pod.
func (d *Driver) ListOwners(ctx context.Context) (map[types.UID]types.NamespacedName, error) {
	jobs, pods, err := listJobsAndPods(ctx, d.client, client.UnsafeDisableDeepCopy)
	owners := map[types.UID]types.NamespacedName{}
	add := func(obj client.Object) {
		if key, uid := GetOwner(obj); obj.GetDeletionTimestamp() == nil {
			owners[uid] = key
		}
	}
	for i := range jobs {
		add(&jobs[i])
	}
	for i := range pods {
		add(&pods[i])
	}
	return owners, err
}

// RemoveOrphans deletes the Jobs, pods and Secrets of a deleted Execution. The operator cannot list Secrets, so their names
// are derived from the Jobs and pods.
func (d *Driver) RemoveOrphans(ctx context.Context, namespace string, uid types.UID) error {
	jobs, pods, err := listJobsAndPods(ctx, d.client, client.InNamespace(namespace), client.MatchingFields{indexByExecution: string(uid)})
	if err != nil {
		return err
	}
	for i := range jobs {
		if err := d.deleteSecrets(ctx, namespace, nil, &jobs[i]); err != nil {
			return err
		}
	}
	for i := range pods {
		if pod := &pods[i]; pod.Annotations[annotationNotify] != "" {
			if err := d.deleteSecrets(ctx, namespace, []string{getJobName(pod) + linkSuffix}, nil); err != nil {
				return err
			}
		}
	}
	_, _, err = d.StopAttempts(ctx, namespace, uid)
	return err
}

// ListActivePodOwners returns, by an uncached read, the Executions that have a container that may still run.
func (d *Driver) ListActivePodOwners(ctx context.Context) ([]executor.ActivePodOwner, error) {
	var pods corev1.PodList
	if err := d.apiReader.List(ctx, &pods, client.MatchingLabelsSelector{Selector: newExecutionSelector()}, unfinishedPods); err != nil {
		return nil, fmt.Errorf("listing the pods of steps: %w", err)
	}
	var owners []executor.ActivePodOwner
	seen := map[types.UID]bool{}
	for _, pod := range filterActivePods(pods.Items, time.Now()) {
		key, uid := GetOwner(pod)
		owner := executor.ActivePodOwner{Namespace: key.Namespace, Name: key.Name, UID: uid, Workflow: pod.Annotations[api.AnnotationWorkflow]}
		err := json.Unmarshal([]byte(pod.Annotations[api.AnnotationAdmission]), &owner.Admission)
		// The Execution is not queued again, and a pod annotation must not move the tail of the shared queue.
		owner.Admission.Place = nil
		// A pod that has the label but not these annotations never had a slot.
		if err == nil && key.Name != "" && !seen[uid] {
			seen[uid], owners = true, append(owners, owner)
		}
	}
	return owners, nil
}

// StopAttempts deletes the Jobs of a deleted or aborted Execution, and reports whether all its containers have stopped. If
// not, it must be called again when one of the pods changes, and at requeueAt.
func (d *Driver) StopAttempts(ctx context.Context, namespace string, uid types.UID) (stopped bool, requeueAt time.Time, err error) {
	d.tracker.removeRun(runKey{namespace, uid})
	jobs, pods, err := listJobsAndPods(ctx, d.apiReader, client.InNamespace(namespace), client.MatchingLabels{api.LabelExecutionUID: string(uid)})
	if err != nil {
		return false, time.Time{}, fmt.Errorf("listing the Jobs and pods to stop: %w", err)
	}
	var toDelete []client.Object
	for i := range jobs {
		toDelete = append(toDelete, &jobs[i])
	}
	for i := range pods {
		// The garbage collector may lag, and does not delete orphaned pods.
		if pod := &pods[i]; canAnyContainerRun(pod) || len(pod.OwnerReferences) == 0 {
			toDelete = append(toDelete, pod)
		}
	}
	for _, obj := range toDelete {
		if obj.GetDeletionTimestamp() != nil {
			continue
		}
		if err := deleteObject(ctx, d.client, obj); err != nil {
			return false, time.Time{}, fmt.Errorf("deleting %s: %w", obj.GetName(), err)
		}
	}
	for _, pod := range filterActivePods(pods, time.Now()) {
		requeueAt = requeue.PickEarlierTime(requeueAt, getNodeLostTime(pod))
	}
	return requeueAt.IsZero(), requeueAt, nil
}

// filterActivePods returns the pods whose step may still run. A Job that has no pod yet is irrelevant: its pod will be
// gated, and the gate is never removed once the Execution is deleted.
func filterActivePods(pods []corev1.Pod, now time.Time) (found []*corev1.Pod) {
	for i := range pods {
		if pod := &pods[i]; canStepRun(pod) && now.Before(getNodeLostTime(pod)) {
			found = append(found, pod)
		}
	}
	return found
}
