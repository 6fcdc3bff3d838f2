package client

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "sluice.dev/sluice/api/v1alpha1"
)

// ExecutionCache holds a summary of every Execution in memory, and updates it from a watch. It serves the web UI's
// repeated queries.
type ExecutionCache struct {
	cluster *Cluster
	store   cache.Store

	mu      sync.Mutex
	changed chan struct{}
	// sorted is nil after a change.
	sorted []*api.Execution
	// watchErr is the error of the last list or watch request, or nil.
	watchErr error
}

// indexedExecution is the cache entry of one Execution.
type indexedExecution struct {
	*api.Execution
	searchText string
}

// StartExecutionCache returns a synced cache, which is updated until ctx is cancelled.
func (c *Cluster) StartExecutionCache(ctx context.Context) (*ExecutionCache, error) {
	// Fail early if Executions cannot be listed, because an informer retries indefinitely.
	if err := c.client.List(ctx, &api.ExecutionList{}, client.InNamespace(c.Namespace), client.Limit(1)); err != nil {
		return nil, err
	}
	e := &ExecutionCache{cluster: c, changed: make(chan struct{})}
	var informer cache.Controller
	e.store, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &api.Execution{},
		Transform: func(object any) (any, error) {
			// The informer may transform an object twice.
			if exe, ok := object.(*api.Execution); ok {
				searchText := buildSearchText(exe)
				return &indexedExecution{trimExecution(exe), searchText}, nil
			}
			return object, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { e.invalidateOrder() }, UpdateFunc: func(any, any) { e.invalidateOrder() }, DeleteFunc: func(any) { e.invalidateOrder() },
		},
		ListerWatcher: newListWatch(c.client, &api.ExecutionList{}, c.Namespace, nil, func(err error) {
			e.updateAndNotify(func() { e.watchErr = err })
		}),
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, ctx.Err()
	}
	return e, nil
}

// trimExecution clears the fields that no list shows. It keeps status.steps only if a step has an open question.
func trimExecution(exe *api.Execution) *api.Execution {
	exe.ManagedFields, exe.Annotations, exe.Labels = nil, nil, nil
	exe.Spec.Inputs, exe.Spec.Event = nil, nil
	status := &exe.Status
	status.Output, status.Inherited, status.Timeline, status.Result = nil, nil, nil, nil
	status.Conditions = slices.Clone(slices.DeleteFunc(status.Conditions, func(c metav1.Condition) bool { return c.Type != api.ConditionFinished }))
	if status.Phase.IsTerminal() {
		status.StepsRecord = ""
	}
	if len(newRun(exe, status.Steps).ListOpenQuestions()) == 0 {
		status.Steps = nil
	}
	return exe
}

func (e *ExecutionCache) invalidateOrder() { e.updateAndNotify(func() { e.sorted = nil }) }

func (e *ExecutionCache) updateAndNotify(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	close(e.changed)
	e.changed = make(chan struct{})
}

// GetChangeSignal returns a channel that is closed at the next change.
func (e *ExecutionCache) GetChangeSignal() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.changed
}

// GetWatchError returns the error because of which the cache may be stale, or nil.
func (e *ExecutionCache) GetWatchError() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.watchErr
}

// ListExecutions returns the summaries, newest first. The caller must not change them.
func (e *ExecutionCache) ListExecutions() []*api.Execution {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sorted == nil {
		for _, item := range e.store.List() {
			e.sorted = append(e.sorted, item.(*indexedExecution).Execution)
		}
		slices.SortFunc(e.sorted, compareNewestFirst)
	}
	return e.sorted
}

// SearchExecutions returns the summaries that contain every word of text, newest first. The caller must not change them.
func (e *ExecutionCache) SearchExecutions(text string) (found []*api.Execution) {
	query := parseSearchQuery(text)
	if len(query) == 0 {
		return e.ListExecutions()
	}
	for _, item := range e.store.List() {
		if indexed := item.(*indexedExecution); query.matchesText(indexed.searchText) {
			found = append(found, indexed.Execution)
		}
	}
	slices.SortFunc(found, compareNewestFirst)
	return found
}

// GetQueue is like Cluster.GetQueue, but takes the Executions in scope from the cache.
func (e *ExecutionCache) GetQueue(ctx context.Context) (*Queue, error) {
	listAll := func() ([]*api.Execution, error) { return e.ListExecutions(), nil }
	return e.cluster.buildQueue(ctx, listAll, listAll)
}

// Question is a step that waits for an answer.
type Question struct {
	Run  *Run
	Step Step
}

// ListOpenQuestions returns the open questions, earliest deadline first. It omits a run whose steps cannot be read.
func (e *ExecutionCache) ListOpenQuestions(ctx context.Context) []Question {
	var inbox []Question
	for _, exe := range e.ListExecutions() {
		if exe.Status.Steps == nil && exe.Status.StepsRecord == "" {
			continue
		}
		if run, err := e.cluster.loadRun(ctx, exe); err == nil {
			for _, step := range run.ListOpenQuestions() {
				inbox = append(inbox, Question{run, step})
			}
		}
	}
	slices.SortStableFunc(inbox, func(a, b Question) int { return a.Step.Pause.Deadline.Compare(b.Step.Pause.Deadline.Time) })
	return inbox
}
