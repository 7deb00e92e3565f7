package topic

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"trawl/internal/port/stamp"
)

// Refusal is a message that was set aside, whole or in part. The message itself stays in the topic.
type Refusal struct {
	Partition int32      `json:"partition"`
	Offset    int64      `json:"offset"`
	At        stamp.Time `json:"at"`
	Reason    string     `json:"reason"`
}

func (r Refusal) String() string {
	return fmt.Sprintf("partition %d, offset %d: %s", r.Partition, r.Offset, r.Reason)
}

// Tally counts what has been read.
type Tally struct {
	// Messages includes those set aside. ReadAt is when the last was read.
	Messages int64      `json:"messages"`
	ReadAt   stamp.Time `json:"read_at"`
	// Added counts the URLs that were new, once for each shard.
	Added    int64 `json:"added"`
	SetAside int64 `json:"set_aside"`
	// Refusals are the latest that were set aside, oldest first.
	Refusals []Refusal `json:"refusals"`
	// Expired counts the messages that Kafka deleted before they were read, and ExpiredAt is when that was last found.
	Expired   int64      `json:"expired"`
	ExpiredAt stamp.Time `json:"expired_at"`
}

// Status is the intake in `trawl status --json`. Its JSON names gain siblings and never change.
type Status struct {
	Topic string `json:"topic"`
	// Group is the consumer group. It is empty until a worker has begun to read.
	Group string `json:"group"`
	// Waits says why a running worker does not read the topic, unless that is a pause.
	Waits string `json:"waits"`
	Tally
}

// Status adds up the partitions.
func (s *Store) Status(ctx context.Context) (*Status, error) {
	group, err := s.groups.One(ctx, s.groupKey())
	if err != nil {
		return nil, err
	}
	status := &Status{Topic: s.crawl.Intake.Name, Group: group.Value.Name, Tally: Tally{Refusals: []Refusal{}}}
	if stamp.Now() < group.Value.WaitsAt.Add(3*RenewWait) {
		status.Waits = group.Value.Waits
	}
	rows, err := s.everyPartition(ctx, status.Group)
	for _, row := range rows {
		status.add(&row.Value.Tally)
	}
	slices.SortStableFunc(status.Refusals, func(a, b Refusal) int { return cmp.Compare(a.At, b.At) })
	status.Refusals = latest(status.Refusals)
	return status, err
}

func (t *Tally) add(other *Tally) {
	t.Messages += other.Messages
	t.Added += other.Added
	t.SetAside += other.SetAside
	t.Expired += other.Expired
	t.ReadAt, t.ExpiredAt = max(t.ReadAt, other.ReadAt), max(t.ExpiredAt, other.ExpiredAt)
	t.Refusals = append(t.Refusals, other.Refusals...)
}
