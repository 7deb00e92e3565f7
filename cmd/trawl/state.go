package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"trawl/internal/app"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob/disk"
	"trawl/internal/port/secrets"
	"trawl/internal/port/secrets/secretsmanager"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/port/table/sqlite"
	"trawl/internal/state"
	"trawl/internal/state/regions"
)

// access is what a command does to the state.
type access int

const (
	// reading creates nothing. A crawl that has no state reads as empty.
	reading access = iota
	// running writes within the budget.
	running
	// operating may write operatorAllowance units more.
	operating
)

const operatorAllowance = 1000

// opened is an open crawl.
type opened struct {
	*state.State
	// missing is set when the crawl has no local state yet.
	missing bool
	// inRegion opens the same crawl in another region; nil for local state.
	inRegion func(region string) *state.State
}

func (a *cli) open(ctx context.Context, c *crawl.Crawl, how access) (*opened, error) {
	ports := state.Ports{Region: regions.Local, Replicas: 1, Secrets: secretSource(ctx), Archive: disk.New(a.stateDir)}
	if how == operating {
		ports.Allowance = operatorAllowance
	}
	if a.aws {
		return a.openAWS(ctx, c, ports)
	}
	open := sqlite.Open
	if how == reading {
		open = sqlite.OpenReadOnly
	}
	store, err := open(a.statePath(c, ".db"))
	if how == reading && errors.Is(err, fs.ErrNotExist) {
		return &opened{State: inMemory(ctx, c), missing: true}, nil
	}
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, func() { _ = store.Close() })
	ports.Tables = store
	return &opened{State: a.pipeline(ctx, c, ports)}, nil
}

// pipeline gives back the unused part of its budget when the command ends.
func (a *cli) pipeline(ctx context.Context, c *crawl.Crawl, ports state.Ports) *state.State {
	p := state.New(c, ports)
	if ports.Allowance > 0 {
		a.closers = append(a.closers, func() { _ = p.Meter.Close(context.WithoutCancel(ctx)) })
	}
	return p
}

// openExisting is open for a command that makes no sense before the first run.
func (a *cli) openExisting(ctx context.Context, c *crawl.Crawl, how access) (*opened, error) {
	if _, err := os.Stat(a.statePath(c, ".db")); !a.aws && errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(a.noState(c))
	}
	return a.open(ctx, c, how)
}

func (a *cli) noState(c *crawl.Crawl) string {
	return fmt.Sprintf("crawl %s has no state in %s; start it with `trawl run %s`, or pass --state or --aws", c.Name, a.stateDir, c.Path)
}

func inMemory(ctx context.Context, c *crawl.Crawl) *state.State {
	return state.New(c, state.Ports{Tables: memory.New(), Region: regions.Local, Replicas: 1, Secrets: secretSource(ctx)})
}

func secretSource(ctx context.Context) secrets.Source {
	return app.Secrets(sync.OnceValues(func() (secrets.Source, error) {
		config, err := awsconf.Load(ctx)
		if err != nil {
			return nil, err
		}
		return secretsmanager.New(config), nil
	}))
}

func (a *cli) statePath(c *crawl.Crawl, extension string) string {
	return filepath.Join(a.stateDir, c.Name+extension)
}

// announce makes this process known as a worker. On local state it is the only one.
func (a *cli) announce(ctx context.Context, c *crawl.Crawl) (*worker.Presence, error) {
	if a.aws {
		return worker.Announce(workersDir()), nil
	}
	presence, err := worker.Exclude(ctx, a.statePath(c, ""))
	if errors.Is(err, worker.ErrRunning) {
		return nil, fmt.Errorf("crawl %s is already running on the state in %s; wait for that run to end, or stop it", c.Name, a.stateDir)
	} else if err != nil {
		return nil, fmt.Errorf("lock the state in %s: %w", a.stateDir, err)
	}
	return presence, nil
}

// noWorker reports whether it is certain that nothing works on the crawl.
func (a *cli) noWorker(c *crawl.Crawl) bool {
	if a.aws {
		return false
	}
	return !worker.Excluded(a.statePath(c, ""))
}

// expire drops what has outlived its time, as DynamoDB does by itself.
func expire(ctx context.Context, tables table.Store) error {
	if local, ok := tables.(*sqlite.Store); ok {
		return local.Expire(ctx, time.Now())
	}
	return nil
}
