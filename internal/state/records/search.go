package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"trawl/internal/port/table"
	"trawl/internal/state/content"
	"trawl/shared"
)

// scansBeforeSifting is how far a search goes in the keys' order before it takes the Sifter's way.
const scansBeforeSifting = 4

// Search selects current records, a page at a time.
type Search struct {
	// Text holds words that must all be in a record's ID, URL or name, in any case. Without any, every record matches.
	Text      string
	Type, Geo string
	// After is the Next of the page before, and Limit the size of a page.
	After table.Key
	Limit int
	// Sifter is the backend's fast way through the table, or nil.
	Sifter table.Sifter
	// Enough, if set, is asked after each step of a scan, with their number so far, whether to stop there.
	Enough func(scans int) bool
}

// Matches is a page of a search.
type Matches struct {
	// Keys name the records, for List or EachOf.
	Keys []table.Key
	// Next is where to go on. It is zero at the end.
	Next table.Key
	// Stopped is set when Enough ended the search before the page was full.
	Stopped bool
	// Total counts the matches on all pages. It is zero when that is not known.
	Total int
}

// searching is one call of Search.
type searching struct {
	Search
	prefix  string
	matcher *matcher
	// keys are the matches so far. One more than Limit shows that there is a next page.
	keys  []table.Key
	found Matches
}

// Search finds the next page of records.
func (s *Store) Search(ctx context.Context, search Search) (Matches, error) {
	r := &searching{Search: search, prefix: s.crawl.Name + "#", matcher: s.newMatcher(search.Text)}
	if search.Type != "" {
		r.prefix += search.Type + "#"
	}
	var err error
	if r.Sifter != nil && r.Text != "" && r.After == (table.Key{}) {
		// The first page says how many match, which takes a whole pass anyway.
		err = r.sift(ctx)
	} else {
		err = r.scan(ctx, s.records.Store)
	}
	if err != nil {
		return Matches{}, err
	}
	if len(r.keys) > r.Limit {
		r.keys = r.keys[:r.Limit]
		r.found.Next = r.keys[r.Limit-1]
	}
	r.found.Keys = r.keys
	return r.found, nil
}

// List returns the current records with these keys. One lost value must not hide a whole
// list, so it stays a reference, and lost says what is missing.
func (s *Store) List(ctx context.Context, keys []table.Key) (found []shared.Record, lost string, err error) {
	rows, err := s.records.Get(ctx, keys)
	if err != nil {
		return nil, "", err
	}
	err = s.visitRows(ctx, s.visits.Reader(), rows, Filter{}, func(r shared.Record) error {
		err := s.Content.Load(ctx, &r)
		if _, isLost := errors.AsType[*content.LostError](err); isLost {
			lost, err = err.Error(), nil
		}
		found = append(found, r)
		return err
	})
	return found, lost, err
}

func (r *searching) inGeo(key table.Key) bool {
	geo, _ := ShardOf(key)
	return r.Geo == "" || geo == r.Geo
}

func (r *searching) scan(ctx context.Context, store table.Store) error {
	for after, scans := r.After, 1; ; scans++ {
		items, next, err := store.Scan(ctx, table.Records, r.prefix, after)
		if err != nil {
			return err
		}
		for _, item := range items {
			if r.inGeo(item.Key) && r.matcher.matches(item.Body) {
				r.keys = append(r.keys, item.Key)
			}
		}
		switch {
		case len(r.keys) > r.Limit || next == (table.Key{}):
			return nil
		case r.Sifter != nil && scans == scansBeforeSifting:
			return r.sift(ctx)
		case r.Enough != nil && r.Enough(scans):
			r.found.Next, r.found.Stopped = next, true
			return nil
		}
		after = next
	}
}

// sift keeps the first keys of a pass that meets them in any order.
func (r *searching) sift(ctx context.Context) error {
	r.keys = nil
	return r.Sifter.Sift(ctx, table.Records, r.prefix, r.matcher.matches, func(key table.Key) {
		if !r.inGeo(key) {
			return
		}
		r.found.Total++
		full := len(r.keys) > r.Limit
		if compareKeys(key, r.After) <= 0 || full && compareKeys(key, r.keys[r.Limit]) > 0 {
			return
		}
		at, _ := slices.BinarySearchFunc(r.keys, key, compareKeys)
		r.keys = slices.Insert(r.keys, at, key)
		r.keys = r.keys[:min(len(r.keys), r.Limit+1)]
	})
}

func compareKeys(a, b table.Key) int {
	return cmp.Or(strings.Compare(a.PK, b.PK), strings.Compare(a.SK, b.SK))
}

// Current returns the records that refs name in a shard.
func (s *Store) Current(ctx context.Context, geo, pool string, refs []Ref) (found []shared.Record, err error) {
	keys := make([]table.Key, len(refs))
	for i, ref := range refs {
		keys[i] = table.Key{PK: table.Join(s.crawl.Name, ref.Type, ref.ID), SK: table.Join(geo, pool)}
	}
	err = s.EachOf(ctx, keys, Filter{}, func(r shared.Record) error {
		found = append(found, r)
		return nil
	})
	return found, err
}
