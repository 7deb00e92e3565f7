package deploy

import "cmp"

const (
	// NewAccountConcurrency is how many invocations a new account may run at once in a region.
	NewAccountConcurrency = 10
	// IntakeConcurrency is the least that an event source can be limited to.
	IntakeConcurrency = 2
	// overlappingClaims counts a tick that is still polling when the next begins.
	overlappingClaims = 2
	// MostFetchesPerStore is where store falls behind: one instance has the CPU for about
	// 600 writes a second, and a busy fetch causes about 100.
	MostFetchesPerStore = 6
	// fetchesPerStore leaves room for pages with many records or links.
	fetchesPerStore = 2
)

// Concurrency is how many invocations of each function may run at once in a region.
type Concurrency struct{ Fetch, Store, Deliver int }

// NewConcurrency fills in the defaults for the settings that are zero. They fit a new
// account, so deliver takes one of fetch's places where there are outputs.
func NewConcurrency(fetch, store int, withOutputs bool) Concurrency {
	var c Concurrency
	if withOutputs {
		c.Deliver = 1
	}
	c.Fetch = cmp.Or(fetch, 4-c.Deliver)
	c.Store = cmp.Or(store, max(2, (c.Fetch+fetchesPerStore-1)/fetchesPerStore))
	return c
}

// Total is what the region's quota must allow.
func (c Concurrency) Total() int {
	return overlappingClaims + IntakeConcurrency + c.Fetch + c.Store + c.Deliver
}
