package job

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"sluice.dev/sluice/internal/workflow/requeue"
)

// Retention configures how long the Jobs and pods of finished attempts are retained for kubectl logs. Failed and
// PerNamespace also apply to the workspace PVCs that are retained for a retry.
type Retention struct {
	// Succeeded and Failed are measured from the container's termination.
	Succeeded, Failed time.Duration
	// PerNamespace is the maximum number retained in a namespace. Succeeded Jobs are deleted before failed ones, oldest first.
	PerNamespace int
}

// DefaultRetention provides the defaults of the operator's retention flags.
var DefaultRetention = Retention{Succeeded: time.Hour, Failed: 24 * time.Hour, PerNamespace: 200}

const (
	// collectorWorkerCount is the number of namespaces whose Jobs are deleted concurrently.
	collectorWorkerCount = 4
	// maxDeleteBatchSize is the maximum number of Jobs in one delete request.
	maxDeleteBatchSize = 50
)

// jobCollector deletes finished Jobs after their retention period. Reconciles rebuild its state after a restart.
type jobCollector struct {
	client    client.Writer
	retention Retention
	// queue contains the namespaces that may have Jobs to delete.
	queue workqueue.TypedRateLimitingInterface[string]

	mu sync.Mutex
	// jobs is indexed by namespace, then by name.
	jobs map[string]map[string]*retainedJob
}

type retainedJob struct {
	name string
	// The Job may be deleted from expires on, and must be deleted at deleteBy.
	expires, deleteBy time.Time
	failed            bool
}

func newJobCollector(c client.Writer, retention Retention) *jobCollector {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, time.Minute)
	return &jobCollector{
		client: c, retention: retention,
		queue: workqueue.NewTypedRateLimitingQueue(limiter),
		jobs:  map[string]map[string]*retainedJob{},
	}
}

func (k *jobCollector) retainJob(job *batchv1.Job, finished time.Time, failed bool) {
	period := k.retention.Succeeded
	if failed {
		period = k.retention.Failed
	}
	k.addJob(job, retainedJob{expires: finished.Add(period), deleteBy: finished.Add(period + period/60), failed: failed})
}

func (k *jobCollector) addJob(job *batchv1.Job, retained retainedJob) {
	retained.name = job.Name
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.jobs[job.Namespace] == nil {
		k.jobs[job.Namespace] = map[string]*retainedJob{}
	}
	k.jobs[job.Namespace][job.Name] = &retained
	k.queue.Add(job.Namespace)
}

func (k *jobCollector) hasJob(job *batchv1.Job) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.jobs[job.Namespace][job.Name] != nil
}

func (k *jobCollector) untrackJobs(namespace string, names ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range names {
		delete(k.jobs[namespace], name)
	}
	if len(k.jobs[namespace]) == 0 {
		delete(k.jobs, namespace)
	}
}

var countQuotaPattern = regexp.MustCompile(`exceeded quota: .*requested: \S*(count/(jobs|pods)|configmaps)`)

// expireJobForQuota expires one retained Job if errorMessage shows that the object count of a ResourceQuota is exhausted, so
// that retained logs do not block a step.
func (k *jobCollector) expireJobForQuota(namespace, errorMessage string) {
	if !countQuotaPattern.MatchString(errorMessage) {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	now, jobs := time.Now(), k.listInDeletionOrder(namespace)
	if i := slices.IndexFunc(jobs, func(job *retainedJob) bool { return job.deleteBy.After(now) }); i >= 0 {
		jobs[i].expires, jobs[i].deleteBy = now, now
		k.queue.Add(namespace)
	}
}

// listInDeletionOrder returns a namespace's Jobs, starting with the first to delete. The caller must hold k.mu.
func (k *jobCollector) listInDeletionOrder(namespace string) []*retainedJob {
	jobs := slices.Collect(maps.Values(k.jobs[namespace]))
	slices.SortFunc(jobs, func(a, b *retainedJob) int {
		switch {
		case a.failed == b.failed:
			return cmp.Or(a.expires.Compare(b.expires), cmp.Compare(a.name, b.name))
		case a.failed:
			return 1
		default:
			return -1
		}
	})
	return jobs
}

// selectJobsToDelete returns the Jobs of namespace to delete now, and the next deadline. To batch deletions, it selects
// nothing until a Job reaches deleteBy or the count exceeds the limit. In the latter case it frees an extra tenth of the
// limit.
func (k *jobCollector) selectJobsToDelete(namespace string, now time.Time) (due []string, next time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	jobs, maxCount := k.listInDeletionOrder(namespace), max(0, k.retention.PerNamespace)
	if len(jobs) > maxCount || slices.ContainsFunc(jobs, func(job *retainedJob) bool { return !job.deleteBy.After(now) }) {
		var unexpired []*retainedJob
		for _, job := range jobs {
			if job.expires.After(now) {
				unexpired = append(unexpired, job)
			} else {
				due = append(due, job.name)
			}
		}
		if jobs = unexpired; len(jobs) > maxCount {
			excess := len(jobs) - maxCount + maxCount/10
			for _, job := range jobs[:excess] {
				due = append(due, job.name)
			}
			jobs = jobs[excess:]
		}
	}
	for _, job := range jobs {
		next = requeue.PickEarlierTime(next, job.deleteBy)
	}
	return due, next
}

func (k *jobCollector) runWorkers(ctx context.Context) error {
	context.AfterFunc(ctx, k.queue.ShutDown)
	var workers sync.WaitGroup
	for range collectorWorkerCount {
		workers.Go(func() {
			for namespace, stop := k.queue.Get(); !stop; namespace, stop = k.queue.Get() {
				k.pruneNamespace(ctx, namespace)
				k.queue.Done(namespace)
			}
		})
	}
	workers.Wait()
	return nil
}

func (k *jobCollector) pruneNamespace(ctx context.Context, namespace string) {
	due, next := k.selectJobsToDelete(namespace, time.Now())
	var err error
	for batch := range slices.Chunk(due, maxDeleteBatchSize) {
		err = cmp.Or(err, k.deleteJobs(ctx, namespace, batch))
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot delete finished Jobs", "namespace", namespace)
		k.queue.AddRateLimited(namespace)
	} else {
		k.queue.Forget(namespace)
	}
	if !next.IsZero() {
		k.queue.AddAfter(namespace, time.Until(next))
	}
}

// deleteJobs deletes Jobs by name. It needs no UID precondition, because the name of a finished attempt is never reused.
func (k *jobCollector) deleteJobs(ctx context.Context, namespace string, names []string) (err error) {
	if len(names) > 1 && k.deleteBatch(ctx, namespace, names) == nil {
		k.untrackJobs(namespace, names...)
		return nil
	}
	// DeleteAllOf stops at the first Job that cannot be deleted, which must not block the deletion of the others.
	for _, name := range names {
		failure := deleteObject(ctx, k.client, &batchv1.Job{Namespace: namespace, Name: name})
		if err = cmp.Or(err, failure); failure == nil {
			k.untrackJobs(namespace, name)
		}
	}
	return err
}

func (k *jobCollector) deleteBatch(ctx context.Context, namespace string, names []string) error {
	named, err := labels.NewRequirement(batchv1.JobNameLabel, selection.In, names)
	if err != nil {
		return err
	}
	return k.client.DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(namespace),
		client.MatchingLabelsSelector{Selector: newExecutionSelector().Add(*named)}, client.PropagationPolicy(metav1.DeletePropagationBackground))
}
