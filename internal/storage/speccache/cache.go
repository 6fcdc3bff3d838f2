// Package speccache compiles each Workflow spec once for all executions that use it, and stores it in a Record.
package speccache

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/storage/offload"
	"sluice.dev/sluice/internal/storage/records"
	"sluice.dev/sluice/internal/workflow/engine"
	"sluice.dev/sluice/internal/workflow/plan"
)

const (
	// capacity is the maximum number of cached compiled specs.
	capacity = 1024
	// storedTTL is how long the Record of a pinned spec is assumed to exist after it was last written.
	storedTTL = time.Minute
)

// PinnedSpec is the snapshot of a Workflow's spec that an execution uses.
type PinnedSpec struct {
	*engine.Definition
	document    offload.Document
	workflowUID types.UID
}

// Cache holds compiled specs by the name of their Record. It is safe for concurrent use.
type Cache struct {
	records    *records.Store
	compiled   *lru.Cache[string, *engine.Definition]
	stored     *expirable.LRU[string, struct{}]
	writeGroup singleflight.Group
	// deletionMutex excludes writes during a deletion. pendingReferences holds the Records that an execution's status may
	// be about to reference.
	deletionMutex     sync.RWMutex
	pendingReferences *expirable.LRU[types.NamespacedName, struct{}]
}

// New returns an empty Cache.
func New(store *records.Store) *Cache {
	// lru.New fails only for a size below 1.
	compiled, _ := lru.New[string, *engine.Definition](capacity)
	return &Cache{
		records: store, compiled: compiled, stored: expirable.NewLRU[string, struct{}](capacity, nil, storedTTL),
		pendingReferences: expirable.NewLRU[types.NamespacedName, struct{}](0, nil, pendingReferenceTTL),
	}
}

// PinSpec compiles the current spec of workflow. The caller must not modify workflow afterwards.
func (c *Cache) PinSpec(workflow *api.Workflow) (*PinnedSpec, error) {
	document, err := plan.BuildPinnedRecord(&workflow.Spec)
	if err != nil {
		return nil, err
	}
	return &PinnedSpec{Definition: c.getOrCompileDefinition(document.Name, &workflow.Spec), document: document, workflowUID: workflow.UID}, nil
}

// StoreSpec ensures that the Record of pin exists. Call it before the status of exe references that Record.
func (c *Cache) StoreSpec(ctx context.Context, exe *api.Execution, pin *PinnedSpec) error {
	c.deletionMutex.RLock()
	defer c.deletionMutex.RUnlock()
	defer c.pendingReferences.Add(types.NamespacedName{Namespace: exe.Namespace, Name: pin.Record}, struct{}{})
	// The Workflow UID distinguishes a recreated namespace from its predecessor, whose Records were deleted.
	key := string(pin.workflowUID) + "/" + pin.Record
	_, err, _ := c.writeGroup.Do(key, func() (any, error) {
		if _, ok := c.stored.Get(key); ok {
			return nil, nil
		}
		if err := c.records.PutDocuments(ctx, exe, pin.document); err != nil {
			return nil, err
		}
		c.stored.Add(key, struct{}{})
		return nil, nil
	})
	return err
}

// GetDefinition returns the definition that status.workflowRecord of exe references, or nil if that field is empty.
func (c *Cache) GetDefinition(ctx context.Context, exe *api.Execution) (*engine.Definition, error) {
	name := exe.Status.WorkflowRecord
	if definition, ok := c.compiled.Get(name); ok || name == "" {
		return definition, nil
	}
	spec, err := plan.ReadPinnedSpec(c.records.NewSource(ctx, exe.Namespace), name)
	if err != nil {
		return nil, err
	}
	return c.getOrCompileDefinition(name, spec), nil
}

func (c *Cache) getOrCompileDefinition(record string, spec *api.WorkflowSpec) *engine.Definition {
	definition, ok := c.compiled.Get(record)
	if !ok {
		definition = engine.CompileDefinition(record, spec)
		c.compiled.Add(record, definition)
	}
	return definition
}
