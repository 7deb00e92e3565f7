package records

import (
	"context"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// The preset spells a product's ID plainly, "A1", in a crawl file that names one site, and with
// its site, "shop.example/A1", in a file that names several. Sites join and leave, so that spelling
// is only a proposal: a product keeps the ID that it is stored under.

// maxPlainSites bounds the list in a crawl whose one site redirects to many others.
const maxPlainSites = 16

// sites is the control item that says how a crawl spells the IDs of new products.
type sites struct {
	// Plain lists the sites whose products have plain IDs.
	Plain []string `json:"plain,omitempty"`
	// Several is set once any ID has named its site. From then on no other site gets plain IDs.
	Several bool `json:"several,omitempty"`
}

// learn notes how a site's ID is spelled, and reports whether that was news.
func (known *sites) learn(site string, plain bool) bool {
	switch {
	case !plain && !known.Several:
		known.Several = true
	case plain && !slices.Contains(known.Plain, site) && len(known.Plain) < maxPlainSites:
		known.Plain = append(known.Plain, site)
	default:
		return false
	}
	return true
}

func (s *Store) sitesKey() table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$sites"), SK: "sites"}
}

// ForgetSites lets a crawl whose records are being deleted spell its IDs as its file says again.
func (s *Store) ForgetSites(ctx context.Context) error {
	row, err := s.sites.One(ctx, s.sitesKey())
	if err == nil && row.Exists() {
		_, err = s.sites.Delete(ctx, row)
	}
	return err
}

// spelling holds the two IDs that a sighted product may be stored under.
type spelling struct {
	seen *pageSighting
	site string
	// proposed is the crawl file's spelling, and other the one that it does not use.
	proposed, other string
	proposedPlain   bool
}

func spell(seen *pageSighting) spelling {
	sp := spelling{seen: seen, site: siteOf(seen.page.URL), proposed: seen.ID}
	plain, named := strings.CutPrefix(seen.ID, sp.site+"/")
	sp.other, sp.proposedPlain = plain, !named
	if !named {
		sp.other = sp.site + "/" + plain
	}
	return sp
}

// usesOther picks between the records that are stored under the two spellings.
func (sp *spelling) usesOther(proposed, other *table.Row[record], known *sites) bool {
	ours := func(row *table.Row[record], plain bool) bool {
		return row.Exists() && (!plain || siteOf(row.Value.URL) == sp.site)
	}
	hasProposed, hasOther := ours(proposed, sp.proposedPlain), ours(other, !sp.proposedPlain)
	switch {
	case hasProposed && hasOther:
		// Version 0.1.0 started a second record when a site joined or left. The one that it kept up is the product's.
		return other.Value.LastSeen > proposed.Value.LastSeen
	case hasProposed || hasOther:
		return hasOther
	case sp.proposedPlain:
		return known.Several && (proposed.Exists() || !slices.Contains(known.Plain, sp.site))
	}
	return !other.Exists() && slices.Contains(known.Plain, sp.site)
}

// keepIDs gives the preset's sightings, and their pages' refs, the IDs that their products are stored under.
// It leaves the records that it read in rows, for the merge.
func (s *Store) keepIDs(ctx context.Context, shard *crawl.Shard, sightings []pageSighting, rows rowCache) error {
	var open []spelling
	var keys []table.Key
	for i := range sightings {
		if seen := &sightings[i]; seen.hasFields() && seen.rule != nil && seen.rule.hasPresetID() {
			open, keys = append(open, spell(seen)), append(keys, s.key(shard, seen.Type, seen.ID))
		}
	}
	if err := rows.load(ctx, s.records, keys); err != nil {
		return err
	}
	// A record with a signature has been through this choice, so a revisit reads nothing more.
	open = slices.DeleteFunc(open, func(sp spelling) bool {
		r := &rows[s.key(shard, sp.seen.Type, sp.proposed)].Value
		return slices.ContainsFunc(r.Sources, func(src source) bool { return src.Signature != "" }) && siteOf(r.URL) == sp.site
	})
	if len(open) == 0 {
		return nil
	}
	keys = keys[:0]
	for _, sp := range open {
		keys = append(keys, s.key(shard, sp.seen.Type, sp.other))
	}
	if err := rows.load(ctx, s.records, keys); err != nil {
		return err
	}
	ids := make([]string, len(open))
	_, err := s.sites.Update(ctx, s.sitesKey(), func(known *table.Row[sites]) (write bool, _ error) {
		for i, sp := range open {
			other := sp.usesOther(rows[s.key(shard, sp.seen.Type, sp.proposed)], rows[keys[i]], &known.Value)
			ids[i] = sp.proposed
			if other {
				ids[i] = sp.other
			}
			write = known.Value.learn(sp.site, sp.proposedPlain != other) || write
		}
		return write, nil
	})
	if err != nil {
		return err
	}
	for i, sp := range open {
		sp.seen.rename(ids[i])
	}
	return nil
}

func (seen *pageSighting) rename(id string) {
	if id == seen.ID {
		return
	}
	if i := slices.Index(seen.page.Refs, seen.Ref); i >= 0 {
		seen.page.Refs[i].ID = id
	}
	seen.ID = id
}

// siteOf returns an address's host without "www.".
func siteOf(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(u.Host(), "www.")
}

// SameRecord reports whether two refs of one page name one record. An ID counts with or without its site,
// since a page's stored refs have been through keepIDs and its fresh ones have not.
func (r Ref) SameRecord(other Ref) bool {
	_, plain, _ := strings.Cut(r.ID, "/")
	_, otherPlain, _ := strings.Cut(other.ID, "/")
	return r.Type == other.Type && (r.ID == other.ID || plain == other.ID || otherPlain == r.ID)
}

// SameValues reports whether two refs of one page gave one record the same values, under whichever rule.
func (r Ref) SameValues(other Ref) bool { return r.SameRecord(other) && r.Checksum == other.Checksum }
