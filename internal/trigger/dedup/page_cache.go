package dedup

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "sluice.dev/sluice/api/v1alpha1"
	"sluice.dev/sluice/internal/kube"
)

// pageCache caches the decoded pages of every workflow.
type pageCache struct {
	mu    sync.RWMutex
	pages map[workflowKey][]*page
}

// watchRecords keeps the cache in sync with the Records, and calls onPageAdded with the workflow of each new page. It
// returns after the initial sync.
func (c *pageCache) watchRecords(ctx context.Context, mgr manager.Manager, onPageAdded func(workflowKey)) error {
	withDecodedPage := func(handlePage func(workflowKey, *page)) func(*api.Record) {
		return func(record *api.Record) {
			p, err := decodePage(record)
			if err != nil {
				log.FromContext(ctx).Error(err, "Ignoring a Record of delivery IDs", "namespace", record.Namespace)
				return
			}
			handlePage(workflowKey{Namespace: record.Namespace, Name: p.Workflow}, p)
		}
	}
	options := cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{api.LabelDeliveries: formatVersion})}
	err := kube.WatchSelected(ctx, mgr, options, &api.Record{}, kube.Handler[*api.Record]{
		Added: withDecodedPage(func(key workflowKey, p *page) {
			c.putPage(key, p)
			onPageAdded(key)
		}),
		Deleted: withDecodedPage(c.removePage),
	})
	if err != nil {
		return fmt.Errorf("watching delivery IDs: %w", err)
	}
	return nil
}

// getPages returns the pages of the workflow key. The caller must not modify the slice.
func (c *pageCache) getPages(key workflowKey) []*page {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.pages[key]
}

func (c *pageCache) putPage(key workflowKey, p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pages == nil {
		c.pages = map[workflowKey][]*page{}
	}
	c.pages[key] = append(excludePage(c.pages[key], p), p)
}

func (c *pageCache) removePage(key workflowKey, p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if remaining := excludePage(c.pages[key], p); len(remaining) > 0 {
		c.pages[key] = remaining
	} else {
		delete(c.pages, key)
	}
}

func excludePage(pages []*page, p *page) []*page {
	return slices.DeleteFunc(slices.Clone(pages), func(other *page) bool { return other.recordName == p.recordName })
}

// getCreationTime returns the Unix creation time of the latest Execution for id, or 0 if no page contains id.
func (c *pageCache) getCreationTime(key workflowKey, id ID) int64 {
	var latest int64
	for _, p := range c.getPages(key) {
		latest = max(latest, p.IDs[id])
	}
	return latest
}
