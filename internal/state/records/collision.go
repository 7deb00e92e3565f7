package records

import (
	"encoding/json"
	"slices"
	"strings"

	"trawl/internal/port/table"
)

// Problem is something wrong with a page's records. Pages are counted by it, after their record type.
type Problem string

const (
	// TooLarge is a sighting that would have made its record too large to store.
	TooLarge Problem = "record size limit"
	// SharedByHosts is an ID that another host gave with other values.
	SharedByHosts Problem = "id shared by several hosts"
	// SharedByPages is an ID that many pages give, each with values of its own.
	SharedByPages Problem = "id shared by many pages"
	// ChangedID is a page whose records got other IDs from an edit of the crawl file.
	ChangedID Problem = "id changed"
)

// For returns the name under which the problem is counted for a record type.
func (p Problem) For(recordType string) string {
	if p == TooLarge {
		// Version 0.1.0 counted this one without a type.
		return string(p)
	}
	return recordType + ": " + string(p)
}

const (
	// manyPages is more pages than one product has addresses that all disagree.
	manyPages = 10
	// rivalSize is enough of a page's digest to tell manyPages pages apart.
	rivalSize = 3
)

// fromOtherHost reports whether a sighting disagrees with what another host said under the same rule.
func (r *record) fromOtherHost(seen pageSighting, fields map[string]json.RawMessage) bool {
	last := r.source(seen.rule.place)
	if last == nil || last.Page == table.Digest(seen.page.Requested) || !r.disagrees(seen, fields) {
		return false
	}
	site := siteOf(r.urlOf(last))
	return site != "" && site != siteOf(seen.page.URL)
}

// addRival keeps count of the pages that have overwritten one another in a row, and reports
// whether they are many. Pages that rightly share a record agree, which ends the row.
func (r *record) addRival(seen pageSighting, fields map[string]json.RawMessage) (many bool) {
	last, page := r.source(seen.rule.place), table.Digest(seen.page.Requested)
	if last == nil {
		return false
	}
	if last.Page == page || !r.disagrees(seen, fields) {
		last.Rivals = nil
		return false
	}
	if len(last.Rivals) < manyPages && !slices.Contains(last.Rivals, page[:rivalSize]) {
		last.Rivals = append(slices.Clip(last.Rivals), page[:rivalSize])
	}
	return len(last.Rivals) == manyPages
}

// disagrees reports whether a sighting seems to describe another thing than its rule saw last.
// Listings rightly differ in a rank or a category, so they disagree only by the thing's name,
// or where it has none, by every field.
func (r *record) disagrees(seen pageSighting, fields map[string]json.RawMessage) bool {
	if seen.Kind != Seen || r.source(seen.rule.place).Checksum == seen.Checksum {
		return false
	}
	compared, differing := 0, 0
	for name, value := range seen.Fields {
		if fields[name] == nil || slices.Contains(seen.rule.ID, name) {
			continue
		}
		compared++
		if !sameValue(value, fields[name]) {
			differing++
		}
	}
	if seen.Own {
		return differing > 0
	}
	for _, name := range []string{"name", "title"} {
		if seen.Fields[name] != nil && fields[name] != nil {
			return !sameValue(seen.Fields[name], fields[name])
		}
	}
	return compared > 1 && differing == compared
}

// ChangedIDs returns the record types for which an edit of the crawl file has given a page's
// records other IDs. Before is what the page gave last time, and now what it gives.
func ChangedIDs(before, now []Ref) (types []string) {
	for _, old := range before {
		unedited := func(ref Ref) bool { return ref.Signature == old.Signature }
		if slices.Contains(types, old.Type) || slices.ContainsFunc(now, unedited) {
			continue
		}
		if !slices.ContainsFunc(now, old.SameRecord) && slices.ContainsFunc(now, old.renamedTo) {
			types = append(types, old.Type)
		}
	}
	return types
}

// renamedTo reports whether ref is r's record, by a rule that now identifies it in another way.
func (r Ref) renamedTo(ref Ref) bool {
	switch {
	case ref.Type != r.Type || ref.Signature == r.Signature:
		return false
	case r.Signature == "":
		// An ID that is a position on a listing shifts without any edit.
		return ref.Checksum == r.Checksum && ref.Checksum != goneChecksum && !strings.Contains(r.ID, "#")
	case r.Signature.shares(ref.Signature, idPart):
		return r.Own && ref.Own && !r.Signature.shares(ref.Signature, selectorsPart) && r.Rule == ref.Rule
	}
	return r.Signature.likeness(ref.Signature) > 0 && !r.Signature.shares(ref.Signature, filePart)
}
