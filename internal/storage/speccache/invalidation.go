package speccache

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/internal/workflow/plan"
)

// pendingReferenceTTL is the maximum delay from storing a pinned spec to the watch event of the status that references
// it.
const pendingReferenceTTL = 20 * time.Second

// DeleteUnreferencedRecord calls remove to delete a Record that no known execution references, unless a reference to it is pending.
func (c *Cache) DeleteUnreferencedRecord(record types.NamespacedName, remove func() error) (removed bool, err error) {
	if !strings.HasPrefix(record.Name, plan.PinPrefix) {
		return true, remove()
	}
	c.deletionMutex.Lock()
	defer c.deletionMutex.Unlock()
	if _, isPending := c.pendingReferences.Peek(record); isPending {
		return false, nil
	}
	c.stored.Purge()
	return true, remove()
}

// InvalidateRecord invalidates the cached existence of a deleted Record, so that it is written again on its next use.
func (c *Cache) InvalidateRecord(record string) {
	if strings.HasPrefix(record, plan.PinPrefix) {
		c.stored.Purge()
	}
}

// GetCachedDocument returns the document of a pinned spec from the cache, even if its Record was deleted.
func (c *Cache) GetCachedDocument(record string) ([]byte, bool) {
	definition, ok := c.compiled.Peek(record)
	if !ok {
		return nil, false
	}
	document, err := plan.BuildPinnedRecord(definition.Spec)
	return document.Data, err == nil
}
