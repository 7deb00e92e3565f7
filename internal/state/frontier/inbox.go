package frontier

import (
	"context"

	"trawl/internal/port/table"
)

// parcel is URLs that wait for claim to admit them: a function had no time left
// for them, or they arrived in a region that does not own the shard. Only the owner
// may write a shard's lanes, but an item with a key of its own is safe anywhere.
type parcel struct {
	Requests []Request `json:"requests"`
}

func (s *Shard) parcels() table.Of[parcel] {
	return table.Of[parcel]{Store: s.store, Table: table.Frontier}
}

// Post leaves requests in the shard's inbox.
func (s *Shard) Post(ctx context.Context, requests []Request) error {
	var rows []*table.Row[parcel]
	for len(requests) > 0 {
		n := fitInChunk(requests)
		key := table.Key{PK: s.name, SK: jobPrefix + "inbox#" + table.NewID()}
		rows, requests = append(rows, &table.Row[parcel]{Key: key, Value: parcel{requests[:n]}}), requests[n:]
	}
	_, err := s.parcels().Put(ctx, rows...)
	return err
}

func (s *Shard) drain(ctx context.Context, inbox []table.Item) error {
	var rows []*table.Row[parcel]
	var requests []Request
	for _, it := range inbox {
		row, err := table.Decode[parcel](it)
		if err != nil {
			return err
		}
		rows, requests = append(rows, row), append(requests, row.Value.Requests...)
	}
	if _, err := s.Begin(LeaseRef{}).Admit(ctx, requests); err != nil {
		return err
	}
	_, err := s.parcels().Delete(ctx, rows...)
	return err
}
