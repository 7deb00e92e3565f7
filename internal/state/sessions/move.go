package sessions

import (
	"bytes"
	"context"

	"trawl/internal/port/table"
)

// IsKey reports whether a control item is some region's key.
func (s *Store) IsKey(key table.Key) bool { return key.PK == s.keyItem().PK }

// TakeKey makes another store's key this region's, so that cookies which are copied from there can be opened.
// A key that running functions may remember is kept, and TakeKey then reports a clash.
func (s *Store) TakeKey(ctx context.Context, from *Store, remembered bool) (clash bool, _ error) {
	theirs, err := table.Of[regionKey]{Store: from.tables, Table: table.Control}.One(ctx, from.keyItem())
	if err != nil || !theirs.Exists() {
		return false, err
	}
	_, err = table.Of[regionKey]{Store: s.tables, Table: table.Control}.Update(ctx, s.keyItem(), func(row *table.Row[regionKey]) (bool, error) {
		clash = remembered && row.Exists() && !bytes.Equal(row.Value.Key, theirs.Value.Key)
		row.Value = theirs.Value
		return !clash, nil
	})
	return clash, err
}
