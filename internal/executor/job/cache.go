package job

import (
	"context"
	"errors"
	"maps"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
)

const (
	// indexByExecution indexes Jobs and pods by the UID of their Execution.
	indexByExecution = "job.execution"
	// indexActiveByExecution indexes only unfinished Jobs and pods, so its size is independent of a run's history.
	indexActiveByExecution = "job.active"
	// indexByJob indexes pods by the name of their Job.
	indexByJob = "job.name"
)

// unfinishedPods is the field selector for uncached lists of pods in a non-terminal phase.
var unfinishedPods = client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")}

// BuildCacheOptions restricts a manager's cache to the Jobs and pods of steps, and to the fields that the Driver reads.
func BuildCacheOptions() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&batchv1.Job{}: {Label: newExecutionSelector(), Transform: stripObject},
		&corev1.Pod{}:  {Label: newExecutionSelector(), Transform: stripObject},
	}
}

// GetOwner returns the key and the UID of the Execution that a step's Job or pod belongs to.
func GetOwner(obj client.Object) (types.NamespacedName, types.UID) {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetAnnotations()[api.AnnotationExecution]}, getOwnerUID(obj)
}

func getOwnerUID(obj client.Object) types.UID {
	return types.UID(obj.GetLabels()[api.LabelExecutionUID])
}

// getJobName reads the label, which unlike the owner reference remains when the pod is orphaned.
func getJobName(pod *corev1.Pod) string { return pod.Labels[batchv1.JobNameLabel] }

func newExecutionSelector() labels.Selector {
	hasLabel, _ := labels.NewRequirement(api.LabelExecutionUID, selection.Exists, nil) // The key is a valid constant.
	return labels.NewSelector().Add(*hasLabel)
}

func stripObject(obj any) (any, error) {
	switch o := obj.(type) {
	case *batchv1.Job:
		stripMeta(&o.ObjectMeta)
		o.Spec = batchv1.JobSpec{ActiveDeadlineSeconds: o.Spec.ActiveDeadlineSeconds, Suspend: o.Spec.Suspend}
	case *corev1.Pod:
		stripMeta(&o.ObjectMeta)
		volumes, containers := extractStorageLimits(&o.Spec)
		o.Spec = corev1.PodSpec{
			Volumes:                       volumes,
			Containers:                    containers,
			SchedulingGates:               o.Spec.SchedulingGates,
			NodeName:                      o.Spec.NodeName,
			ActiveDeadlineSeconds:         o.Spec.ActiveDeadlineSeconds,
			TerminationGracePeriodSeconds: o.Spec.TerminationGracePeriodSeconds,
		}
		o.Status = corev1.PodStatus{
			Phase: o.Status.Phase, Reason: o.Status.Reason, Message: o.Status.Message,
			StartTime: o.Status.StartTime, Conditions: o.Status.Conditions,
			InitContainerStatuses: stripStatuses(o.Status.InitContainerStatuses),
			ContainerStatuses:     stripStatuses(o.Status.ContainerStatuses),
		}
	}
	return obj, nil
}

func stripMeta(meta *metav1.ObjectMeta) {
	isUnused := func(key, _ string) bool {
		return key != batchv1.JobNameLabel && !strings.HasPrefix(key, api.GroupVersion.Group+"/")
	}
	maps.DeleteFunc(meta.Labels, isUnused)
	maps.DeleteFunc(meta.Annotations, isUnused)
	meta.ManagedFields = nil
}

func stripStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	for i, status := range statuses {
		statuses[i] = corev1.ContainerStatus{Name: status.Name, State: status.State}
	}
	return statuses
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	execution := func(obj client.Object) []string { return []string{string(getOwnerUID(obj))} }
	active := func(obj client.Object) []string {
		if job, ok := obj.(*batchv1.Job); ok && isJobFinished(job) {
			return nil
		}
		if pod, ok := obj.(*corev1.Pod); ok && isPodFinished(pod) {
			return nil
		}
		return execution(obj)
	}
	return errors.Join(
		indexer.IndexField(ctx, &batchv1.Job{}, indexByExecution, execution),
		indexer.IndexField(ctx, &corev1.Pod{}, indexByExecution, execution),
		indexer.IndexField(ctx, &batchv1.Job{}, indexActiveByExecution, active),
		indexer.IndexField(ctx, &corev1.Pod{}, indexActiveByExecution, active),
		indexer.IndexField(ctx, &corev1.Pod{}, indexByJob, func(obj client.Object) []string { return []string{getJobName(obj.(*corev1.Pod))} }),
	)
}

// registerDeleteHandler calls handle with the final state of each object that is deleted from the cache.
func registerDeleteHandler[T client.Object](ctx context.Context, c cache.Cache, kind T, handle func(T)) error {
	_, err := kube.RegisterHandler(ctx, c, kind, kube.Handler[T]{Deleted: handle})
	return err
}

// readJob returns nil if the Execution has no such Job.
func readJob(ctx context.Context, from client.Reader, exe *api.Execution, name string) (*batchv1.Job, error) {
	job := &batchv1.Job{}
	err := from.Get(ctx, client.ObjectKey{Namespace: exe.Namespace, Name: name}, job)
	if err != nil || getOwnerUID(job) != exe.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return job, nil
}

func (d *Driver) listCachedPods(ctx context.Context, exe *api.Execution, job string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := d.client.List(ctx, &pods, client.InNamespace(exe.Namespace), client.MatchingFields{indexByJob: job},
		client.MatchingLabels{api.LabelExecutionUID: string(exe.UID)})
	return pods.Items, err
}

func (d *Driver) listLivePods(ctx context.Context, exe *api.Execution, job string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := d.apiReader.List(ctx, &pods, client.InNamespace(exe.Namespace),
		client.MatchingLabels{api.LabelExecutionUID: string(exe.UID), batchv1.JobNameLabel: job})
	return pods.Items, err
}

func listJobsAndPods(ctx context.Context, from client.Reader, options ...client.ListOption) ([]batchv1.Job, []corev1.Pod, error) {
	var jobs batchv1.JobList
	if err := from.List(ctx, &jobs, options...); err != nil {
		return nil, nil, err
	}
	var pods corev1.PodList
	err := from.List(ctx, &pods, options...)
	return jobs.Items, pods.Items, err
}

// deleteObject deletes obj and ignores NotFound. Without a propagation policy, a deleted Job's pod would continue to run.
func deleteObject(ctx context.Context, c client.Writer, obj client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
