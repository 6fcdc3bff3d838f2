package records

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/types"

	"sluice.dev/sluice/internal/workflow/expr"
)

// maxCacheBytes limits the total size of the cached documents. It fits the largest value that a run may have.
const maxCacheBytes = 32 << 20

// cacheEntry is a document that is parsed at most once, because a loop reads its items on every reconcile.
type cacheEntry struct {
	data  []byte
	value func() (expr.Value, error)
}

// documentCache is an LRU cache of documents. Documents are immutable, so entries are never stale.
type documentCache struct {
	mu         sync.Mutex
	entries    *simplelru.LRU[types.NamespacedName, *cacheEntry]
	totalBytes int
}

func newDocumentCache() *documentCache {
	c := &documentCache{}
	// NewLRU fails only for a size below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ types.NamespacedName, e *cacheEntry) { c.totalBytes -= len(e.data) })
	return c
}

func (c *documentCache) getEntry(key types.NamespacedName) (*cacheEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

func (c *documentCache) removeEntry(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

func (c *documentCache) putEntry(key types.NamespacedName, data []byte) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.entries.Get(key); ok {
		return known
	}
	added := &cacheEntry{data: data, value: sync.OnceValues(func() (expr.Value, error) { return expr.ParseJSON(data) })}
	c.entries.Add(key, added)
	for c.totalBytes += len(data); c.totalBytes > maxCacheBytes && c.entries.Len() > 1; {
		c.entries.RemoveOldest()
	}
	return added
}
