package export

import (
	"context"
	"hash/maphash"
	"slices"

	"trawl/internal/state"
	"trawl/internal/state/records"
	"trawl/shared"
)

// itemOverhead is about what a record's item holds besides its ID, URL and fields.
const itemOverhead = 350

// Sync keeps PostgreSQL's tables in step with a crawl's records. It compares contents and
// not times, so it also catches a result that was stored late, and a record gone stale.
type Sync struct {
	From   *state.State
	Filter records.Filter
	To     *PostgresSink
	// Repeated makes each Update remember what it saw, so that the next writes only what differs.
	Repeated bool

	// Scanned is about how many bytes of records the last Update read.
	Scanned int64

	seed maphash.Seed
	// written holds a hash of each record that the last Update saw, sorted.
	written []uint64
}

// Update writes the records that differ from the last Update, and returns how many.
func (s *Sync) Update(ctx context.Context) (n int, err error) {
	if s.written == nil {
		s.seed = maphash.MakeSeed()
	}
	var seen []uint64
	s.Scanned = 0
	types := s.From.Crawl.Types()
	err = s.From.Records.Each(ctx, s.Filter, func(r shared.Record) error {
		s.Scanned += int64(itemOverhead + 2*len(r.ID) + len(r.URL) + len(r.Fields))
		if !slices.Contains(types, r.Type) {
			// A type that the crawl file has dropped has no table.
			return nil
		}
		hash := maphash.Comparable(s.seed, [...]string{r.Type, r.ID, r.Geo, r.Pool, r.State, r.LastSeen, r.LastChanged})
		if s.Repeated {
			seen = append(seen, hash)
		}
		if _, same := slices.BinarySearch(s.written, hash); same {
			return nil
		}
		n++
		return s.To.Write(r)
	})
	if err == nil {
		err = s.To.Flush()
	}
	if err == nil {
		slices.Sort(seen)
		s.written = seen
	}
	return n, err
}
