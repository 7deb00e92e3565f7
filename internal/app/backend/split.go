package backend

import (
	"context"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// split keeps the frontier and sessions tables in one store, and the rest in another.
type split struct{ queue, durable remote.Tables }

func (s split) of(name table.Name) remote.Tables {
	if name == table.Frontier || name == table.Sessions {
		return s.queue
	}
	return s.durable
}

func (s split) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	return s.of(name).Get(ctx, name, keys)
}

func (s split) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	return s.of(name).Range(ctx, name, r)
}

func (s split) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	return s.of(name).Scan(ctx, name, prefix, after)
}

func (s split) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	return s.of(name).Write(ctx, name, writes)
}

func (s split) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	return s.queue.Due(ctx, stripe, upTo, limit)
}

func (s split) Expire(ctx context.Context, now time.Time) error {
	if err := s.durable.Expire(ctx, now); err != nil {
		return err
	}
	return s.queue.Expire(ctx, now)
}

// absent stands for a queue that the command was not told how to reach. Commands that need only records still work.
type absent struct{ err error }

func (a absent) Get(context.Context, table.Name, []table.Key) ([]table.Item, error) {
	return nil, a.err
}

func (a absent) Range(context.Context, table.Name, table.Range) ([]table.Item, error) {
	return nil, a.err
}

func (a absent) Scan(context.Context, table.Name, string, table.Key) ([]table.Item, table.Key, error) {
	return nil, table.Key{}, a.err
}

func (a absent) Write(_ context.Context, _ table.Name, writes []table.Write) []error {
	return table.Refuse(writes, a.err)
}

func (a absent) Due(context.Context, string, string, int) ([]table.Entry, error) { return nil, a.err }

func (a absent) Expire(context.Context, time.Time) error { return a.err }
