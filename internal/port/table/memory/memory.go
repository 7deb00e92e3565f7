// Package memory is a table.Store that lasts as long as the process: for `trawl demo`, for a crawl that has no state yet, and for
// simulations.
package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"trawl/internal/port/table"
)

// A page of a scan ends at either size.
const scanItems, scanBytes = 100, 1 << 20

// Store is safe for concurrent use.
type Store struct {
	mu sync.Mutex
	// partitions holds each partition's items in sort key order.
	partitions map[table.Name]map[string][]table.Item
	stripes    map[string]map[table.Key]string
}

// New returns empty tables.
func New() *Store {
	s := &Store{partitions: map[table.Name]map[string][]table.Item{}, stripes: map[string]map[table.Key]string{}}
	for _, name := range table.Names() {
		s.partitions[name] = map[string][]table.Item{}
	}
	return s
}

func search(items []table.Item, sk string) (int, bool) {
	return slices.BinarySearchFunc(items, sk, func(it table.Item, sk string) int { return strings.Compare(it.SK, sk) })
}

func (s *Store) get(name table.Name, key table.Key) table.Item {
	items := s.partitions[name][key.PK]
	if i, ok := search(items, key.SK); ok {
		return items[i]
	}
	return table.Item{Key: key}
}

// Get implements table.Store.
func (s *Store) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	if err := cmp.Or(ctx.Err(), table.CheckKeys(keys...)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	items := make([]table.Item, len(keys))
	for i, key := range keys {
		items[i] = s.get(name, key)
	}
	return items, nil
}

// Range implements table.Store.
func (s *Store) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	if err := cmp.Or(ctx.Err(), table.CheckRange(r)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []table.Item
	items := s.partitions[name][r.PK]
	start, _ := search(items, max(r.Prefix, r.After))
	for _, it := range items[start:] {
		if !strings.HasPrefix(it.SK, r.Prefix) || r.Limit > 0 && len(found) == r.Limit {
			break
		}
		if it.SK != r.After {
			found = append(found, it)
		}
	}
	return found, nil
}

// Scan implements table.Store.
func (s *Store) Scan(_ context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []table.Item
	size := 0
	for _, pk := range slices.Sorted(maps.Keys(s.partitions[name])) {
		if pk < after.PK || !strings.HasPrefix(pk, prefix) {
			continue
		}
		for _, it := range s.partitions[name][pk] {
			if pk == after.PK && it.SK <= after.SK {
				continue
			}
			found, size = append(found, it), size+len(it.Body)
			if len(found) == scanItems || size > scanBytes {
				return found, it.Key, nil
			}
		}
	}
	return found, table.Key{}, nil
}

// Write implements table.Store.
func (s *Store) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	outcomes := make([]error, len(writes))
	for i, w := range writes {
		token := s.get(name, w.Key).Token
		outcomes[i] = cmp.Or(ctx.Err(), table.CheckWrite(w))
		switch {
		case outcomes[i] != nil:
		case w.Delete && (token == w.If || token == ""):
			s.set(name, table.Item{Key: w.Key})
		case !w.Delete && (token == w.If || token == w.Token):
			s.set(name, w.Item)
		default:
			outcomes[i] = table.ErrConflict
		}
	}
	return outcomes
}

// Set stores an item unconditionally, as replication does. An item without a token is deleted.
func (s *Store) Set(name table.Name, it table.Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(name, it)
}

func (s *Store) set(name table.Name, it table.Item) {
	items := s.partitions[name][it.PK]
	i, found := search(items, it.SK)
	if found {
		delete(s.stripes[items[i].Stripe], it.Key)
	}
	switch {
	case found && it.Token == "":
		items = slices.Delete(items, i, i+1)
	case found:
		items[i] = it
	case it.Token != "":
		items = slices.Insert(items, i, it)
	}
	s.partitions[name][it.PK] = items
	if it.Stripe != "" {
		if s.stripes[it.Stripe] == nil {
			s.stripes[it.Stripe] = map[table.Key]string{}
		}
		s.stripes[it.Stripe][it.Key] = it.Slot
	}
}

// Due implements table.Store.
func (s *Store) Due(_ context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []table.Entry
	for key, slot := range s.stripes[stripe] {
		if slot <= upTo {
			entries = append(entries, table.Entry{Key: key, Slot: slot})
		}
	}
	slices.SortFunc(entries, func(a, b table.Entry) int {
		return cmp.Or(strings.Compare(a.Slot, b.Slot), strings.Compare(a.SK, b.SK))
	})
	if limit > 0 && len(entries) > limit {
		entries = entries[:limit]
	}
	return entries, nil
}
