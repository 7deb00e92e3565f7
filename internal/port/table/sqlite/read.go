package sqlite

import (
	"context"

	"trawl/internal/port/table"
)

const (
	scanItems = 1000
	scanBytes = 1 << 20
	// beyond sorts after all UTF-8, so prefix+beyond ends the keys that start with prefix.
	beyond = "\xff"
)

// Get implements table.Store.
func (s *Store) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	if err := table.CheckKeys(keys...); err != nil {
		return nil, err
	}
	items := make([]table.Item, len(keys))
	err := s.use(ctx, name, func(c *conn, q *queries) error {
		read := func() (err error) {
			for i := 0; i < len(keys) && err == nil; i++ {
				items[i], err = c.get(q, keys[i])
			}
			return err
		}
		if len(keys) <= 1 {
			return read()
		}
		// One transaction takes the file lock once, not once a key.
		return c.transact("BEGIN", read)
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

func (c *conn) get(q *queries, key table.Key) (table.Item, error) {
	item := table.Item{Key: key}
	err := c.query(q.get, func(r row) bool {
		item = r.item(key)
		return false
	}, key.PK, key.SK)
	return item, err
}

// Range implements table.Store.
func (s *Store) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	if err := table.CheckRange(r); err != nil {
		return nil, err
	}
	var items []table.Item
	err := s.use(ctx, name, func(c *conn, q *queries) error {
		return c.query(q.between, func(found row) bool {
			items = append(items, found.item(table.Key{PK: r.PK, SK: found.text(5)}))
			return len(items) != r.Limit
		}, r.PK, max(r.Prefix, r.After+"\x00"), r.Prefix+beyond)
	})
	return items, err
}

// Scan implements table.Store. It reads only the keys under the prefix, in order.
func (s *Store) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) (items []table.Item, next table.Key, err error) {
	if after.PK < prefix {
		after = table.Key{PK: prefix}
	}
	size := 0
	err = s.use(ctx, name, func(c *conn, q *queries) error {
		return c.query(q.scan, func(r row) bool {
			item := r.item(table.Key{PK: r.text(6), SK: r.text(5)})
			items = append(items, item)
			size += len(item.Body)
			if len(items) < scanItems && size < scanBytes {
				return true
			}
			next = item.Key
			return false
		}, after.PK, after.SK, prefix+beyond)
	})
	return items, next, err
}

// Due implements table.Store. It never lags.
func (s *Store) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	var entries []table.Entry
	err := s.use(ctx, table.Frontier, func(c *conn, _ *queries) error {
		return c.query(selectDue, func(r row) bool {
			entries = append(entries, table.Entry{Key: table.Key{PK: r.text(0), SK: r.text(1)}, Slot: r.text(2)})
			return len(entries) != limit
		}, stripe, upTo)
	})
	return entries, err
}
