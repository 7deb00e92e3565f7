package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

// writeUnlisted notes what listings showed, and marks as gone what two whole passes have lacked.
// It follows the observations' records, whose IDs a merge may correct, and precedes their outcomes.
func (s *Stage) writeUnlisted(ctx context.Context, update *frontier.Update, observations []message.Observation) error {
	if !s.Crawl.TracksListings() {
		return nil
	}
	for i := range observations {
		o := &observations[i]
		page, ok := s.listingPage(o)
		if !ok {
			continue
		}
		unlisted, err := update.NoteListing(ctx, page)
		if err != nil {
			return fmt.Errorf("note what %s lists: %w", o.Request.URL, err)
		}
		ownPages, err := s.Records.Unlist(ctx, update.Spec, s.notShownBy(observations, unlisted), o.Request.URL, unlisted.Since)
		if err != nil {
			return fmt.Errorf("store unlisted records: %w", err)
		}
		if err := update.ForgetUnlisted(ctx, unlisted, ownPages); err != nil {
			return err
		}
	}
	return nil
}

// notShownBy returns the unlisted items that none of the observations shows. The records
// can't tell, because a visit that leaves them unchanged reaches its seat only later.
func (s *Stage) notShownBy(observations []message.Observation, unlisted frontier.Unlisted) []records.Ref {
	if len(unlisted.Items) == 0 || s.Crawl.RewriteUnchanged == 0 {
		return unlisted.Items
	}
	name := func(ref records.Ref) records.Ref { return records.Ref{Type: ref.Type, ID: ref.ID, Rule: ref.Rule} }
	shown := map[records.Ref]bool{}
	for i := range observations {
		if o := &observations[i]; o.At >= unlisted.Since {
			for _, item := range s.Records.Listed(o.Sightings) {
				shown[name(item)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(unlisted.Items), func(item records.Ref) bool { return shown[name(item)] })
}

// listingPage reports false for a page that was not read well, or that is no listing under `unlisted: gone`.
func (s *Stage) listingPage(o *message.Observation) (frontier.ListingPage, bool) {
	u, err := weburl.Parse(cmp.Or(o.Location, o.Request.URL))
	moved := o.Reason == frontier.ReasonRedirect && !o.Request.Cursor
	if err != nil || !o.Succeeded() && o.Reason != frontier.ReasonFeedParts || moved || o.Request.Kind != frontier.KindPage {
		return frontier.ListingPage{}, false
	}
	page := frontier.ListingPage{Outcome: &o.Outcome, Items: s.Records.Listed(o.Sightings)}
	for _, link := range o.Links {
		if link.Cursor {
			page.Next = append(page.Next, link)
		}
	}
	// A listing that has become empty is known by its address. Without a match, that can only be a seed.
	named := slices.ContainsFunc(s.Crawl.Rules, func(rule crawl.Rule) bool {
		return rule.UnlistedGone && (o.Request.Seed || rule.Match != nil) && rule.Match.Matches(u.Target())
	})
	return page, named || o.Request.Cursor || o.Part != nil || len(page.Next)+len(page.Items) > 0
}
