package report

import (
	"context"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/bill"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
	"trawl/internal/web/weburl"
)

// Load is the work that revisit asks for each day.
type Load struct {
	// Basis names the pages that were counted, for use in a sentence.
	Basis string
	// PerDay counts the revisits, and WritesPerDay their write units over all replicas.
	PerDay, WritesPerDay float64
	// Rewrites is the part of PerDay that writes a page and its records even if they are unchanged.
	Rewrites float64
	// Adaptive is the part of PerDay that follows the pages' changes, and may be anything from Least to Most.
	Adaptive, Least, Most float64
	// Host is the host that gets the most revisits, and HostPerDay how many.
	Host       string
	HostPerDay float64
}

// RevisitLoad adds up the revisits of the pages in the state. A shard that has
// none yet counts its seeds, or max_pages if the file sets it and follows links.
func RevisitLoad(ctx context.Context, p *state.State) (Load, error) {
	c, load := p.Crawl, Load{Basis: "the known pages"}
	if len(c.Revisit) == 0 {
		return load, nil
	}
	hosts, now := map[string]float64{}, stamp.Now()
	add := func(url string, pages int, past frontier.Changes) {
		u, err := weburl.Parse(url)
		if err != nil {
			return
		}
		rule := c.RevisitRule(u.Target())
		if rule.Every == 0 {
			return
		}
		each := past.VisitsPerDay(rule, now)
		visits, period := float64(pages)*each, time.Duration(float64(24*time.Hour)/each)
		hosts[u.Host()] += visits
		load.Rewrites += visits * bill.RewriteShare(c, period)
		load.WritesPerDay += visits * bill.RevisitUnits(c, period)
		if rule.Adaptive() {
			days := float64(pages) * float64(24*time.Hour)
			load.Adaptive, load.Least, load.Most = load.Adaptive+visits, load.Least+days/float64(rule.Every), load.Most+days/float64(rule.Min)
		}
	}
	for _, shard := range p.Shards {
		known := 0
		err := shard.EachPage(ctx, func(rows []*table.Row[frontier.Page]) error {
			for _, row := range rows {
				if page := &row.Value; page.Kind == frontier.KindPage && page.State != frontier.Skipped {
					add(page.URL, 1, page.Changes)
					known++
				}
			}
			return nil
		})
		if err != nil {
			return load, err
		}
		if seeds := shard.Spec.Seeds; known == 0 && seeds.Len() > 0 {
			each := 1
			load.Basis = "the seeds alone"
			if grows(c) {
				load.Basis, each = "max_pages pages", max(1, c.Scope.MaxPages/seeds.Len())
			}
			if err := seeds.Each(func(seed crawl.Seed) { add(seed.URL, each, frontier.Changes{}) }); err != nil {
				return load, err
			}
		}
	}
	for host, perDay := range hosts {
		load.PerDay += perDay
		if perDay > load.HostPerDay {
			load.Host, load.HostPerDay = host, perDay
		}
	}
	load.WritesPerDay *= float64(max(p.Replicas, len(regions.Of(c, homeOf(p)))))
	return load, nil
}

// grows reports whether the file expects the crawl to reach a size that it names.
func grows(c *crawl.Crawl) bool {
	return c.Scope.MaxPages != crawl.DefaultMaxPages && c.Scope.MaxDepth != 0 && (c.Follow == nil || len(c.Follow) > 0)
}

// homeOf guesses, where there is no deployment to ask, that home is the first region that a shard names.
func homeOf(p *state.State) string {
	home := p.Home
	for i := 0; i < len(p.Crawl.Shards) && home == ""; i++ {
		home = p.Crawl.Shards[i].Region
	}
	return home
}
