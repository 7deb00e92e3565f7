package reader

import (
	"context"
	"maps"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/file"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

const (
	// A page with more records than fit in its item is always downloaded whole.
	maxRefs     = 500
	maxRefBytes = 100 << 10
)

// reading is what the rules make of one page.
type reading struct {
	extract.Result
	sightings []records.Sighting
	yield     frontier.Yield
	// overflow is nil unless the page is a long feed.
	overflow *Overflow
	// whole is set when yield names every record that the page gave.
	whole bool
	// kind is what the answer is, if a rule wants a file at its URL.
	kind *file.Kind
}

// apply applies the rules to an answer.
func (r *Reader) apply(ctx context.Context, a *Answer) (*reading, error) {
	page, before := r.Page(a), a.Before
	kind, err := r.takeFile(ctx, a, &page)
	if err != nil {
		return nil, err
	}
	var result extract.Result
	var overflow *Overflow
	err = r.parsers.run(ctx, len(a.Body), a.WaitUntil, func(ctx context.Context) (err error) {
		result, overflow, err = r.extract(ctx, page)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.noteFileProblems(a, kind, page.File, &result)
	read := &reading{Result: result, kind: kind, overflow: overflow, sightings: make([]records.Sighting, 0, len(result.Records))}
	target, refBytes := page.URL.Target(), 0
	items, yielded := map[int]int{}, map[int]bool{}
	for _, fit := range result.Rules {
		items[fit.Rule] = fit.Items
	}
	for _, found := range result.Records {
		sighting := r.sighting(&found, items[found.Rule], target)
		if err := r.shrink(ctx, found.Rule, &sighting); err != nil {
			return nil, err
		}
		read.sightings, read.yield.Records = append(read.sightings, sighting), append(read.yield.Records, sighting.Ref)
		yielded[found.Rule] = true
		refBytes += len(found.ID)
	}
	for _, fit := range result.Rules {
		// A chain's page that lists nothing is past the end of its listing, and says nothing of the rules.
		pastEnd := page.InChain && (fit.Items == 0 || result.Listing.Items == 0 && a.Request.Progress.Counted)
		switch {
		case !fit.Gone && !pastEnd:
			r.tally(&read.yield.Tally, fit, yielded[fit.Rule] || r.countedBefore(fit.Rule, before.Tally, read.yield.Records))
		case fit.Gone && !yielded[fit.Rule]:
			read.sightings = append(read.sightings, r.records.Vanished(fit.Rule, slices.Concat(before.Records, read.yield.Records))...)
		}
	}
	for _, recordType := range records.ChangedIDs(before.Records, read.yield.Records) {
		read.yield.Tally.Note(frontier.GroupProblems, records.ChangedID.For(recordType), 1)
	}
	for reason, n := range result.LinkProblems {
		read.yield.Tally.Note(frontier.GroupProblems, reason, n)
	}
	read.whole = overflow == nil && len(read.yield.Records) <= maxRefs && refBytes <= maxRefBytes
	if !read.whole {
		read.yield.Records = nil
	}
	return read, nil
}

// extract reads a page once. The overflow is nil if the result holds all its records.
func (r *Reader) extract(ctx context.Context, page extract.Response) (result extract.Result, overflow *Overflow, err error) {
	page.Overflow = func(found extract.Record) error {
		if overflow == nil {
			overflow = &Overflow{}
		}
		// How many items its rule has is not known yet, only that there are several.
		sighting := r.sighting(&found, 2, page.URL.Target())
		if err := r.shrink(ctx, found.Rule, &sighting); err != nil {
			return err
		}
		return overflow.add(sighting)
	}
	result, err = r.extractor.Extract(ctx, page)
	if err == nil && overflow != nil {
		err = r.seal(overflow, &result)
	}
	return result, overflow, err
}

// sighting describes a record of a page with this path and query, on which its rule found so many items.
func (r *Reader) sighting(found *extract.Record, items int, target string) records.Sighting {
	sighting := r.records.Sighting(records.Found{Rule: found.Rule, Items: items, ID: found.ID, Fields: found.Fields, Gone: found.Gone}, target)
	if found.OnlyIfStored {
		sighting.Kind, sighting.Fields = records.Vanished, nil
	}
	return sighting
}

// countedBefore reports whether a page counted towards a rule's fill rates last time. After an edit of the
// rules that is a guess, which is not made if the page now has records of the type from another rule.
func (r *Reader) countedBefore(rule int, before frontier.Counts, now []records.Ref) bool {
	if len(before) == 0 {
		return false
	}
	items := before.Group(frontier.GroupItems)
	if items[r.records.TallyName(rule)] > 0 {
		return true
	}
	if slices.ContainsFunc(now, func(ref records.Ref) bool { return ref.Type == r.rules[rule].Type }) {
		return false
	}
	for _, tallied := range r.records.TalliedRules(slices.Collect(maps.Keys(items))) {
		if tallied.Rule == rule {
			return true
		}
	}
	return false
}

// tally counts a page towards its rule's fill rates. A page that has never yielded is a miss
// only if the rule names it with match; otherwise it is just another kind of page.
func (r *Reader) tally(tally *frontier.Counts, fit extract.RuleResult, hasYielded bool) {
	rule, name := &r.rules[fit.Rule], r.records.TallyName(fit.Rule)
	// A rule whose items were all filtered has matched, which its fill rates must be able to tell.
	tally.Note(frontier.GroupFiltered, name, fit.Filtered)
	for reason, n := range fit.Problems {
		tally.Note(frontier.GroupProblems, rule.Type+": "+reason, n)
	}
	meant := rule.Match != nil && rule.Preset == "" || rule.Each != nil && fit.Items > 0
	if !hasYielded && !meant || fit.Filtered > 0 && fit.Filtered == fit.Items {
		return
	}
	tally.Note(frontier.GroupItems, name, max(1, fit.Items-fit.Filtered))
	for _, field := range rule.Fields {
		missing := fit.Missing[field.Name]
		if fit.Items == 0 {
			missing = 1
		}
		tally.Note(frontier.GroupMissing, name+" "+field.Name, missing)
	}
}

// detail is the first thing that went wrong on a page that was read all the same.
func (read *reading) detail() string {
	for _, fit := range read.Rules {
		if len(fit.Details) > 0 {
			return fit.Details[0]
		}
	}
	if len(read.LinkProblems) > 0 {
		return slices.Min(slices.Collect(maps.Keys(read.LinkProblems)))
	}
	return ""
}

// hasContent reports whether a rule's records say something about a page: a record
// that any page would yield does not.
func hasContent(rule *crawl.Rule) bool {
	return len(rule.ID) > 0 || rule.Match != nil || rule.Preset != ""
}

// restate makes sightings of the records that a page gave last time: of all, if pick is nil.
func restate(refs []records.Ref, kind records.Kind, pick func(records.Ref) bool) []records.Sighting {
	var sightings []records.Sighting
	for _, ref := range refs {
		if pick == nil || pick(ref) {
			sightings = append(sightings, records.Sighting{Ref: ref, Kind: kind})
		}
	}
	return sightings
}
