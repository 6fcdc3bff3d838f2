package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/speccache"
	"sluice.dev/sluice/internal/workflow/engine"
)

// batchInterval is the delay after each batch, so that in a burst many Executions share the live reads of one batch.
const batchInterval = 40 * time.Millisecond

// BatchConfig holds the settings and data sources of a BatchProcessor.
type BatchConfig struct {
	// MaxConcurrentReads limits the live reads in each stage of a batch. With 1, their order is deterministic.
	MaxConcurrentReads int
	Defaults           admission.Defaults
	Cache, Live        client.Reader
	Clock              clock.PassiveClock

	PinSpec             func(*api.Workflow) (*speccache.PinnedSpec, error)
	OpenRecords         func(ctx context.Context, namespace string) offload.Source
	OpenSecrets         func(ctx context.Context, namespace string) engine.Secrets
	ListActivePodOwners func(context.Context) ([]executor.ActivePodOwner, error)
}

// BatchProcessor is the single loop that adds Executions to the ledger in creation order, and removes deleted ones.
type BatchProcessor struct {
	BatchConfig
	coordinator *Coordinator
	quotas      quotaReader
	// blocked holds the Executions that wait for a Workflow, by the Workflow's key and spec.workflowRef.version.
	blocked map[types.NamespacedName]map[string]map[types.UID]*api.Execution
}

// NewBatchProcessor returns a BatchProcessor for c. Call RebuildLedger first, and then ProcessBatch, never concurrently.
func NewBatchProcessor(c *Coordinator, config BatchConfig) *BatchProcessor {
	return &BatchProcessor{
		BatchConfig: config, coordinator: c,
		quotas: quotaReader{
			live: config.Live, maxConcurrentReads: config.MaxConcurrentReads, defaults: config.Defaults, labels: map[string]labels.Set{}, changed: true,
		},
		blocked: map[types.NamespacedName]map[string]map[types.UID]*api.Execution{},
	}
}

func (p *BatchProcessor) processEvents(ctx context.Context, informers cache.Cache) error {
	events := eventBuffer{batch: NewEventBatch(), ready: make(chan struct{}, 1)}
	if err := events.registerHandlers(ctx, informers); err != nil {
		return fmt.Errorf("cannot register the admission event handlers: %w", err)
	}
	// The events so far are already in the cache, which RebuildLedger lists in full.
	events.takeBatch()
	retryUntilSuccess(ctx, p.RebuildLedger)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-events.ready:
		}
		batch := events.takeBatch()
		retryUntilSuccess(ctx, func(ctx context.Context) error { return p.ProcessBatch(ctx, batch) })
		time.Sleep(batchInterval)
	}
}

// retryUntilSuccess retries operation with backoff. Later events must wait, or a series could run out of order.
func retryUntilSuccess(ctx context.Context, operation func(context.Context) error) {
	const attemptTimeout = time.Minute
	delays := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 6, Cap: 2 * time.Second}
	// Until fails only when ctx is cancelled, which means that the manager is stopping.
	_ = delays.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		err := operation(ctx)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot update the admission ledger, retrying")
		}
		return err == nil, nil
	})
}

// ProcessBatch applies one batch of watch events to the ledger. After an error it can be called again with the same batch.
func (p *BatchProcessor) ProcessBatch(ctx context.Context, batch EventBatch) error {
	deletedUIDs := sets.New[types.UID]()
	for _, exe := range batch.Deleted {
		deletedUIDs.Insert(exe.UID)
	}
	var stored []admission.Request
	var unpinned []*api.Execution
	for _, exe := range batch.Created {
		if p.coordinator.isInLedger(exe.UID) || deletedUIDs.Has(exe.UID) || exe.DeletionTimestamp != nil || exe.Status.IsFinished() {
			continue
		}
		batch.Namespaces.Insert(exe.Namespace)
		request, isStored := admission.BuildStoredRequest(exe)
		if isStored {
			// RebuildLedger read the slot holders live, so this leader did not grant any slot that this status shows.
			stored = append(stored, request.CopyWithoutSlot())
		}
		if !request.Pinned {
			unpinned = append(unpinned, exe)
		}
	}
	for _, exe := range batch.Deleted {
		p.removeBlocked(exe)
	}
	if err := p.quotas.refreshQuotas(ctx, batch.Namespaces); err != nil {
		return err
	}
	candidates, err := p.classifyExecutions(ctx, unpinned, batch.Workflows)
	if err != nil {
		return err
	}
	p.applyToLedger(stored, nil, batch.Deleted, candidates)
	for _, namespace := range batch.DeletedNamespaces {
		delete(p.quotas.labels, namespace)
		p.coordinator.updateLedger(func(ledger *admission.Ledger) { ledger.ForgetNamespace(namespace) })
	}
	return nil
}

// applyToLedger applies all the changes of a batch atomically, and grants the free slots.
func (p *BatchProcessor) applyToLedger(stored, finished []admission.Request, deleted []*api.Execution, candidates []candidate) {
	p.coordinator.updateLedger(func(ledger *admission.Ledger) {
		if quotas := p.quotas.takeSnapshot(); quotas != nil {
			ledger.SetQuotas(quotas)
		}
		ledger.RestoreGrantOrder(finished...)
		ledger.RestoreRequests(stored...)
		for _, exe := range deleted {
			p.coordinator.markDeleted(client.ObjectKeyFromObject(exe), exe.UID)
			p.coordinator.versions.deleteVersion(exe.UID)
		}
		requests := make([]admission.Request, len(candidates))
		for i, c := range candidates {
			requests[i], p.coordinator.inputs[c.request.UID] = c.request, c.Inputs
		}
		ledger.SubmitRequests(requests...)
		logBatch(p.coordinator.debugLog, ledger, requests, len(stored), len(deleted))
	})
}

// logBatch omits each decision's message, which can contain a concurrency key that was computed from inputs.
func logBatch(debugLog logr.Logger, ledger *admission.Ledger, requests []admission.Request, storedCount, deletedCount int) {
	if !debugLog.Enabled() {
		return
	}
	debugLog.Info("Applied a batch to the ledger", "new", len(requests), "stored", storedCount, "deleted", deletedCount)
	for _, request := range requests {
		decision, _ := ledger.GetDecision(request.UID)
		debugLog.Info("Evaluated admission", "execution", request.NamespacedName, "workflow", request.Workflow,
			"hasSlot", decision.HasSlot, "rejected", decision.Rejected, "reason", decision.Reason)
	}
}
