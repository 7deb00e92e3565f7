package transfer

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/budget"
)

// route is the two ends of a copy.
type route struct {
	from, to end
	// now decides which items have expired, so that every reading agrees on them.
	now stamp.Time
}

// itemTables are those that are copied item by item. Control is first, since a delete of half a copy finds the feed through it.
func itemTables() []table.Name {
	return []table.Name{table.Control, table.Records, table.History, table.Frontier}
}

// scan visits a store's items of the kinds that are copied as they are, unless they have expired.
func (r *route) scan(ctx context.Context, store table.Store, name table.Name, visit func([]table.Item) error) error {
	prefix := r.from.Crawl.Name + "#"
	if name == table.History {
		// The feed's partitions go on with a "$", and DynamoDB would bill a second scan in full.
		prefix = r.from.Crawl.Name
	}
	return table.ScanAll(ctx, store, name, prefix, func(items []table.Item) error {
		return visit(slices.DeleteFunc(items, func(it table.Item) bool { return !r.travels(name, it.Key) || r.expired(it) }))
	})
}

func (r *route) expired(it table.Item) bool {
	return it.Expires > 0 && it.Expires <= r.now.Std().Unix()
}

// travels reports whether an item is the crawl's, and means the same in every store. That leaves
// out the partition of the pause, owners and heartbeats, and what writeRegional takes care of.
func (r *route) travels(name table.Name, key table.Key) bool {
	s := r.from
	rest := strings.TrimPrefix(key.PK, s.Crawl.Name)
	if !strings.HasPrefix(rest, "#") && !strings.HasPrefix(rest, "$") {
		return false
	}
	if name != table.Control {
		return true
	}
	regional := budget.IsCounter(s.Crawl.Name, key) || s.Outputs.Owns(key) || s.Sessions.IsKey(key) || s.Feed.IsJob(key)
	return !regional && key.PK != state.PlacePartition(s.Crawl.Name)
}

// isVersion tells a record or an older version from any other item, such as a hint of the feed.
func (r *route) isVersion(name table.Name, key table.Key) bool {
	return name == table.Records || name == table.History && strings.HasPrefix(key.PK, r.from.Crawl.Name+"#")
}

// fingerprint sums up a set of items by their tokens, in whatever order they are read.
type fingerprint [sha256.Size]byte

func (f *fingerprint) add(name table.Name, it table.Item) {
	sum := sha256.Sum256([]byte(strings.Join([]string{string(name), it.PK, it.SK, it.Token}, "\x00")))
	subtle.XORBytes(f[:], f[:], sum[:])
}
