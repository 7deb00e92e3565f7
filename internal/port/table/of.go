package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"trawl/internal/port/stamp"
)

const (
	// pageSize bounds the items that one step of a long read holds.
	pageSize = 1000
	// writeSize bounds the writes of one call, which are encoded and charged to the budget together.
	writeSize = 256
	// maxRaces is how often an update may lose to another writer before it fails.
	maxRaces = 24
)

// Row is a decoded item.
type Row[T any] struct {
	Key
	// Token is empty when the item does not exist.
	Token string
	Value T
}

// Exists reports whether the row is stored.
func (r *Row[T]) Exists() bool { return r.Token != "" }

// Of reads and writes the items of one type.
type Of[T any] struct {
	Store Store
	Table Name
}

// Get returns a row for each key, stored or not.
func (o Of[T]) Get(ctx context.Context, keys []Key) ([]*Row[T], error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return decodeAll[T](o.Store.Get(ctx, o.Table, keys))
}

// One returns the key's row, stored or not.
func (o Of[T]) One(ctx context.Context, key Key) (*Row[T], error) {
	rows, err := o.Get(ctx, []Key{key})
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

// Range returns the rows of a range.
func (o Of[T]) Range(ctx context.Context, r Range) ([]*Row[T], error) {
	return decodeAll[T](o.Store.Range(ctx, o.Table, r))
}

// Each visits a range of any length, some rows at a time.
func (o Of[T]) Each(ctx context.Context, r Range, visit func([]*Row[T]) error) error {
	r.Limit = pageSize
	for {
		rows, err := o.Range(ctx, r)
		if err != nil || len(rows) == 0 {
			return err
		}
		r.After = rows[len(rows)-1].SK
		if err := visit(rows); err != nil || len(rows) < pageSize {
			return err
		}
	}
}

// Scan visits the rows of every partition that starts with prefix.
func (o Of[T]) Scan(ctx context.Context, prefix string, visit func([]*Row[T]) error) error {
	return ScanAll(ctx, o.Store, o.Table, prefix, func(items []Item) error {
		rows, err := decodeAll[T](items, nil)
		if err != nil {
			return err
		}
		return visit(rows)
	})
}

// ScanAll visits the items of every partition that starts with prefix.
func ScanAll(ctx context.Context, store Store, name Name, prefix string, visit func([]Item) error) error {
	for after := (Key{}); ; {
		items, next, err := store.Scan(ctx, name, prefix, after)
		if err != nil {
			return err
		}
		if err := visit(items); err != nil || next == (Key{}) {
			return err
		}
		after = next
	}
}

func decodeAll[T any](items []Item, err error) ([]*Row[T], error) {
	if err != nil {
		return nil, err
	}
	rows := make([]*Row[T], len(items))
	for i, it := range items {
		rows[i], err = Decode[T](it)
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Put writes each row if its token is still the stored one, and returns those that someone else changed first.
func (o Of[T]) Put(ctx context.Context, rows ...*Row[T]) (lost []*Row[T], err error) {
	return o.write(ctx, rows, (*Row[T]).put)
}

// Delete removes each row if its token is still the stored one, and returns those that someone else changed first.
func (o Of[T]) Delete(ctx context.Context, rows ...*Row[T]) (lost []*Row[T], err error) {
	return o.write(ctx, rows, func(r *Row[T]) (Write, error) {
		return Write{Item: Item{Key: r.Key}, Delete: true, If: r.Token}, nil
	})
}

func (o Of[T]) write(ctx context.Context, all []*Row[T], encode func(*Row[T]) (Write, error)) (lost []*Row[T], err error) {
	for rows := range slices.Chunk(all, writeSize) {
		writes := make([]Write, len(rows))
		for i, row := range rows {
			writes[i], err = encode(row)
			if err != nil {
				return nil, err
			}
		}
		for i, outcome := range o.Store.Write(ctx, o.Table, writes) {
			switch {
			case outcome == nil:
				rows[i].Token = writes[i].Token
			case errors.Is(outcome, ErrConflict):
				lost = append(lost, rows[i])
			default:
				return nil, outcome
			}
		}
	}
	return lost, nil
}

// Update reads a row and writes it back if change says so. If another writer got in between, it starts over, so change must be safe
// to repeat.
func (o Of[T]) Update(ctx context.Context, key Key, change func(*Row[T]) (write bool, err error)) (*Row[T], error) {
	row, err := o.One(ctx, key)
	if err != nil {
		return nil, err
	}
	return row, o.UpdateAll(ctx, []*Row[T]{row}, func(rows []*Row[T]) ([]*Row[T], error) {
		if write, err := change(row); !write || err != nil {
			return nil, err
		}
		return rows, nil
	})
}

// UpdateAll is Update for rows that were already read. Change returns the rows
// to write; those that lose a race are read again in place and handed back to it.
func (o Of[T]) UpdateAll(ctx context.Context, rows []*Row[T], change func([]*Row[T]) ([]*Row[T], error)) error {
	for race := range maxRaces {
		changed, err := change(rows)
		if err != nil {
			return err
		}
		rows, err = o.Put(ctx, changed...)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := stamp.BackOff(ctx, time.Millisecond, race); err != nil {
			return err
		}
		fresh, err := o.Get(ctx, Keys(rows))
		if err != nil {
			return err
		}
		for i, row := range rows {
			*row = *fresh[i]
		}
	}
	return fmt.Errorf("update %s %s: %w, %d times running", rows[0].PK, rows[0].SK, ErrConflict, maxRaces)
}

// Keys returns the rows' keys.
func Keys[T any](rows []*Row[T]) []Key {
	keys := make([]Key, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return keys
}
