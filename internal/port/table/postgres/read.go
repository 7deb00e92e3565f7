package postgres

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

const (
	scanItems = 1000
	scanBytes = 1 << 20
)

// items runs a query for the {item} columns, and also adds up their sizes.
func items(ctx context.Context, conn *pgx.Conn, query string, args ...any) (found []table.Item, total int, err error) {
	var (
		it          table.Item
		format      int16
		json, exact pgtype.DriverBytes
		size        int
	)
	rows, _ := conn.Query(ctx, query, args...) // ForEachRow reports its error.
	columns := []any{&it.PK, &it.SK, &it.Token, &format, &json, &exact, &size, &it.Stripe, &it.Slot, &it.Expires}
	_, err = pgx.ForEachRow(rows, columns, func() error {
		it.PK, it.SK = remote.Unescape(it.PK), remote.Unescape(it.SK)
		it.Stripe, it.Slot = remote.Unescape(it.Stripe), remote.Unescape(it.Slot)
		it.Body = storedBody{format: format, json: json, exact: exact}.decode()
		found, total = append(found, it), total+size
		return nil
	})
	return found, total, err
}

// Get implements table.Store.
func (s *Store) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	if err := table.CheckKeys(keys...); err != nil || len(keys) == 0 {
		return nil, err
	}
	pks, sks := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		pks[i], sks[i] = remote.Escape(key.PK), remote.Escape(key.SK)
	}
	var found []table.Item
	err := s.use(ctx, name, func(ctx context.Context, conn *pgx.Conn, q *queries) (err error) {
		found, _, err = items(ctx, conn, q.get, pks, sks)
		return err
	})
	if err != nil {
		return nil, err
	}
	stored := make(map[table.Key]*table.Item, len(found))
	for i := range found {
		stored[found[i].Key] = &found[i]
	}
	all := make([]table.Item, len(keys))
	for i, key := range keys {
		all[i].Key = key
		if it := stored[key]; it != nil {
			all[i] = *it
		}
	}
	return all, nil
}

// Range implements table.Store.
func (s *Store) Range(ctx context.Context, name table.Name, r table.Range) (found []table.Item, err error) {
	if err := table.CheckRange(r); err != nil {
		return nil, err
	}
	prefix := remote.Escape(r.Prefix)
	err = s.use(ctx, name, func(ctx context.Context, conn *pgx.Conn, q *queries) error {
		found, _, err = items(ctx, conn, q.between, remote.Escape(r.PK), prefix, remote.Escape(r.After), beyond(prefix), r.Limit)
		return err
	})
	return found, err
}

// Scan implements table.Store. It reads only the keys under the prefix, in order.
func (s *Store) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) (found []table.Item, next table.Key, err error) {
	if after.PK < prefix {
		after = table.Key{PK: prefix}
	}
	size := 0
	err = s.use(ctx, name, func(ctx context.Context, conn *pgx.Conn, q *queries) error {
		found, size, err = items(ctx, conn, q.scan, remote.Escape(after.PK), remote.Escape(after.SK), beyond(remote.Escape(prefix)), scanItems, scanBytes)
		return err
	})
	if len(found) == scanItems || size >= scanBytes {
		next = found[len(found)-1].Key
	}
	return found, next, err
}

// beyond returns the first text that sorts after all the keys which start with prefix. It must be UTF-8, so 0xff will not do.
func beyond(prefix string) string {
	prefix = strings.TrimRight(prefix, string(utf8.MaxRune))
	if prefix == "" {
		return strings.Repeat(string(utf8.MaxRune), table.MaxPKSize/utf8.UTFMax+1)
	}
	last, length := utf8.DecodeLastRuneInString(prefix)
	next := last + 1
	for !utf8.ValidRune(next) {
		next++
	}
	return prefix[:len(prefix)-length] + string(next)
}

// Due implements table.Store. It never lags.
func (s *Store) Due(ctx context.Context, stripe, upTo string, limit int) (entries []table.Entry, err error) {
	err = s.use(ctx, table.Frontier, func(ctx context.Context, conn *pgx.Conn, q *queries) error {
		var pk, sk, slot string
		rows, _ := conn.Query(ctx, q.due, remote.Escape(stripe), remote.Escape(upTo), limit) // ForEachRow reports its error.
		_, err := pgx.ForEachRow(rows, []any{&pk, &sk, &slot}, func() error {
			entries = append(entries, table.Entry{Key: table.Key{PK: remote.Unescape(pk), SK: remote.Unescape(sk)}, Slot: remote.Unescape(slot)})
			return nil
		})
		return err
	})
	return entries, err
}
