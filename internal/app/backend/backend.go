// Package backend opens a crawl's state for a command, wherever that state is kept.
//
// To add a backend, write an adapter for table.Store under port/table, implement Backend
// in a file of its own here, and give it a case in Choose. Commands need no change.
package backend

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"trawl/internal/app"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/port/awsconf"
	blobmemory "trawl/internal/port/blob/memory"
	"trawl/internal/port/secrets"
	"trawl/internal/port/secrets/secretsmanager"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/memory"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

// Backend is a place where crawls keep their state.
type Backend interface {
	Traits() Traits
	// Exists reports false only if the crawl is certain to have no state here.
	Exists(ctx context.Context, c *crawl.Crawl) bool
	// Open returns the crawl's state. The caller must close it.
	Open(ctx context.Context, c *crawl.Crawl, access Access) (*Opened, error)
	// Announce makes this process known as one that writes the crawl. It fails if the
	// backend takes one writer at a time and has one. The caller must close the presence.
	Announce(ctx context.Context, c *crawl.Crawl) (*worker.Presence, error)
	// NoWorker reports whether it is certain that nothing works on the crawl.
	NoWorker(c *crawl.Crawl) bool
}

// Traits are what a command may need to know about a backend.
type Traits struct {
	// Place names it for people, without a password.
	Place string
	// Flags choose this backend on the command line.
	Flags []string
	// Remote is set when the state is across a network, whose errors may pass.
	Remote bool
	// Regional is set when shards have regions, and can move between them.
	Regional bool
	// BilledReads is set when reading costs money.
	BilledReads bool
}

// Access is what a command does to the state.
type Access int

const (
	// Reading creates nothing. A crawl that has no state reads as empty.
	Reading Access = iota
	// Running writes within the budget.
	Running
	// Operating may write operatorAllowance units past the budget.
	Operating
)

// operatorAllowance lets an operator steer a crawl whose budget is spent.
const operatorAllowance = 1000

// Opened is a crawl's state, with what its backend knows besides.
type Opened struct {
	*state.State
	// Where names the place for people. If InFolder is set, it is a file's path.
	Where    string
	InFolder bool
	// Missing is set when the crawl has no state yet, and reads as empty.
	Missing bool
	// ArchiveFolder holds the crawl's archives. It is empty if they expire by themselves.
	ArchiveFolder string
	// Files is the zero value on AWS, where each region has its bucket.
	Files Files
	// LostAt is when Redis was last found to have lost writes, and with them perhaps leases. Zero is never.
	LostAt stamp.Time
	// Rebuilt is nil unless a queue in Redis was lost and has yet to be rebuilt. It notes that this is done.
	Rebuilt func(context.Context) error
	// QueueLost is set while a queue in Redis lacks some of its writes. Unlike Rebuilt, a reader knows it too.
	QueueLost bool

	// inRegion opens the same crawl in another region. It is nil without regions.
	inRegion func(region string) *state.State
	// replaced has a check for each part of the state that can be swapped under a reader.
	replaced []func() bool
	closers  []func()
}

// InMemory returns an empty state that lasts as long as the process.
func InMemory(ctx context.Context, c *crawl.Crawl) *state.State {
	ports := basePorts(ctx, Running)
	ports.Tables, ports.Archive = memory.New(), blobmemory.New()
	return state.New(c, ports)
}

// readAsEmpty gives a reader the state of a crawl that has none yet.
func (o *Opened) readAsEmpty(ctx context.Context, c *crawl.Crawl) {
	o.State, o.Missing = InMemory(ctx, c), true
}

// announceAmongOthers is Announce for a state that workers on other machines may share.
func announceAmongOthers() *worker.Presence {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return worker.Announce(filepath.Join(dir, "trawl", "workers"))
}

// basePorts is what the backends have in common.
func basePorts(ctx context.Context, access Access) state.Ports {
	ports := state.Ports{Region: regions.Local, Replicas: 1, Secrets: app.Secrets(sync.OnceValues(func() (secrets.Source, error) {
		config, err := awsconf.Load(ctx)
		if err != nil {
			return nil, err
		}
		return secretsmanager.New(config), nil
	}))}
	if access == Operating {
		ports.Allowance = operatorAllowance
	}
	return ports
}

// assemble returns a state that gives back its unused budget when o is closed.
func (o *Opened) assemble(ctx context.Context, c *crawl.Crawl, ports state.Ports) *state.State {
	s := state.New(c, ports)
	if ports.Allowance > 0 {
		o.closers = append(o.closers, func() { _ = s.Meter.Close(context.WithoutCancel(ctx)) })
	}
	return s
}

// AtOwner returns the state and the shard as the region that owns the shard sees them.
// Writing it through any other replica could undo that region's leases. It fails while a delete is unfinished.
func (o *Opened) AtOwner(ctx context.Context, shard *frontier.Shard) (*state.State, *frontier.Shard, error) {
	view, err := o.Control.View(ctx)
	if err == nil {
		err = view.CheckWhole()
	}
	if err != nil || o.inRegion == nil {
		return o.State, shard, err
	}
	s := o.inRegion(view.Owner(shard.Spec))
	return s, s.Shards[slices.Index(o.Shards, shard)], nil
}

// InRegion returns the state as a region sees it. A backend without regions has only one.
func (o *Opened) InRegion(region string) *state.State {
	if o.inRegion == nil {
		return o.State
	}
	return o.inRegion(region)
}

// Replaced reports whether the state has appeared, gone or been made anew since it was opened.
func (o *Opened) Replaced() bool {
	return o.Missing || slices.ContainsFunc(o.replaced, func(check func() bool) bool { return check() })
}

// Close releases the state. Closing twice is harmless.
func (o *Opened) Close() {
	for _, closer := range slices.Backward(o.closers) {
		closer()
	}
	o.closers = nil
}
