package outputs

import (
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/feed"
	"trawl/shared"
)

const (
	// keptRefusals is how many of the events that were set aside the item names.
	keptRefusals = 5
	// stuckAfter is how long an output may fail or fall behind, and how long a loss is news.
	stuckAfter = 30 * time.Minute
)

// Progress is what one region has done for one output.
type Progress struct {
	// Positions has an entry for each shard, under its ShardName.
	Positions map[string]*Position `json:"positions"`
	// LeasedUntil keeps other deliverers away. It is zero while nobody delivers.
	LeasedUntil stamp.Time `json:"leased_until,omitempty"`
	// Delivered counts the events that the receiver took, repeats included.
	Delivered int64 `json:"delivered"`
	// SentAt is when the output last caught up by sending something.
	SentAt stamp.Time `json:"sent_at,omitempty"`
	// BehindSince is zero unless every pass since then has left changes undelivered.
	BehindSince stamp.Time `json:"behind_since,omitempty"`

	Failure  Failure  `json:"failure,omitzero"`
	SetAside SetAside `json:"set_aside,omitzero"`
	// Gap says which changes expired before they were delivered, and GapAt when that was found.
	Gap   string     `json:"gap,omitempty"`
	GapAt stamp.Time `json:"gap_at,omitempty"`

	// Scan is nil unless a copy or refresh of the records is under way.
	Scan *Scan `json:"scan,omitempty"`
	// Streak counts the Slack digests sent since the changes last paused, and TalliedAt is the time of the latest change.
	Streak    int        `json:"streak,omitempty"`
	TalliedAt stamp.Time `json:"tallied_at,omitempty"`
}

// Position is how far an output has come in one shard.
type Position struct {
	// Every change before Cursor was delivered, filtered out, set aside or tallied.
	Cursor feed.Cursor `json:"cursor"`
	// Moved is when the shard's owner last saved the position; zero is never.
	Moved stamp.Time `json:"moved,omitempty"`
	// Start is when the output began to deliver to Destination, a digest of its settings.
	Start       stamp.Time `json:"start"`
	Destination string     `json:"destination"`
	// Copied is when the last whole scan of the records began; zero is never.
	Copied stamp.Time `json:"copied,omitempty"`
	// Replayed is the time of the last request to replay that was acted on.
	Replayed stamp.Time `json:"replayed,omitempty"`
	// Tally is part of the position so that it moves with the shard to a new owner.
	Tally Tally `json:"tally,omitzero"`
}

// Tally holds the changes that wait for the next Slack digest.
type Tally struct {
	// Counts is by kind of event.
	Counts map[string]int `json:"counts,omitempty"`
	// New and Other describe the first few new records, and the first few other events.
	New   []string `json:"new,omitempty"`
	Other []string `json:"other,omitempty"`
}

// Total counts the tally's events.
func (t Tally) Total() (total int) {
	for _, n := range t.Counts {
		total += n
	}
	return total
}

// Failure is the last attempt that the receiver did not take.
type Failure struct {
	Error string     `json:"error"`
	At    stamp.Time `json:"at"`
	// InARow is zero once an attempt has succeeded again.
	InARow  int        `json:"in_a_row"`
	RetryAt stamp.Time `json:"retry_at,omitempty"`
	// Asked is set when the receiver named RetryAt itself.
	Asked bool `json:"asked,omitempty"`
}

// SetAside sums up the events that could never be delivered. They stay in the feed, for a replay.
type SetAside struct {
	Count int `json:"count"`
	// Since is the earliest of their changes, and At when the last was set aside.
	Since  stamp.Time `json:"since"`
	At     stamp.Time `json:"at"`
	Latest []Refusal  `json:"latest"`
}

// Refusal is an event that was set aside.
type Refusal struct {
	EventID string `json:"event_id"`
	// Record names its record for people.
	Record string `json:"record"`
	Reason string `json:"reason"`
}

// Scan is a walk over the records that may take many passes.
type Scan struct {
	Began stamp.Time `json:"began"`
	// Shards holds the ShardName of those that it is for.
	Shards []string  `json:"shards"`
	After  table.Key `json:"after"`
}

// Add notes that an event was set aside.
func (s *SetAside) Add(e shared.Event, reason string) Refusal {
	var changed stamp.Time
	_ = changed.UnmarshalText([]byte(e.Record.LastChanged)) // trawl wrote the time, so it is valid.
	r := Refusal{EventID: e.ID, Record: e.Record.Type + " " + table.Shorten(e.Record.ID) + " in " + ShardName(e.Record.Geo, e.Record.Pool), Reason: reason}
	s.Count++
	s.Since, s.At = stamp.Earliest(s.Since, changed), stamp.Now()
	s.Latest = append(s.Latest[max(0, len(s.Latest)+1-keptRefusals):], r)
	return r
}

// replayFrom makes the output due at once, and forgets the set-aside events if the replay covers them all.
func (p *Progress) replayFrom(since stamp.Time) {
	p.SentAt = 0
	if since <= p.SetAside.Since {
		p.SetAside = SetAside{}
	}
}

// Stuck reports whether the output needs a person: it has long been behind, or has lately lost events.
func (p *Progress) Stuck() bool {
	recently := stamp.Now().Add(-stuckAfter)
	return p.BehindSince != 0 && p.BehindSince < recently || max(p.SetAside.At, p.GapAt) > recently
}
