package postgres

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// Write implements table.Store. It is one round trip, and the writes whose conditions hold commit together.
func (s *Store) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	outcomes, sent := remote.Screen(writes)
	if len(sent) == 0 {
		return outcomes
	}
	// Every call locks its rows in the same order, so no two deadlock.
	slices.SortFunc(sent, func(a, b int) int {
		return cmp.Or(cmp.Compare(writes[a].PK, writes[b].PK), cmp.Compare(writes[a].SK, writes[b].SK))
	})
	var c columns
	for _, i := range sent {
		c.add(writes[i])
	}
	var refused []int32
	err := s.use(ctx, name, func(ctx context.Context, conn *pgx.Conn, q *queries) error {
		return conn.QueryRow(ctx, q.write, c.pks, c.sks, c.conditions, c.tokens, c.formats, c.bodies, c.exacts, c.stripes, c.slots, c.expiries).Scan(&refused)
	})
	if err != nil {
		for _, i := range sent {
			outcomes[i] = err
		}
		return outcomes
	}
	for _, place := range refused {
		outcomes[sent[place]] = table.ErrConflict
	}
	return outcomes
}

// columns holds a call's writes, as the arguments of the schema's write function.
type columns struct {
	pks, sks, conditions, tokens, bodies, stripes, slots []string
	formats                                              []int16
	exacts                                               [][]byte
	expiries                                             []int64
}

func (c *columns) add(w table.Write) {
	if w.Delete {
		w.Item = table.Item{Key: w.Key}
	}
	body := encodeBody(w.Body)
	c.pks, c.sks = append(c.pks, remote.Escape(w.PK)), append(c.sks, remote.Escape(w.SK))
	c.conditions, c.tokens = append(c.conditions, w.If), append(c.tokens, w.Token)
	c.formats, c.bodies, c.exacts = append(c.formats, body.format), append(c.bodies, string(body.json)), append(c.exacts, body.exact)
	c.stripes, c.slots = append(c.stripes, remote.Escape(w.Stripe)), append(c.slots, remote.Escape(w.Slot))
	c.expiries = append(c.expiries, w.Expires)
}

// Expire implements remote.Tables. It works in small steps, so it may run beside a crawl.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	for _, name := range table.Names() {
		for deleted := int64(1); deleted > 0; {
			err := s.use(ctx, name, func(ctx context.Context, conn *pgx.Conn, q *queries) error {
				tag, err := conn.Exec(ctx, q.expire, now.Unix())
				deleted = tag.RowsAffected()
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
