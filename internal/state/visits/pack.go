package visits

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"trawl/internal/port/stamp"
)

// packed is a group's seats in order of ID. Each is a row of numbers, and each number is stored as a
// varint of its difference from the row before. A group is billed by the kilobyte on every
// visit, and this takes about 20 bytes a seat where JSON would take 200.
type packed []byte

type row [10]int64

func rowOf(id uint32, v Visit) row {
	return row{
		int64(id), int64(v.At), int64(v.Revision), int64(v.Recheck), int64(v.Due), int64(v.At - v.Checked),
		v.Period.Milliseconds(), int64(v.Status), int64(v.Uses), int64(v.Novelty),
	}
}

func (r *row) visit() Visit {
	return Visit{
		At: stamp.Time(r[1]), Revision: int(r[2]), Recheck: stamp.Time(r[3]), Due: stamp.Time(r[4]), Checked: stamp.Time(r[1] - r[5]),
		Period: time.Duration(r[6]) * time.Millisecond, Status: int(r[7]), Uses: int(r[8]), Novelty: uint16(r[9]),
	}
}

// advance turns the row into the next one, and returns what follows that. It reports false if p is cut short.
func (r *row) advance(p packed) (rest packed, ok bool) {
	for i := range r {
		difference, n := binary.Varint(p)
		if n <= 0 {
			return nil, false
		}
		r[i], p = r[i]+difference, p[n:]
	}
	return p, true
}

func pack(visits map[uint32]Visit) (p packed) {
	var last row
	for _, id := range slices.Sorted(maps.Keys(visits)) {
		next := rowOf(id, visits[id])
		for i := range next {
			p = binary.AppendVarint(p, next[i]-last[i])
		}
		last = next
	}
	return p
}

// all visits the seats by their IDs.
func (p packed) all() iter.Seq2[uint32, Visit] {
	return func(yield func(uint32, Visit) bool) {
		var r row
		for rest := p; len(rest) > 0; {
			rest, _ = r.advance(rest) // UnmarshalText has checked it.
			if !yield(uint32(r[0]), r.visit()) {
				return
			}
		}
	}
}

func (p packed) unpack() map[uint32]Visit { return maps.Collect(p.all()) }

// MarshalText implements encoding.TextMarshaler.
func (p packed) MarshalText() ([]byte, error) { return base64.RawURLEncoding.AppendEncode(nil, p), nil }

// UnmarshalText refuses a damaged group, which would otherwise give records wrong times.
func (p *packed) UnmarshalText(text []byte) (err error) {
	*p, err = base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	var r row
	for rest := *p; len(rest) > 0; {
		var ok bool
		rest, ok = r.advance(rest)
		if !ok {
			return errors.New("its visits are cut short")
		}
	}
	return nil
}
