package gateway

import (
	"context"
	"sync"
	"time"
)

const (
	valueTTL = 10 * time.Second
	errorTTL = time.Second
)

// ttlCache caches the results of API reads for valueTTL or errorTTL, so that API server load is independent of the
// request rate.
type ttlCache[K comparable, V any] struct {
	readValue func(context.Context, K) (V, error)
	mu        sync.Mutex
	results   map[K]func() (V, error)
}

func newTTLCache[K comparable, V any](read func(context.Context, K) (V, error)) *ttlCache[K, V] {
	return &ttlCache[K, V]{readValue: read, results: map[K]func() (V, error){}}
}

func (c *ttlCache[K, V]) getValue(key K) (V, error) {
	c.mu.Lock()
	result, ok := c.results[key]
	if !ok {
		result = sync.OnceValues(func() (V, error) { return c.loadValue(key) })
		c.results[key] = result
	}
	c.mu.Unlock()
	return result()
}

// loadValue uses a background context, because all concurrent requests for key share its result.
func (c *ttlCache[K, V]) loadValue(key K) (V, error) {
	ctx, cancel := context.WithTimeout(context.Background(), apiTimeout)
	defer cancel()
	value, err := c.readValue(ctx, key)
	ttl := valueTTL
	if err != nil {
		ttl = errorTTL
	}
	time.AfterFunc(ttl, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.results, key)
	})
	return value, err
}
