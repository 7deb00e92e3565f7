// Package records stores what pages yield: one record for each natural ID and
// shard, and the versions that it replaced.
package records

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/content"
	"trawl/internal/state/visits"
)

// Store holds one crawl's records.
type Store struct {
	// Feed hears of each version before it is written. It is nil in a Store that only reads.
	Feed Announcer
	// Hosts lists those that the crawl has pages of, for Lookup. It may be nil.
	Hosts func(context.Context) ([]string, error)
	// Content holds the values that are too long for an item. Without it they read as references.
	Content *content.Store

	crawl            *crawl.Crawl
	region           string
	records, history table.Of[record]
	sites            table.Of[sites]
	visits           visits.Book
	// rules are in the file's order, and so are those of each type.
	rules  []rule
	ofType map[string][]*rule
	fields map[string][]crawl.Field

	mu     sync.Mutex
	stored Counts
}

// New returns the records of a crawl. Region is written into those that it stores.
func New(store table.Store, c *crawl.Crawl, region string) *Store {
	s := &Store{
		crawl: c, region: region, rules: describeRules(c), ofType: map[string][]*rule{}, fields: map[string][]crawl.Field{},
		records: table.Of[record]{Store: store, Table: table.Records},
		history: table.Of[record]{Store: store, Table: table.History},
		sites:   table.Of[sites]{Store: store, Table: table.Control},
		visits:  visits.New(store, c.Name),
	}
	for i := range s.rules {
		r := &s.rules[i]
		s.ofType[r.Type] = append(s.ofType[r.Type], r)
	}
	for _, name := range c.Types() {
		s.fields[name] = c.Fields(name)
	}
	return s
}

// record is an item of the records table, and of the history table.
type record struct {
	ID      string `json:"id"`
	Version int    `json:"version"`
	Gone    bool   `json:"gone,omitempty"`
	storedFields
	URL         string     `json:"url"`
	Region      string     `json:"region"`
	FirstSeen   stamp.Time `json:"first_seen"`
	LastSeen    stamp.Time `json:"last_seen"`
	LastChanged stamp.Time `json:"last_changed"`
	// Sources has an entry for each rule that has seen the record. History has none.
	Sources []source `json:"sources,omitempty"`
	// Kept has each field under expect that its page has stopped giving, with the time since when. Version 0.1.0 notes none.
	Kept map[string]stamp.Time `json:"kept,omitempty"`
	// Hint names the feed's hint for this version. Version 0.1.0 writes none.
	Hint string `json:"hint,omitempty"`
	// KeepUntil is when a replaced version is hidden, or zero for never. If an output may
	// need it for longer, it is stored until StoreUntil.
	KeepUntil  stamp.Time `json:"keep_until,omitempty"`
	StoreUntil stamp.Time `json:"store_until,omitempty"`
}

// Expiry implements table.Expiring.
func (r *record) Expiry() int64 {
	return int64(max(r.KeepUntil, r.StoreUntil)) / int64(time.Second/time.Millisecond)
}

// source is one rule's last sighting of a record.
type source struct {
	// Rule is the rule's position among those of the record's type, from zero, when the record was last written.
	Rule      int        `json:"rule"`
	Signature Signature  `json:"sig,omitempty"`
	Seen      stamp.Time `json:"seen"`
	Checksum  string     `json:"checksum"`
	// Page is a digest of the page's URL.
	Page string `json:"page"`
	// Listed is set when that page is not the record's own.
	Listed bool `json:"listed,omitempty"`
	// Gave lists the fields that the rule had values for, where a type has several rules.
	Gave []string `json:"gave,omitempty"`
	// Rivals holds short digests of the pages that have overwritten one another in a row.
	Rivals []string `json:"rivals,omitempty"`
	// PeriodMillis is the page's adaptive period after it was last seen. It is zero for a fixed one.
	PeriodMillis int64 `json:"period_ms,omitempty"`
	// Vouchers name the seats that may hold a later sighting than Seen.
	Vouchers []voucher `json:"vouchers,omitempty"`
}

// goneChecksum replaces a source's checksum once its page has said that the record is gone.
const goneChecksum = "gone"

// Ref ties a page to a record that it yielded.
type Ref struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Rule is the position that the rule had among those of the type, from zero.
	Rule      int       `json:"rule,omitempty"`
	Signature Signature `json:"sig,omitempty"`
	Checksum  string    `json:"checksum"`
	// Own is set when the page is the record's own, and not a listing.
	Own bool `json:"own,omitempty"`
}

// heldBy reports whether a source still holds what the page gave.
func (r Ref) heldBy(src source) bool {
	sameRule := src.Signature == r.Signature || src.Signature == "" || r.Signature == ""
	return sameRule && src.Checksum == r.Checksum
}

// Kind is what a sighting says about a record.
type Kind string

const (
	// Seen carries the record's fields.
	Seen Kind = ""
	// Unchanged is a 304: the page still yields what the Ref says.
	Unchanged Kind = "unchanged"
	// Gone is a page that names the record and says that it is no more.
	Gone Kind = "gone"
	// Vanished says that the record's own page is missing, or no longer names any record.
	Vanished Kind = "vanished"
	// unlisted says that two whole passes of the record's listing have lacked it.
	unlisted Kind = "unlisted"
	// earlier says only that the page gave the record on an earlier visit.
	earlier Kind = "earlier"
)

// Sighting is what one page said about one record.
type Sighting struct {
	Ref
	Kind   Kind                       `json:"kind,omitempty"`
	Fields map[string]json.RawMessage `json:"fields,omitempty"`
}

// hasFields tells a sighting that was read from a page from one that repeats an earlier Ref.
func (s *Sighting) hasFields() bool { return s.Kind == Seen || s.Kind == Gone }

// Observation is what one visit to a page said about records.
type Observation struct {
	// Requested identifies the page; URL is where its content came from.
	Requested, URL string
	At             stamp.Time
	Sightings      []Sighting
	// Refs is what the page's own item will hold. Merge corrects their IDs in place where it corrects a sighting's.
	Refs []Ref
	// Period is how long the page now waits for its next visit, if that adapts to its changes.
	Period time.Duration
	// Replay marks an archived observation that is read again with other rules.
	Replay bool
	Seating
}

func historyKey(current table.Key, lastChanged stamp.Time) table.Key {
	return table.Key{PK: current.PK, SK: current.SK + "#" + lastChanged.String()}
}

func (s *Store) key(shard *crawl.Shard, recordType, id string) table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, recordType, id), SK: table.Join(shard.Geo, shard.Pool)}
}

// Live reports whether the sighting says that its record exists.
func (s Sighting) Live() bool { return s.Kind != Vanished && s.Checksum != goneChecksum }
