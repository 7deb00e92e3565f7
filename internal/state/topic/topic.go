// Package topic keeps how far a crawl has read its intake topic, and what it has set aside.
//
// Its items are in the frontier table, beside the URLs that the messages brought. So whatever
// loses those URLs, such as a flushed Redis, takes the reading back with them.
package topic

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// keptRefusals is how many of a partition's refusals are stored. All of them are counted.
	keptRefusals = 10
	// RenewWait is how often a worker that still waits says so again. A wait that is three times as old is that of a dead worker.
	RenewWait = time.Minute
)

// ErrDeleted means that the crawl was deleted while its topic was read.
var ErrDeleted = errors.New("the crawl was deleted")

// Store holds one crawl's reading of its topic.
type Store struct {
	crawl *crawl.Crawl
	// groups is unmetered, so that a spent budget can be reported.
	groups     table.Of[group]
	partitions table.Of[partition]
}

// group is what the workers share of the whole topic.
type group struct {
	// Name is that of the consumer group. It is random, because two states of one
	// name, such as a trial and the real crawl, would each get only a part of the messages.
	Name    string     `json:"name"`
	Waits   string     `json:"waits,omitempty"`
	WaitsAt stamp.Time `json:"waits_at,omitempty"`
}

type partition struct {
	Number int32 `json:"partition"`
	// Next is the offset before which every message is stored or set aside.
	Next int64 `json:"next"`
	Tally
}

// New returns the reading of a crawl that has an intake topic.
func New(metered, unmetered table.Store, c *crawl.Crawl) *Store {
	return &Store{
		crawl:      c,
		groups:     table.Of[group]{Store: unmetered, Table: table.Frontier},
		partitions: table.Of[partition]{Store: metered, Table: table.Frontier},
	}
}

func (s *Store) key(parts ...string) table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$intake"), SK: table.Join(parts...)}
}

func (s *Store) groupKey() table.Key { return s.key("topic", s.crawl.Intake.Name) }

// Group returns the name of the workers' consumer group, and chooses one if there is none yet.
func (s *Store) Group(ctx context.Context) (string, error) {
	row, err := s.groups.Update(ctx, s.groupKey(), func(row *table.Row[group]) (bool, error) {
		if !row.Exists() {
			row.Value.Name = "trawl-" + s.crawl.Name + "-" + table.NewID()
		}
		return !row.Exists(), nil
	})
	if err != nil {
		return "", err
	}
	return row.Value.Name, nil
}

// CheckGroup returns ErrDeleted unless the state still has this group.
func (s *Store) CheckGroup(ctx context.Context, name string) error {
	row, err := s.groups.One(ctx, s.groupKey())
	if err == nil && row.Value.Name != name {
		return ErrDeleted
	}
	return err
}

// NoteWait stores why the topic is not being read. An empty reason means that it is.
func (s *Store) NoteWait(ctx context.Context, reason string) error {
	_, err := s.groups.Update(ctx, s.groupKey(), func(row *table.Row[group]) (bool, error) {
		changes := reason != "" || row.Value.Waits != ""
		row.Value.Waits, row.Value.WaitsAt = reason, stamp.Now()
		return changes && row.Exists(), nil
	})
	return err
}

func (s *Store) everyPartition(ctx context.Context, group string) ([]*table.Row[partition], error) {
	key := s.key("partition", group, "")
	return s.partitions.Range(ctx, table.Range{PK: key.PK, Prefix: key.SK})
}

// Offsets returns, for each partition that has been read, the offset of its first message that is not stored.
func (s *Store) Offsets(ctx context.Context, group string) (map[int32]int64, error) {
	rows, err := s.everyPartition(ctx, group)
	offsets := map[int32]int64{}
	for _, row := range rows {
		offsets[row.Value.Number] = row.Value.Next
	}
	return offsets, err
}

// Batch is a run of one partition's messages, whose URLs are all stored.
type Batch struct {
	Partition int32
	// Offsets are those of the messages, in order. There is at least one.
	Offsets []int64
	// Start and End are the offset of the partition's oldest message, and the one after its newest.
	Start, End int64
	// Added counts the URLs that were new.
	Added    int
	Refusals []Refusal
}

// Advance notes a batch. A message that comes twice is counted once. It returns
// how many messages before the batch Kafka has deleted unread.
func (s *Store) Advance(ctx context.Context, group string, b *Batch) (expired int64, err error) {
	key := s.key("partition", group, strconv.Itoa(int(b.Partition)))
	_, err = s.partitions.Update(ctx, key, func(row *table.Row[partition]) (bool, error) {
		p := &row.Value
		if p.Next > b.End {
			// The topic was made anew, or has lost its end, and its offsets are used again.
			p.Next = b.Offsets[0]
		}
		expired = 0
		if lost := min(b.Start, b.Offsets[0]) - p.Next; lost > 0 && row.Exists() {
			expired = lost
			p.Expired, p.ExpiredAt = p.Expired+lost, stamp.Now()
		}
		p.count(b)
		p.Number, p.Next = b.Partition, max(p.Next, b.Offsets[len(b.Offsets)-1]+1)
		return true, nil
	})
	if err != nil {
		return 0, fmt.Errorf("note how far the intake topic is read: %w", err)
	}
	return expired, nil
}

// count adds what the partition has not counted before.
func (p *partition) count(b *Batch) {
	p.Added += int64(b.Added)
	p.ReadAt = stamp.Now()
	for _, offset := range b.Offsets {
		if offset >= p.Next {
			p.Messages++
		}
	}
	for _, refusal := range b.Refusals {
		if refusal.Offset >= p.Next {
			p.SetAside++
			p.Refusals = append(p.Refusals, refusal)
		}
	}
	p.Refusals = latest(p.Refusals)
}

func latest(refusals []Refusal) []Refusal { return refusals[max(0, len(refusals)-keptRefusals):] }
