package redis

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

const (
	// A script holds up every other client, so one call reads no more than this.
	pageItems = 1000
	pageBytes = 1 << 20
	// beyond sorts after all UTF-8, so prefix+beyond ends the keys that start with prefix.
	beyond = "\xff"
)

// Get implements table.Store.
func (s *Store) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	if err := table.CheckKeys(keys...); err != nil {
		return nil, err
	}
	items := make([]table.Item, 0, len(keys))
	for keys := range slices.Chunk(keys, pageItems) {
		members := make([]any, len(keys))
		for i, key := range keys {
			members[i] = join(key.PK, key.SK)
		}
		values, err := s.call(ctx, s.scripts.get, name, members...)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			it, err := s.decodeItem(keys[i], value)
			if err != nil {
				return nil, err
			}
			items = append(items, it)
		}
	}
	return items, nil
}

// page reads up to most of the items that start with prefix and sort after a key. If there may be more, last is the key to go on after.
func (s *Store) page(ctx context.Context, name table.Name, prefix, after string, most int) (items []table.Item, last string, err error) {
	from := "[" + prefix
	if after >= prefix {
		from = "(" + after
	}
	results, err := s.call(ctx, s.scripts.between, name, from, "("+prefix+beyond, most, pageBytes)
	if err != nil {
		return nil, "", err
	}
	for ; len(results) > 1; results = results[2:] {
		it, err := s.decodeItem(splitKey(results[0]), results[1])
		if err != nil {
			return nil, "", err
		}
		items = append(items, it)
	}
	return items, results[0], nil
}

// Range implements table.Store.
func (s *Store) Range(ctx context.Context, name table.Name, r table.Range) (all []table.Item, err error) {
	if err := table.CheckRange(r); err != nil {
		return nil, err
	}
	for after := join(r.PK, r.After); after != "" && (r.Limit == 0 || len(all) < r.Limit); {
		most := pageItems
		if r.Limit > 0 {
			most = min(most, r.Limit-len(all))
		}
		var items []table.Item
		items, after, err = s.page(ctx, name, join(r.PK, r.Prefix), after, most)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// Scan implements table.Store. It reads only the keys under the prefix, in order.
func (s *Store) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	items, last, err := s.page(ctx, name, join(prefix), join(after.PK, after.SK), pageItems)
	return items, splitKey(last), err
}

// Due implements table.Store. It never lags.
func (s *Store) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	const unlimited = -1
	members, err := s.call(ctx, s.scripts.due, table.Frontier, "["+join(stripe, ""), "("+join(stripe, upTo)+"\x01", cmp.Or(limit, unlimited))
	entries := make([]table.Entry, len(members))
	for i, member := range members {
		_, rest, _ := strings.Cut(member, "\x00")
		slot, key, _ := strings.Cut(rest, "\x00")
		entries[i] = table.Entry{Key: splitKey(key), Slot: remote.Unescape(slot)}
	}
	return entries, err
}

// Write implements table.Store. It is one round trip, and the writes whose conditions hold are applied together.
func (s *Store) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	outcomes, sent := remote.Screen(writes)
	if len(sent) == 0 {
		return outcomes
	}
	args := make([]any, 0, 3*len(sent))
	for _, i := range sent {
		var value []byte
		if !writes[i].Delete {
			value = encodeItem(writes[i].Item)
		}
		args = append(args, join(writes[i].PK, writes[i].SK), writes[i].If, value)
	}
	refused, err := s.call(ctx, s.scripts.write, name, args...)
	for _, i := range sent {
		outcomes[i] = err
		// The refused keys come in the order in which they were sent.
		if len(refused) > 0 && splitKey(refused[0]) == writes[i].Key {
			outcomes[i], refused = table.ErrConflict, refused[1:]
		}
	}
	return outcomes
}

// Expire implements remote.Tables. It works in small steps, so it may run beside a crawl.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	for _, name := range table.Names() {
		for {
			deleted, err := s.call(ctx, s.scripts.expire, name, now.Unix())
			if err != nil {
				return err
			}
			if len(deleted) == 0 {
				break
			}
		}
	}
	return nil
}
