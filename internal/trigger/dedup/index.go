package dedup

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
)

// recentIDLifetime is how long an ID stays cached until a watch reports it: an Execution watch after the Execution is
// created or leaves another watch, or the Record watch after the Execution is deleted.
const recentIDLifetime = 10 * time.Minute

type namespacedID struct {
	namespace string
	id        ID
}

// Index is an in-memory index of the deliveries that have started a run. It is safe for concurrent use.
type Index struct {
	pages pageCache

	mu sync.Mutex
	// watchCounts is the number of watches that currently contain each delivery's Execution.
	watchCounts map[namespacedID]int32
	recentIDs   *expirable.LRU[namespacedID, struct{}]
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{watchCounts: map[namespacedID]int32{}, recentIDs: expirable.NewLRU[namespacedID, struct{}](maxIDsPerWorkflow, nil, recentIDLifetime)}
}

// StartWatches returns after the initial sync, and keeps the Index up to date until ctx is cancelled. It excludes
// Executions without a phase, which saves one watch event per delivery: the caller must already report those to
// UpdateWatchCount.
func (x *Index) StartWatches(ctx context.Context, mgr manager.Manager) error {
	labelSelector, err := labels.Parse(api.LabelDelivery)
	if err != nil {
		return err
	}
	options := cache.Options{DefaultLabelSelector: labelSelector, DefaultFieldSelector: fields.OneTermNotEqualSelector(api.FieldPhase, "")}
	// Sync Executions first: the ID of one that is deleted before this sync is already in a Record.
	if err := kube.CountExecutions(ctx, mgr, options, x.UpdateWatchCount); err != nil {
		return fmt.Errorf("watching Webhook runs: %w", err)
	}
	return x.pages.watchRecords(ctx, mgr, func(workflowKey) {})
}

// UpdateWatchCount records that exe entered a watch (delta +1) or left it (delta -1).
func (x *Index) UpdateWatchCount(exe metav1.Object, delta int32) {
	id, ok := getDeliveryID(exe)
	if !ok {
		return
	}
	key := namespacedID{exe.GetNamespace(), id}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.watchCounts[key] += delta; x.watchCounts[key] > 0 {
		x.recentIDs.Remove(key)
	} else {
		delete(x.watchCounts, key)
		x.recentIDs.Add(key, struct{}{})
	}
}

// AddDelivery records id, whose Execution is known to be stored.
func (x *Index) AddDelivery(namespace string, id ID) {
	x.recentIDs.Add(namespacedID{namespace, id}, struct{}{})
}

// HasDelivery reports whether the delivery id has started a run.
func (x *Index) HasDelivery(namespace, workflow string, id ID) bool {
	key := namespacedID{namespace, id}
	x.mu.Lock()
	_, exists := x.watchCounts[key]
	_, isRecent := x.recentIDs.Peek(key)
	x.mu.Unlock()
	return exists || isRecent || x.pages.getCreationTime(workflowKey{Namespace: namespace, Name: workflow}, id) != 0
}
