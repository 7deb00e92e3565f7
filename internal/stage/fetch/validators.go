package fetch

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

const (
	// keepArchived is when a page is downloaded whole again although it is
	// unchanged, so that its copy does not expire from the archive.
	keepArchived = 25 * 24 * time.Hour
	// distrustFor is how long a host is sent no validators after they last proved false.
	distrustFor = 30 * 24 * time.Hour
)

// audit decides which of a batch's validators are sent, and tests those that are withheld.
type audit struct {
	// withheld holds the validators that could have been sent, of the pages that are read in full as a check.
	withheld map[*frontier.Task]frontier.Validators
	// probed is set once the batch has spent a request on a test, and lied once one has failed.
	probed, lied atomic.Bool
}

// vet drops the validators under which a 304 could preserve something wrong.
func (a *audit) vet(ctx context.Context, g *getter.Getter, store *records.Store, lease *frontier.Lease) error {
	a.withheld = map[*frontier.Task]frontier.Validators{}
	distrusted := stamp.Now() < lease.Health.Lied.Add(distrustFor)
	var conditional []*frontier.Task
	var refs [][]records.Ref
	for i := range lease.Tasks {
		task := &lease.Tasks[i]
		unarchived := g.Crawl.Archive && task.Request.Kind == frontier.KindPage &&
			(task.Archive == nil || stamp.Now() > task.Archive.At.Add(keepArchived))
		switch {
		case task.Rules != g.Reader.Digest() || unarchived || g.Crawl.Unconditional:
			task.Validators = frontier.Validators{}
		case task.Uses == 0 || distrusted:
			a.withheld[task], task.Validators = task.Validators, frontier.Validators{}
		case task.Basis.Before != nil:
			// Its seat would have been marked for a recheck before any of its records was changed.
		default:
			conditional, refs = append(conditional, task), append(refs, task.Records)
		}
	}
	intact, err := store.Intact(ctx, g.Shard.Spec, refs)
	if err != nil {
		return fmt.Errorf("check validators: %w", err)
	}
	for i, task := range conditional {
		if !intact[i] {
			task.Validators = frontier.Validators{}
		}
	}
	return nil
}

// test finds out whether a page that was read in full has changed behind its validators.
// It has if they are still the same. If they differ, one request a batch asks whether the host would have said so.
func (a *audit) test(ctx context.Context, g *getter.Getter, task *frontier.Task, got *getter.Result) {
	old, withheld := a.withheld[task]
	now := got.Last().Validators
	if !withheld || a.lied.Load() || now.Rules == "" || !got.RedirectsTo.IsZero() || judge.SameContent(task.Shape, got.Look.Shape()) {
		return
	}
	if now.ETag == old.ETag && (old.ETag != "" || now.Modified == old.Modified) {
		a.lied.Store(true)
	} else if a.probed.CompareAndSwap(false, true) {
		probe := *task
		probe.Validators = old
		// A probe that fails proves nothing, and the batch's next request meets the same failure.
		if again, err := g.Probe(ctx, &probe); err == nil && again.Last().Result == frontier.Unchanged {
			a.lied.Store(true)
		}
	}
}
