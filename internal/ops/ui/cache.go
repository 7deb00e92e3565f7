package ui

import (
	"context"
	"sync"
	"time"
)

const (
	readTimeout = time.Minute
	// A read is followed by a rest of restFactor times its length, so that reading takes at most a fifth of the time.
	restFactor = 4
	maxCaches  = 32
)

// cache shares one read among all tabs. Its zero value is empty.
type cache[T any] struct {
	mu    sync.Mutex
	value T
	err   error
	read  time.Time
	took  time.Duration
}

// get returns the cached value, and calls read first if the value is older than maxAge says. An age of zero asks for no rest either.
// A failed read is cached for just as long, and its error is returned with the last good value.
func (c *cache[T]) get(ctx context.Context, maxAge func(T) time.Duration, read func(ctx context.Context, last T) (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	age := maxAge(c.value)
	if age > 0 && !c.read.IsZero() && time.Since(c.read) < max(age, min(restFactor*c.took, readTimeout)) {
		return c.value, c.err
	}
	// Other tabs wait for this read, so it outlives the request that began it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	began := time.Now()
	value, err := read(ctx, c.value)
	c.err, c.read, c.took = err, time.Now(), time.Since(began)
	if err == nil {
		c.value = value
	}
	return c.value, c.err
}

// fixed is a maxAge that does not depend on the value.
func fixed[T any](age time.Duration) func(T) time.Duration {
	return func(T) time.Duration { return age }
}

// caches holds a cache for each of a bounded number of keys.
type caches[T any] struct {
	mu    sync.Mutex
	byKey map[string]*cache[T]
}

func (c *caches[T]) of(key string) *cache[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] == nil {
		if c.byKey == nil || len(c.byKey) == maxCaches {
			c.byKey = map[string]*cache[T]{}
		}
		c.byKey[key] = &cache[T]{}
	}
	return c.byKey[key]
}
