// Package coordinator keeps the leader's admission ledger consistent with the cluster.
//
// Three rules make the limits hard:
//   - An Execution starts a Job only while both its stored status and the ledger give it a slot.
//   - The ledger releases a slot only after a status without the slot is stored, or after the last container of a
//     deleted Execution has stopped.
//   - The inputs of a decision are read live: the slot holders by a new leader, and the quotas after each new Execution.
//
// A BatchProcessor adds Executions to the ledger, and each reconcile uses the ledger through one Transaction.
package coordinator

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"sluice.dev/sluice/internal/admission"
	"sluice.dev/sluice/internal/executor"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/storage/secrets"
	"sluice.dev/sluice/internal/storage/speccache"
)

// Options are the settings and dependencies of Setup.
type Options struct {
	// MaxConcurrentReads is the maximum number of concurrent live reads in each stage of a batch.
	MaxConcurrentReads int
	Defaults           admission.Defaults
	Definitions        *speccache.Cache
	Records            *records.Store
	Secrets            *secrets.Store
	Jobs               executor.Executor
}

// Coordinator serializes access to the ledger, which grants all slots. It is safe for concurrent use.
type Coordinator struct {
	// ready is closed after the ledger has been rebuilt.
	ready    chan struct{}
	versions VersionTracker
	debugLog logr.Logger

	mu     sync.Mutex
	ledger *admission.Ledger
	// inputs holds the admission inputs of each Execution until its status names the pinned spec.
	inputs map[types.UID]Inputs
	// deletedHolders holds the deleted Executions that still have a slot.
	deletedHolders map[types.NamespacedName][]types.UID
	// revocations holds the Executions whose stored slot is being revoked.
	revocations    map[types.UID]revocation
	enqueueHandler func(key types.NamespacedName, hasSlot bool)
	changeHandlers []func()
}

// New returns a coordinator with an empty ledger, which a BatchProcessor fills. It logs decisions at level 1 of logger.
func New(logger logr.Logger) *Coordinator {
	return &Coordinator{
		ready: make(chan struct{}), debugLog: logger.V(1), ledger: admission.NewLedger(nil), inputs: map[types.UID]Inputs{},
		deletedHolders: map[types.NamespacedName][]types.UID{}, revocations: map[types.UID]revocation{},
	}
}

// Setup adds a coordinator to mgr. It runs while mgr is the leader.
func Setup(mgr manager.Manager, options Options) (*Coordinator, error) {
	c := New(mgr.GetLogger().WithName("admission"))
	processor := NewBatchProcessor(c, BatchConfig{
		MaxConcurrentReads: options.MaxConcurrentReads, Defaults: options.Defaults,
		Cache: mgr.GetCache(), Live: mgr.GetAPIReader(), Clock: clock.RealClock{},
		PinSpec: options.Definitions.PinSpec, OpenRecords: options.Records.NewSource, OpenSecrets: options.Secrets.NewSource,
		ListActivePodOwners: options.Jobs.ListActivePodOwners,
	})
	return c, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return processor.processEvents(ctx, mgr.GetCache()) }))
}

// WaitUntilReady blocks until the ledger has been rebuilt from the cluster. Until then, callers may only register handlers.
func (c *Coordinator) WaitUntilReady(ctx context.Context) error {
	select {
	case <-c.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Versions returns the tracker that the BatchProcessor shares with the Execution reconciler.
func (c *Coordinator) Versions() *VersionTracker { return &c.versions }

// SetEnqueueHandler sets the function that is called for each Execution whose decision has changed. It must not block.
func (c *Coordinator) SetEnqueueHandler(handler func(key types.NamespacedName, hasSlot bool)) {
	c.updateLedger(func(*admission.Ledger) { c.enqueueHandler = handler })
}

// AddChangeHandler adds a handler that is called when the ledger's counts may have changed. It must not block.
func (c *Coordinator) AddChangeHandler(handler func()) {
	c.updateLedger(func(*admission.Ledger) { c.changeHandlers = append(c.changeHandlers, handler) })
}

// EnqueueExecution enqueues the Execution with this key at low priority.
func (c *Coordinator) EnqueueExecution(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.enqueueHandler != nil {
		c.enqueueHandler(key, false)
	}
}

// ReadLedger calls read with the ledger locked. read must not modify the ledger.
func (c *Coordinator) ReadLedger(read func(*admission.Ledger)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read(c.ledger)
}

// updateLedger calls update with the ledger locked, and then the handlers.
func (c *Coordinator) updateLedger(update func(*admission.Ledger)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	update(c.ledger)
	if c.enqueueHandler != nil {
		for _, changed := range c.ledger.DrainChanges() {
			if c.debugLog.Enabled() {
				c.debugLog.Info("Admission decision changed", "execution", changed.NamespacedName, "hasSlot", changed.HasSlot)
			}
			c.enqueueHandler(changed.NamespacedName, changed.HasSlot)
		}
	}
	for _, handler := range c.changeHandlers {
		handler()
	}
}

func (c *Coordinator) isInLedger(uid types.UID) (found bool) {
	c.ReadLedger(func(ledger *admission.Ledger) { _, found = ledger.GetDecision(uid) })
	return found
}

// ReleaseDeletedHolders calls stopContainers for each deleted Execution with this key that still has a slot, and
// releases the slot if stopContainers returns true.
func (c *Coordinator) ReleaseDeletedHolders(key types.NamespacedName, stopContainers func(types.UID) (stopped bool, err error)) error {
	c.mu.Lock()
	uids := slices.Clone(c.deletedHolders[key])
	c.mu.Unlock()
	for _, uid := range uids {
		if stopped, err := stopContainers(uid); err != nil {
			return err
		} else if !stopped {
			continue
		}
		c.updateLedger(func(ledger *admission.Ledger) {
			ledger.RemoveExecution(uid)
			c.deletedHolders[key] = slices.DeleteFunc(c.deletedHolders[key], func(other types.UID) bool { return other == uid })
			if len(c.deletedHolders[key]) == 0 {
				delete(c.deletedHolders, key)
			}
		})
	}
	return nil
}

// markDeleted records the deletion of an Execution. The caller holds c.mu.
func (c *Coordinator) markDeleted(key types.NamespacedName, uid types.UID) {
	delete(c.inputs, uid)
	delete(c.revocations, uid)
	if c.ledger.MarkDeleted(uid) && !slices.Contains(c.deletedHolders[key], uid) {
		c.deletedHolders[key] = append(c.deletedHolders[key], uid)
	}
}
