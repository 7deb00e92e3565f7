package content

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"trawl/internal/port/blob"
	"trawl/shared"
)

// PageBytes is about how much a reader loads before it hands over what it has. Items are small, so their number does not bound that.
const PageBytes = 16 << 20

// LostError is a value whose blob is missing or damaged. Trying again will not help.
type LostError struct{ Address string }

func (e *LostError) Error() string {
	return e.Address + " is missing or damaged; restore it, or have `trawl recrawl` fetch its page again"
}

// Load replaces a record's references with their values, and a file's location with its
// address. After a *LostError the record is whole but for the values that are lost.
func (s *Store) Load(ctx context.Context, r *shared.Record) error {
	return s.newLoader().record(ctx, r)
}

// Loading returns a visitor that loads each record before it passes it on.
func (s *Store) Loading(ctx context.Context, visit func(shared.Record) error) func(shared.Record) error {
	return func(r shared.Record) error {
		if err := s.Load(ctx, &r); err != nil {
			return err
		}
		return visit(r)
	}
}

// LoadVersions loads records whose versions are in order of age. No visit can bring back a value
// that a replaced version has lost, so that keeps its reference, and the later versions can still be read.
func (s *Store) LoadVersions(ctx context.Context, versions []shared.Record) error {
	l := s.newLoader()
	for i := range versions {
		err := l.record(ctx, &versions[i])
		replaced := i+1 < len(versions) && sameRecord(&versions[i], &versions[i+1])
		if err != nil && (!replaced || !isLost(err)) {
			return err
		}
	}
	return nil
}

func sameRecord(a, b *shared.Record) bool {
	return a.Type == b.Type && a.ID == b.ID && a.Geo == b.Geo && a.Pool == b.Pool
}

// LoadEvent is Load for an event's record and its changes.
func (s *Store) LoadEvent(ctx context.Context, e *shared.Event) error {
	l := s.newLoader()
	failure := l.record(ctx, &e.Record)
	for field, change := range e.Changes {
		for _, value := range []*json.RawMessage{&change.Old, &change.New} {
			if failure == nil || isLost(failure) {
				failure = latest(failure, l.value(ctx, value))
			}
		}
		e.Changes[field] = change
	}
	return failure
}

// Size is about how many bytes an event holds.
func Size(e *shared.Event) int {
	size := len(e.Record.Fields)
	for _, change := range e.Changes {
		size += len(change.Old) + len(change.New)
	}
	return size
}

func isLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}

func latest(earlier, later error) error {
	if later != nil {
		return later
	}
	return earlier
}

// loader remembers the values that it has read, since versions and changes repeat them.
type loader struct {
	store  *Store
	values map[name]json.RawMessage
}

func (s *Store) newLoader() *loader { return &loader{store: s} }

// record rewrites the object member by member, which keeps the fields in their order.
func (l *loader) record(ctx context.Context, r *shared.Record) (failure error) {
	if l.store == nil || !bytes.Contains(r.Fields, []byte(l.store.folder)) {
		return nil
	}
	members := json.NewDecoder(bytes.NewReader(r.Fields))
	if _, err := members.Token(); err != nil {
		return err
	}
	object := []byte{'{'}
	for members.More() {
		field, err := members.Token()
		var value json.RawMessage
		if err := errors.Join(err, members.Decode(&value)); err != nil {
			return err
		}
		if err := l.value(ctx, &value); err != nil {
			failure = fmt.Errorf("field %s of %s %s: %w", field, r.Type, r.ID, err)
			if !isLost(err) {
				return failure
			}
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(append(append(object, encode(field)...), ':'), value...)
	}
	object = append(object, '}')
	r.Fields = object
	return failure
}

// value replaces a value that names one of the crawl's blobs.
func (l *loader) value(ctx context.Context, value *json.RawMessage) error {
	n, named := parseName(*value)
	if !named || l.store == nil || !strings.HasSuffix(n.location, l.store.folder+n.hash+n.extension) {
		return nil
	}
	if !n.isReference {
		*value = quote(l.store.blobs.Address(n.location))
		return nil
	}
	if l.values[n] == nil {
		data, err := l.store.read(ctx, n)
		if err != nil {
			return err
		}
		if n.extension == textExtension {
			data = quote(string(data))
		}
		if l.values == nil {
			l.values = map[name]json.RawMessage{}
		}
		l.values[n] = data
	}
	*value = l.values[n]
	return nil
}

// read looks in this region's own bucket first, because the region that wrote the reference may be lost.
func (s *Store) read(ctx context.Context, n name) ([]byte, error) {
	if near := s.blobs.Locate(s.folder + n.hash + n.extension); near != n.location {
		if data, err := s.blobs.Get(ctx, near, 0, -1); err == nil && Hash(data) == n.hash {
			return data, nil
		}
	}
	data, err := s.blobs.Get(ctx, n.location, 0, -1)
	if errors.Is(err, blob.ErrNotFound) || err == nil && Hash(data) != n.hash {
		return nil, &LostError{Address: s.blobs.Address(n.location)}
	}
	return data, err
}
