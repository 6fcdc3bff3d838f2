// Package job implements executor.Executor: it runs the attempts of external steps as Kubernetes Jobs, and reports their state.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
)

// The default images of scripts. CRI-O rejects a name without a registry as ambiguous.
const (
	DefaultBashImage   = "docker.io/library/bash:5"
	DefaultPythonImage = "docker.io/library/python:3-slim"
)

// Failure reasons of an attempt, in addition to those in package api and those that Kubernetes reports.
const (
	ReasonEvicted       api.Reason = "Evicted"
	ReasonOOMKilled     api.Reason = "OOMKilled"
	ReasonStartError    api.Reason = "StartError"
	ReasonFailedCreate  api.Reason = "FailedCreate"
	ReasonSuspended     api.Reason = "Suspended"
	ReasonWorkspaceLost api.Reason = "WorkspaceLost"
)

// maxConcurrentRequests limits the API requests that one call has in flight.
const maxConcurrentRequests = 16

// Images are the default images for steps that specify none.
type Images struct {
	Bash, Python string
	// Runner is Sluice's own image, with sluice-runner on its PATH.
	Runner string
}

// Options configure a Driver.
type Options struct {
	Images Images
	// Link returns the signed link that a notify action sends.
	Link func(exe *api.Execution, pauseID string, expires time.Time) string
	// OutputSecret is the secret from which the output encryption keys are derived. It must be equal on all replicas.
	OutputSecret []byte
	Retention    Retention
}

// Driver creates, watches, stops and removes the Jobs of steps.
type Driver struct {
	options Options
	// client writes, and reads Jobs and pods from the cache.
	client     client.Client
	apiReader  client.Reader
	streamLogs func(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error)
	tracker    *attemptTracker
	collector  *jobCollector
	warnings   *warningCache

	workspaces *workspaceIndex
}

// New returns a Driver for a manager whose cache was set up with BuildCacheOptions.
func New(ctx context.Context, mgr manager.Manager, o Options) (*Driver, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("creating the pod log client: %w", err)
	}
	d := &Driver{
		options:   o,
		client:    mgr.GetClient(),
		apiReader: mgr.GetAPIReader(),
		streamLogs: func(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
			return core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
		},
		tracker:    newAttemptTracker(),
		warnings:   &warningCache{apiReader: mgr.GetAPIReader(), uidsByNamespace: utilcache.NewExpiring()},
		collector:  newJobCollector(mgr.GetClient(), o.Retention),
		workspaces: &workspaceIndex{byNamespace: map[string]map[types.UID]retainedWorkspace{}, lastEviction: map[string]time.Time{}},
	}
	cache := mgr.GetCache()
	err = errors.Join(
		addIndexes(ctx, cache),
		registerPolicyInformers(ctx, cache),
		registerDeleteHandler(ctx, cache, &batchv1.Job{}, func(job *batchv1.Job) {
			d.tracker.recordJobDeletion(job)
			d.collector.untrackJobs(job.Namespace, job.Name)
		}),
		registerDeleteHandler(ctx, cache, &corev1.Pod{}, d.tracker.recordPodDeletion),
		registerDeleteHandler(ctx, cache, &api.Execution{}, func(exe *api.Execution) {
			d.tracker.removeRun(getRunKey(exe))
			d.workspaces.removeWorkspace(getWorkspaceRef(exe))
		}),
		mgr.Add(manager.RunnableFunc(d.collector.runWorkers)),
	)
	if err != nil {
		return nil, fmt.Errorf("watching Jobs and pods: %w", err)
	}
	return d, nil
}

// backoff is an exponential retry delay, from 1s to 30s.
type backoff struct {
	next  time.Time
	delay time.Duration
}

func (b *backoff) isDue(now time.Time) bool { return !now.Before(b.next) }

func (b *backoff) scheduleRetry(now time.Time) {
	b.delay = min(max(2*b.delay, time.Second), 30*time.Second)
	b.next = now.Add(b.delay)
}
