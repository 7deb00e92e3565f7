// Package visits stores when unchanged pages were last visited, so that such a visit
// need not rewrite the page's item or its records.
//
// Pages that fall due together have seats in one group, which is one item. A page's item and
// its records name the seat, and one write of the group records a visit to all of its pages.
package visits

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// GroupSize is how many seats a group is filled to. They take two write units.
	GroupSize = 64
	// keepUnused is how long past its due time a seat is kept that holds no visit. No record
	// depends on such a seat, and a crash can leave one behind that no page has.
	keepUnused = 7 * 24 * time.Hour
)

// Seat is a page's place in a group. A seat that was given up is never used again.
type Seat struct {
	Group string
	ID    uint32
}

// NewSeat returns an unused seat in a group. It is stored by the first Update that fills it.
func NewSeat(group string) Seat {
	var random [4]byte
	_, _ = rand.Read(random[:]) // It cannot fail.
	return Seat{Group: group, ID: binary.BigEndian.Uint32(random[:])}
}

// IsZero reports whether there is no seat.
func (s Seat) IsZero() bool { return s.Group == "" }

// String spells the seat as it is stored.
func (s Seat) String() string { return s.Group + "." + strconv.FormatUint(uint64(s.ID), 36) }

// MarshalText implements encoding.TextMarshaler.
func (s Seat) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Seat) UnmarshalText(text []byte) error {
	group, digits, _ := strings.Cut(string(text), ".")
	id, err := strconv.ParseUint(digits, 36, 32)
	if err != nil {
		return fmt.Errorf("seat %q: %w", text, err)
	}
	*s = Seat{Group: group, ID: uint32(id)}
	return nil
}

// Visit is what a seat holds.
type Visit struct {
	// At is when the page last gave every record that names the seat. It is zero while the records' own times say as much.
	At stamp.Time
	// Revision rises before the page's records are changed, and the page's item follows
	// afterwards. While the two differ, the item may not list all records that name the seat.
	Revision int
	// Recheck is when a record was last found, or about to be made, to differ from what the
	// page gave. While it is set, a visit must read the page's records.
	Recheck stamp.Time

	// Due, Period and Checked are the page's own after that visit.
	Due, Checked stamp.Time
	Period       time.Duration
	// Status is the answer's. It is zero if the visit was written to the page's item.
	Status int
	// Uses is how many more 304s are believed.
	Uses int
	// Novelty is a hash of the answer's validators or shape if the page's item has others, and else zero.
	Novelty uint16
}

// unusedUntil is when a seat that holds no visit may be dropped.
func (v Visit) unusedUntil() stamp.Time { return max(v.Due, v.Recheck).Add(keepUnused) }

// Group is one item's seats.
type Group struct {
	Visits map[uint32]Visit
	// Stored is when a visit was last recorded, and Region where. A repair goes by them.
	Stored stamp.Time
	Region string
}

// item is a Group as it is stored.
type item struct {
	Visits packed     `json:"visits,omitempty"`
	Stored stamp.Time `json:"stored,omitempty"`
	Region string     `json:"region,omitempty"`
	// Until is set if no seat holds a visit. Any other group has to last as long as its records.
	Until stamp.Time `json:"until,omitempty"`
}

// Expiry implements table.Expiring.
func (it *item) Expiry() int64 { return it.Until.Std().Unix() }

func (g *Group) item() item {
	now := stamp.Now()
	maps.DeleteFunc(g.Visits, func(_ uint32, v Visit) bool { return v.At == 0 && v.unusedUntil() < now })
	it := item{Visits: pack(g.Visits), Stored: g.Stored, Region: g.Region, Until: now}
	for _, v := range g.Visits {
		if v.At != 0 {
			it.Until = 0
			break
		}
		it.Until = max(it.Until, v.unusedUntil())
	}
	return it
}

// Book holds one crawl's groups. They are in the control table, because they are part of the
// records' truth and must outlast a lost frontier, while programs that scan the records expect only records.
type Book struct {
	crawl  string
	groups table.Of[item]
}

// New returns the groups of a crawl.
func New(store table.Store, crawl string) Book {
	return Book{crawl: crawl, groups: table.Of[item]{Store: store, Table: table.Control}}
}

// Prefix begins the partition key of each of a crawl's groups. The sort key is that of the shard's records.
func Prefix(crawl string) string { return table.Join(crawl, "$visits") + "#" }

func (b Book) key(shard, group string) table.Key {
	return table.Key{PK: Prefix(b.crawl) + group, SK: shard}
}

// Update calls change for each seat, with its group, and writes each group for which it reported
// a change. A group that loses a race starts over, so change must be safe to repeat.
func (b Book) Update(ctx context.Context, shard string, seats []Seat, change func(*Group, Seat) bool) error {
	var keys []table.Key
	byKey := map[table.Key][]Seat{}
	for _, seat := range seats {
		key := b.key(shard, seat.Group)
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], seat)
	}
	rows, err := b.groups.Get(ctx, keys)
	if err != nil {
		return fmt.Errorf("read visits: %w", err)
	}
	err = b.groups.UpdateAll(ctx, rows, func(rows []*table.Row[item]) (changed []*table.Row[item], _ error) {
		for _, row := range rows {
			g := Group{Visits: row.Value.Visits.unpack(), Stored: row.Value.Stored, Region: row.Value.Region}
			write := false
			for _, seat := range byKey[row.Key] {
				write = change(&g, seat) || write
			}
			if write {
				row.Value, changed = g.item(), append(changed, row)
			}
		}
		return changed, nil
	})
	if err != nil {
		return fmt.Errorf("store visits: %w", err)
	}
	return nil
}
