package transfer

import (
	"context"
	"slices"

	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
)

// sessionPair is a region of the target, and the region of the source whose sessions it gets.
// Cookies are encrypted under their region's key, so it can't take those of two.
type sessionPair struct {
	*route
	source, target *state.State
	// afresh names the target's shards that another region of the source worked on.
	afresh []string
}

func (r *route) sessionPairs() (pairs []*sessionPair) {
	for _, shard := range r.from.Shards {
		source, target := r.from.owner(shard.Spec.Geo, shard.Spec.Pool), r.to.owner(shard.Spec.Geo, shard.Spec.Pool)
		i := slices.IndexFunc(pairs, func(p *sessionPair) bool { return p.target == target })
		if i < 0 {
			pairs = append(pairs, &sessionPair{route: r, source: source, target: target})
		} else if pairs[i].source != source {
			pairs[i].afresh = append(pairs[i].afresh, shard.String())
		}
	}
	return pairs
}

// scan visits the accounts, and the cookies of the shards that the target region will work on.
func (p *sessionPair) scan(ctx context.Context, visit func([]table.Item) error) error {
	return p.route.scan(ctx, p.source.Unmetered, table.Sessions, func(items []table.Item) error {
		return visit(slices.DeleteFunc(items, func(it table.Item) bool {
			geo, pool := frontier.ShardOf(it.Key)
			return geo != "" && p.to.owner(geo, pool) != p.target
		}))
	})
}

// writeRegional copies what is kept by region. The outputs come last, since the source may be delivering until then.
func (w *writer) writeRegional(ctx context.Context) error {
	for _, pair := range w.sessionPairs() {
		if err := w.writeSessions(ctx, pair); err != nil {
			return err
		}
	}
	if err := budget.CopyCounters(ctx, w.from.Unmetered, w.to.Unmetered, w.from.Crawl.Name); err != nil {
		return err
	}
	first := w.to.Crawl.Shards[0]
	restarted, err := w.to.owner(first.Geo, first.Pool).Outputs.Take(ctx, w.from.Outputs)
	for _, name := range restarted {
		w.options.Say("warning: output %s was still getting its first copy of the records, which starts again, so it gets some of them twice", name)
	}
	return err
}

func (w *writer) writeSessions(ctx context.Context, pair *sessionPair) error {
	unmetered := func(s *state.State) *sessions.Store { return sessions.New(s.Unmetered, s.Crawl, s.Region, s.Secrets) }
	clash, err := unmetered(pair.target).TakeKey(ctx, unmetered(pair.source), w.to.deployed())
	if err != nil {
		return err
	}
	if clash {
		w.options.Say("note: the deployment in %s has a key for cookies already, so its shards start without cookies and log in afresh", pair.target.Region)
	}
	for _, shard := range pair.afresh {
		w.options.Say("note: shard %s had its cookies under another region's key, so it starts without them and logs in afresh", shard)
	}
	return pair.scan(ctx, func(items []table.Item) error { return w.put(ctx, pair.target.Unmetered, table.Sessions, items) })
}
