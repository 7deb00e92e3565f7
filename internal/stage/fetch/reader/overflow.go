package reader

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"trawl/internal/extract"
	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/records"
)

const (
	// A part ends at either size, so that store has the time and memory for ten of them at once.
	partRecords = 2_500
	partBytes   = 2 << 20
	// maxOverflowBytes bounds the compressed parts of one feed, which fetch holds until the judge has believed it.
	maxOverflowBytes = 256 << 20
)

// Overflow holds the sightings of a long feed that do not fit in its observation, in compressed parts.
type Overflow struct {
	// Parts are as Pack makes them, each of an observation that has only sightings.
	Parts [][]byte

	open      message.Observation
	openBytes int
	size      int
	// sum is equal for the same sightings in any order.
	sum uint64
}

// Size is the bytes of the parts. A nil Overflow has none.
func (o *Overflow) Size() int {
	if o == nil {
		return 0
	}
	return o.size
}

// Digest is equal for two readings of a feed that have the same parts.
func (o *Overflow) Digest() string {
	digest := sha256.New()
	for _, part := range o.Parts {
		digest.Write(part)
	}
	return hex.EncodeToString(digest.Sum(nil)[:12])
}

func (o *Overflow) add(seen records.Sighting) error {
	o.open.Sightings = append(o.open.Sightings, seen)
	o.sum += uint64(crc32.ChecksumIEEE([]byte(seen.ID + " " + seen.Checksum)))
	for name, value := range seen.Fields {
		o.openBytes += len(name) + len(value)
	}
	if len(o.open.Sightings) < partRecords && o.openBytes < partBytes {
		return nil
	}
	return o.closePart()
}

func (o *Overflow) closePart() error {
	if len(o.open.Sightings) == 0 {
		return nil
	}
	part, err := Pack(&o.open)
	if err != nil {
		return err
	}
	o.Parts, o.size = append(o.Parts, part), o.size+len(part)
	o.open.Sightings, o.openBytes = nil, 0
	if o.size > maxOverflowBytes {
		return &extract.LimitError{Limit: "result size limit", Detail: fmt.Sprintf("the feed's records exceed %d MB when compressed; keep fewer fields", maxOverflowBytes>>20)}
	}
	return nil
}

// drop removes sightings from the closed parts.
func (o *Overflow) drop(unwanted func(records.Sighting) bool) error {
	for i := range o.Parts {
		part, err := Unpack(o.Parts[i])
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(part.Sightings, unwanted) {
			continue
		}
		part.Sightings = slices.DeleteFunc(part.Sightings, unwanted)
		o.Parts[i], err = Pack(part)
		if err != nil {
			return err
		}
	}
	return nil
}

// replay gives each part to store, as the sightings of a page. A nil Overflow has no parts.
func (o *Overflow) replay(page records.Observation, store func(*records.Observation) error) error {
	for i := 0; o != nil && i < len(o.Parts); i++ {
		part, err := Unpack(o.Parts[i])
		if err != nil {
			return err
		}
		page.Sightings = part.Sightings
		if err := store(&page); err != nil {
			return err
		}
	}
	return nil
}

// seal closes the last part, and drops the records whose IDs proved disputed after they had overflowed.
func (r *Reader) seal(o *Overflow, result *extract.Result) error {
	if err := o.closePart(); err != nil {
		return err
	}
	for _, fit := range result.Rules {
		if len(fit.Disputed) == 0 {
			continue
		}
		ofRule := r.records.Sighting(records.Found{Rule: fit.Rule}, "")
		err := o.drop(func(seen records.Sighting) bool {
			return seen.Type == ofRule.Type && seen.Rule == ofRule.Rule && fit.Disputed[seen.ID]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Pack compresses one part of a feed.
func Pack(part *message.Observation) ([]byte, error) {
	text, err := table.Marshal(part)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	if _, err := writer.Write(text); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	// The buffer has room to spare, and many parts are held.
	return bytes.Clone(packed.Bytes()), nil
}

// Unpack reads what Pack made.
func Unpack(packed []byte) (*message.Observation, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, err
	}
	part := &message.Observation{}
	return part, table.Unmarshal(text, part)
}
