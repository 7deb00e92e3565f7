package frontier

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// A page with hundreds of records does not list them in its item. To have a seat it must still know which
// of them it drops, so their IDs are in an item of their own, which is read only when the page has changed.

const (
	longListPrefix = "gave#"
	// maxLongList bounds the bytes of the IDs, so that they fit one item however JSON spells them.
	maxLongList = table.MaxItemSize / 4
)

// longList holds the IDs of the records that a seat vouches for, by type and in order.
type longList struct {
	Seat  visits.Seat         `json:"seat"`
	IDs   map[string][]string `json:"ids"`
	Until stamp.Time          `json:"until,omitempty"`
}

// Expiry implements table.Expiring.
func (l *longList) Expiry() int64 { return l.Until.Std().Unix() }

func (l *longList) refs() (refs []records.Ref) {
	for _, recordType := range slices.Sorted(maps.Keys(l.IDs)) {
		for _, id := range l.IDs[recordType] {
			refs = append(refs, records.Ref{Type: recordType, ID: id})
		}
	}
	return refs
}

func fitsLongList(refs []records.Ref) bool {
	size := 0
	for _, ref := range refs {
		size += len(ref.ID) + 1
	}
	return size <= maxLongList
}

func (s *Shard) longLists() table.Of[longList] {
	return table.Of[longList]{Store: s.store, Table: table.Frontier}
}

func longListKey(page table.Key) table.Key {
	return table.Key{PK: page.PK, SK: longListPrefix + table.Digest(page.SK)}
}

// vouchedFor returns the records that a page's seat vouches for, and whether those are sure to be all.
func (s *Shard) vouchedFor(ctx context.Context, key table.Key, p *Page) (refs []records.Ref, all bool, err error) {
	if p.Seated.Long == "" {
		return p.Records, true, nil
	}
	row, err := s.longLists().One(ctx, longListKey(key))
	if err != nil {
		return nil, false, fmt.Errorf("read the records of %s: %w", p.URL, err)
	}
	return row.Value.refs(), row.Value.Seat == p.Seated.Seat, nil
}

// saveLongList brings a page's list up to date, once the records that it dropped have lost its seat.
func (s *Shard) saveLongList(ctx context.Context, sat *sitting) error {
	switch {
	case sat.next.Long == "" && sat.page.Seated.Long != "":
		return s.deleteLongList(ctx, sat.request.key)
	case sat.next.Long == "" || sat.next == sat.page.Seated:
		return nil
	}
	list := longList{Seat: sat.next.Seat, IDs: map[string][]string{}}
	for _, ref := range sat.refs {
		list.IDs[ref.Type] = append(list.IDs[ref.Type], ref.ID)
	}
	for _, ids := range list.IDs {
		slices.Sort(ids)
	}
	if sat.page.Cursor {
		// Its page's item expires unless another pass comes, and by then the seat has been renewed.
		list.Until = sat.next.Since.Add(2*s.crawl.RewriteUnchanged + keepRetired)
	}
	_, err := s.longLists().Update(ctx, longListKey(sat.request.key), func(row *table.Row[longList]) (bool, error) {
		same := row.Value.Seat == list.Seat && maps.EqualFunc(row.Value.IDs, list.IDs, slices.Equal)
		row.Value = list
		return !same, nil
	})
	return err
}

func (s *Shard) deleteLongList(ctx context.Context, page table.Key) error {
	row, err := s.longLists().One(ctx, longListKey(page))
	if err == nil && row.Exists() {
		_, err = s.longLists().Delete(ctx, row)
	}
	return err
}
