package visits

import (
	"context"
	"fmt"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// maxCached bounds a Reader's memory. It holds the visits of about two million pages.
	maxCached = 64 << 20
	// cachedOverhead is about what a group takes in a Reader besides its seats, in bytes.
	cachedOverhead = 150
)

// Reader looks up seats, and reads each group once. What it holds grows old, so it serves one scan or one
// step of the protocol. It is not safe for concurrent use.
type Reader struct {
	book Book
	// wanted has the key of each group that the next Load must provide.
	wanted map[string]table.Key
	groups map[string]item
	bytes  int
}

// Entry is a seat's visit, with what its group says of all its seats. The zero value is a seat that is not stored.
type Entry struct {
	Visit
	// Seats is how many the group has.
	Seats  int
	Stored stamp.Time
	Region string
}

// Exists reports whether the seat is stored.
func (e Entry) Exists() bool { return e.Seats > 0 }

// Reader returns a reader that has read nothing yet.
func (b Book) Reader() *Reader {
	return &Reader{book: b, wanted: map[string]table.Key{}, groups: map[string]item{}}
}

// Want notes a seat of a shard for the next Load.
func (r *Reader) Want(shard string, seat Seat) {
	if _, noted := r.wanted[seat.Group]; !noted && !seat.IsZero() {
		r.wanted[seat.Group] = r.book.key(shard, seat.Group)
	}
}

// Load reads the groups of the seats that were wanted since the last Load. It may forget others.
func (r *Reader) Load(ctx context.Context) error {
	defer clear(r.wanted)
	r.makeRoom()
	var names []string
	var keys []table.Key
	for name, key := range r.wanted {
		if _, cached := r.groups[name]; !cached {
			names, keys = append(names, name), append(keys, key)
		}
	}
	rows, err := r.book.groups.Get(ctx, keys)
	if err != nil {
		return fmt.Errorf("read visits: %w", err)
	}
	for i, row := range rows {
		r.groups[names[i]] = row.Value
		r.bytes += len(row.Value.Visits) + cachedOverhead
	}
	return nil
}

// makeRoom forgets groups at random, since a scan meets them in no order.
func (r *Reader) makeRoom() {
	for name, group := range r.groups {
		if r.bytes <= maxCached {
			return
		}
		if _, wanted := r.wanted[name]; !wanted {
			delete(r.groups, name)
			r.bytes -= len(group.Visits) + cachedOverhead
		}
	}
}

// Entry returns what a seat of the last Load holds.
func (r *Reader) Entry(seat Seat) Entry {
	group := r.groups[seat.Group]
	entry, found := Entry{Stored: group.Stored, Region: group.Region}, false
	for id, visit := range group.Visits.all() {
		entry.Seats++
		if id == seat.ID {
			entry.Visit, found = visit, true
		}
	}
	if !found {
		return Entry{}
	}
	return entry
}
