package sqlite

import (
	"context"
	"time"

	"trawl/internal/port/table"
)

// Write implements table.Store. The writes whose conditions hold commit together.
func (s *Store) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	errs := make([]error, len(writes))
	if len(writes) == 0 {
		return errs
	}
	for i, w := range writes {
		errs[i] = table.CheckWrite(w)
	}
	err := s.use(ctx, name, func(c *conn, q *queries) error {
		return c.transact("BEGIN IMMEDIATE", func() error {
			for i, w := range writes {
				if errs[i] != nil {
					continue
				}
				held, err := c.write(q, w)
				if err != nil {
					return err
				} else if !held {
					errs[i] = table.ErrConflict
				}
			}
			return nil
		})
	})
	for i := range errs {
		if errs[i] == nil {
			errs[i] = err
		}
	}
	return errs
}

// write reports whether the write's condition held.
func (c *conn) write(q *queries, w table.Write) (bool, error) {
	var (
		changed int64
		err     error
	)
	body := w.Body
	if len(body) == 0 {
		body = []byte("{}")
	}
	switch {
	case w.Delete:
		changed, err = c.exec(q.remove, w.PK, w.SK, w.If)
	case w.If == "":
		changed, err = c.exec(q.insert, w.Token, body, orNull(w.Stripe), orNull(w.Slot), orNull(w.Expires), w.PK, w.SK)
	default:
		changed, err = c.exec(q.update, w.Token, body, orNull(w.Stripe), orNull(w.Slot), orNull(w.Expires), w.PK, w.SK, w.If)
	}
	if changed > 0 || err != nil {
		return err == nil, err
	}
	// This may be a retry of a write that was applied.
	found, err := c.get(q, w.Key)
	if w.Delete {
		return found.Token == "", err
	}
	return found.Token == w.Token, err
}

// orNull keeps an unset value out of the partial indexes.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// Expire deletes the items that have expired, as DynamoDB does by itself. It
// works from an index and in small steps, so it may run beside a crawl.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	for _, name := range table.Names() {
		for deleted := int64(1); deleted > 0; {
			err := s.use(ctx, name, func(c *conn, q *queries) (err error) {
				deleted, err = c.exec(q.expire, now.Unix())
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
