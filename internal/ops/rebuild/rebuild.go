// Package rebuild gives a frontier that was lost the pages which only the records still name.
//
// It runs after the seeds have been crawled again. A record does not say how its page was requested: with what
// body, at what depth, carrying what values. The links do, so they get the first chance to bring each page back.
package rebuild

import (
	"context"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/stage/intake"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// Result counts what FromRecords did.
type Result struct {
	// Admitted counts the pages that no link had led to.
	Admitted int
	// Unsafe counts the records whose pages are unknown and were left out, since a plain request could give them false values.
	Unsafe int
	// Cut counts the pages that were over max_pages.
	Cut int
}

// FromRecords admits each record's page that its shard does not know. It is safe to repeat.
func FromRecords(ctx context.Context, s *state.State) (result Result, err error) {
	err = s.Records.EachOrigin(ctx, func(origins []records.Origin) error {
		for _, shard := range s.Shards {
			if err := result.restore(ctx, s.Crawl, shard, origins); err != nil {
				return err
			}
		}
		return nil
	})
	return result, err
}

func (r *Result) restore(ctx context.Context, c *crawl.Crawl, shard *frontier.Shard, origins []records.Origin) error {
	var seeds []crawl.Seed
	// known saves looking a listing up once for each of its records.
	known := map[string]bool{}
	for _, o := range origins {
		if o.Geo != shard.Spec.Geo || o.Pool != shard.Spec.Pool || !slices.Contains(c.Types(), o.Type) {
			continue
		}
		if _, looked := known[o.URL]; !looked {
			const anyVariant = 1
			pages, err := shard.Variants(ctx, o.URL, anyVariant)
			if err != nil {
				return err
			}
			known[o.URL] = len(pages) > 0
		}
		switch {
		case known[o.URL]:
		case plainRequest(c, o):
			seeds = append(seeds, crawl.Seed{URL: o.URL})
		default:
			r.Unsafe++
		}
	}
	// What the scope no longer allows is meant to stay out.
	requests, _ := intake.Sort([]*frontier.Shard{shard}, seeds)
	if len(requests[0]) == 0 {
		return nil
	}
	for i := range requests[0] {
		// Its depth is unknown, and a guess that is too low would lead beyond max_depth.
		requests[0][i].Depth = max(0, c.Scope.MaxDepth)
	}
	added, cut, err := intake.Admit(ctx, shard, requests[0])
	r.Admitted, r.Cut = r.Admitted+added, r.Cut+cut
	return err
}

// plainRequest reports whether a GET of the record's URL that carries nothing is how its page was requested.
func plainRequest(c *crawl.Crawl, o records.Origin) bool {
	for _, follow := range c.Follow {
		// A listing's page may have been part of a chain, whose cursors don't last.
		if follow.Body != "" || follow.Param != "" && !o.Own {
			return false
		}
	}
	if !o.Own && c.TracksListings() {
		return false
	}
	othersCarry, typeCarries := false, false
	for _, rule := range c.Rules {
		for i, field := range rule.AllFields() {
			if !slices.ContainsFunc(field.Sources, func(source crawl.Source) bool { return source.Carry != "" }) {
				continue
			}
			unkept := i >= len(rule.Fields)
			if rule.Type == o.Type && (unkept || slices.Contains(o.Fields, field.Name)) {
				return false
			}
			typeCarries, othersCarry = typeCarries || rule.Type == o.Type, othersCarry || rule.Type != o.Type
		}
	}
	// A record that could show carried values and has none was requested without. Of any other there is
	// no telling, and its page may have handed some on to the pages that it links to.
	return typeCarries || !othersCarry
}
