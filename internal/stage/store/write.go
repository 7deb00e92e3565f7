package store

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// write stores observations. Every step is idempotent, and the order matters: a URL is
// marked done only after its records and its links are safe.
func (s *Stage) write(ctx context.Context, update *frontier.Update, observations []message.Observation) error {
	outcomes, err := s.writeRecords(ctx, update, observations)
	if err != nil {
		return err
	}
	links := s.linksOf(update, observations)
	cuts, err := update.Admit(ctx, links)
	if err != nil {
		return err
	}
	full := slices.ContainsFunc(cuts, func(cut frontier.Cut) bool { return cut.Reason == frontier.ReasonMaxPages })
	if gone := slices.DeleteFunc(slices.Clone(outcomes), stays); full && len(gone) > 0 {
		// Pages that have just gone free their places under max_pages, so the links get another try.
		if err := update.Complete(ctx, gone); err != nil {
			return err
		}
		outcomes = slices.DeleteFunc(outcomes, func(o frontier.Outcome) bool { return !stays(o) })
		cuts, err = update.Admit(ctx, links)
		if err != nil {
			return err
		}
	}
	markCuts(outcomes, cuts)
	return update.Complete(ctx, outcomes)
}

// stays reports whether the page is still there, as far as its status says.
func stays(o frontier.Outcome) bool {
	return o.Result != frontier.Refused || o.Status != http.StatusNotFound && o.Status != http.StatusGone
}

// writeRecords merges the observations' sightings, and returns their outcomes.
func (s *Stage) writeRecords(ctx context.Context, update *frontier.Update, observations []message.Observation) ([]frontier.Outcome, error) {
	seen := make([]*records.Observation, len(observations))
	sighted := make([]frontier.Sighted, len(observations))
	for i := range observations {
		o := &observations[i]
		seen[i] = &records.Observation{Requested: o.Request.URL, URL: cmp.Or(o.Location, o.Request.URL), At: o.SeenAt(), Sightings: o.Sightings, Refs: o.Records}
		seen[i].Period = update.AdaptivePeriod(&o.Outcome)
		o.Emptied = emptied(o)
		sighted[i] = frontier.Sighted{Outcome: &o.Outcome, Seen: seen[i]}
	}
	merged, err := update.TakeSeats(ctx, sighted)
	if err != nil {
		return nil, err
	}
	problems, err := s.Records.Merge(ctx, update.Spec, merged)
	if err != nil {
		return nil, fmt.Errorf("store records: %w", err)
	}
	if err := s.writeUnlisted(ctx, update, observations); err != nil {
		return nil, err
	}
	outcomes := make([]frontier.Outcome, len(observations))
	for i := range observations {
		outcomes[i] = observations[i].Outcome
		for _, problem := range problems[seen[i]] {
			outcomes[i].Mark(frontier.GroupProblems, frontier.Reason(problem))
		}
	}
	return outcomes, nil
}

// emptied reports whether a page answered, but with none of the records that it once had.
func emptied(o *message.Observation) bool {
	if !o.Succeeded() || slices.ContainsFunc(o.Sightings, records.Sighting.Live) {
		return false
	}
	if len(o.Tally.Group(frontier.GroupFiltered)) > 0 {
		// Its items may meet their rule's where again at any visit.
		return false
	}
	// A page that fetch found without its own records still lists them.
	return len(o.Sightings) > 0 || len(o.Records) > 0 || o.Basis.Emptied
}

// linksOf returns the observations' links, each with what it takes over from its page.
func (s *Stage) linksOf(update *frontier.Update, observations []message.Observation) (links []frontier.Request) {
	for i := range observations {
		o := &observations[i]
		fromDead := emptied(o)
		for _, link := range o.Links {
			link.Parent, link.FromDead = o.Request.URL, fromDead
			if link.Cursor {
				link.PassEnds = update.PassEnds(&o.Outcome)
			}
			if link.Cursor && s.Crawl.TracksListings() {
				link.Listing = update.ListingOf(&o.Request)
			}
			links = append(links, link)
		}
	}
	return links
}

// markCuts notes on each page which limits cut its links.
func markCuts(outcomes []frontier.Outcome, cuts []frontier.Cut) {
	if len(cuts) == 0 {
		return
	}
	cut := map[frontier.Cut]bool{}
	for _, c := range cuts {
		cut[c] = true
	}
	for i := range outcomes {
		for _, reason := range []frontier.Reason{frontier.ReasonMaxDepth, frontier.ReasonMaxPages} {
			if cut[frontier.Cut{Parent: outcomes[i].Request.URL, Reason: reason}] {
				outcomes[i].Mark(frontier.GroupCut, reason)
			}
		}
	}
}
