package records

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Lookup is Versions for an ID as a person gives it: whole, as any spelling of its URL, or as a bare SKU. That
// finds the preset's "shop.example/A1" and the "acme|A1" of an id with several fields, for every site that has it.
func (s *Store) Lookup(ctx context.Context, id string) ([]shared.Record, error) {
	return s.lookup(ctx, id, true)
}

// LookupWithoutScan is Lookup for a reader that asks again and again. It misses a part of an ID whose other parts can't be guessed.
func (s *Store) LookupWithoutScan(ctx context.Context, id string) ([]shared.Record, error) {
	return s.lookup(ctx, id, false)
}

func (s *Store) lookup(ctx context.Context, id string, mayScan bool) ([]shared.Record, error) {
	versions, err := s.Versions(ctx, id)
	if u, notURL := weburl.Parse(id); err == nil && len(versions) == 0 && notURL == nil {
		// A record without an id is kept under its URL, which has many spellings.
		versions, err = s.Versions(ctx, u.Canonical())
	}
	if err != nil {
		return nil, err
	}
	longer, err := s.longerIDs(ctx, id, mayScan && len(versions) == 0)
	if err != nil {
		return nil, err
	}
	slices.Sort(longer)
	for _, whole := range slices.Compact(longer) {
		more, err := s.Versions(ctx, whole)
		if err != nil {
			return nil, err
		}
		versions = append(versions, more...)
	}
	return versions, nil
}

// longerIDs returns the stored IDs of which a text is one part. It guesses the other parts from the
// crawl's hosts and constants. Only for an ID of several fields that no guess finds does it scan, if it may.
func (s *Store) longerIDs(ctx context.Context, part string, mayScan bool) (ids []string, err error) {
	if !slices.ContainsFunc(s.rules, func(r rule) bool { return r.hasPresetID() || len(r.ID) > 1 }) {
		return nil, nil
	}
	var hosts []string
	if s.Hosts != nil {
		hosts, err = s.Hosts(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, recordType := range s.crawl.Types() {
		found, unsure, err := s.guessIDs(ctx, recordType, part, hosts)
		if err == nil && unsure && mayScan {
			found, err = s.scanIDs(ctx, recordType, part)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	return ids, nil
}

// guessIDs returns the guesses under which a record of the type is stored, and whether there may be other IDs.
func (s *Store) guessIDs(ctx context.Context, recordType, part string, hosts []string) (ids []string, unsure bool, _ error) {
	joins := false
	for _, r := range s.ofType[recordType] {
		var keys []table.Key
		guesses := r.guesses(part, hosts)
		for _, id := range guesses {
			for i := range s.crawl.Shards {
				keys = append(keys, s.key(&s.crawl.Shards[i], recordType, id))
			}
		}
		rows, err := s.records.Get(ctx, keys)
		if err != nil {
			return nil, false, err
		}
		for _, row := range rows {
			if row.Exists() {
				ids = append(ids, row.Value.ID)
			}
		}
		joins = joins || len(r.ID) > 1
		unsure = unsure || len(r.ID) > 1 && len(guesses) == 0
	}
	// A pattern may give another value on a real URL than on the bare host, so finding nothing proves nothing.
	return ids, unsure || joins && len(ids) == 0, nil
}

// guesses returns, each once, the IDs that the rule could have given an item which has this part.
func (r *rule) guesses(part string, hosts []string) (ids []string) {
	for _, host := range hosts {
		if r.hasPresetID() {
			ids = append(ids, strings.TrimPrefix(host, "www.")+"/"+part)
		}
	}
	for place := 0; place < len(r.ID) && len(r.ID) > 1; place++ {
		for _, host := range hosts {
			if id, ok := r.guess(part, place, host); ok {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// guess makes the ID that has the part at one place, if the host tells all the others.
func (r *rule) guess(part string, place int, host string) (string, bool) {
	fields, parts := r.AllFields(), make([]string, len(r.ID))
	for i, name := range r.ID {
		parts[i] = part
		if i != place {
			parts[i] = valueOnHost(fields[slices.IndexFunc(fields, func(f crawl.Field) bool { return f.Name == name })], host)
		}
	}
	return crawl.JoinID(parts), !slices.Contains(parts, "")
}

// valueOnHost returns the value of a field that is a constant, or that reads no more of the URL than its host. It is empty for any other.
func valueOnHost(f crawl.Field, host string) string {
	if len(f.Sources) != 1 || f.Map != nil || f.Sources[0].Map != nil || f.Sources[0].Regex != nil {
		return ""
	}
	source := f.Sources[0]
	if source.FromURL == nil {
		text := source.Value
		_ = json.Unmarshal([]byte(source.Value), &text) // Any constant but a string stays as it is written.
		return text
	}
	groups := source.FromURL.FindStringSubmatch("https://" + host + "/")
	if groups == nil {
		return ""
	}
	return groups[min(1, len(groups)-1)]
}

func (s *Store) scanIDs(ctx context.Context, recordType, part string) (ids []string, err error) {
	err = s.records.Scan(ctx, s.crawl.Name+"#"+recordType+"#", func(rows []*table.Row[record]) error {
		for _, row := range rows {
			if parts := crawl.SplitID(row.Value.ID); len(parts) > 1 && slices.Contains(parts, part) {
				ids = append(ids, row.Value.ID)
			}
		}
		return nil
	})
	return ids, err
}
