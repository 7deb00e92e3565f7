package changes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/feed"
	"trawl/shared"
)

const (
	// maxMarks bounds the events whose marks a journal keeps, to about 60 MB.
	maxMarks = 1_000_000
	// listedPerRead is how many versions are listed, in a hint, for the cost of reading one.
	listedPerRead = 20
	// clockSkew is how far a version's time can be ahead of its hint's.
	clockSkew = time.Minute
)

// Journal answers questions about a crawl's latest events. It remembers a little of each event that it has read,
// so a question that runs out of time gets further when it is asked again. It is safe for concurrent use.
type Journal struct {
	feed *feed.Feed

	mu     sync.Mutex
	recent *feed.Recent
	// summaries are by the name of their batch, and marks counts their events.
	summaries map[string]*summary
	marks     int
}

// NewJournal returns a journal that has read nothing.
func NewJournal(f *feed.Feed) *Journal {
	return &Journal{feed: f, recent: f.Recent(), summaries: map[string]*summary{}}
}

// summary is what is remembered of a batch's events.
type summary struct {
	events []summarised
	// open is set while more of the batch's versions may be stored.
	open bool
}

type summarised struct {
	mark
	position int
	moves    []move
}

// move is the change of one number.
type move struct {
	field   string
	percent float64
}

// Effort bounds the work for one question.
type Effort struct {
	// Events is the most events to look through, remembered or not.
	Events int
	// Until is when to stop reading.
	Until time.Time
}

// Reach says how far back an answer has looked.
type Reach struct {
	// To is zero if it has looked at all that matters.
	To stamp.Time
	// Unfinished is set if time ran out. Otherwise it has stopped at Effort.Events.
	Unfinished bool
}

// pick is one event of a batch.
type pick struct {
	batch    *feed.Batch
	position int
}

// ask runs a question on an up-to-date list, and again on a new one if events have been deleted meanwhile.
func (j *Journal) ask(ctx context.Context, question func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for try := 0; ; try++ {
		if try > 0 || j.marks > maxMarks {
			j.recent.Forget()
			j.summaries, j.marks = map[string]*summary{}, 0
		}
		if err := j.recent.Refresh(ctx); err != nil {
			return err
		}
		if err := question(); !errors.Is(err, feed.ErrDeleted) || try > 0 {
			return err
		}
	}
}

// walk visits the events that pass a filter and come before a place, newest first, until visit returns false.
// If its effort runs out first, it returns the place to go on from.
func (j *Journal) walk(ctx context.Context, f *Filter, from Place, effort Effort, visit func(*feed.Batch, *summarised) bool) (Reach, Place, error) {
	// Each call lists and reads something, however late it is, so that asking again always gets further.
	hasRead := false
	late := func() bool { return hasRead && time.Now().After(effort.Until) }
	reached := Reach{To: stamp.Now()}
	for i := 0; ; {
		if i == len(j.recent.Batches) {
			if j.recent.Whole() || j.recent.From < f.Since.Add(-clockSkew) {
				return Reach{}, Place{}, nil
			}
			if late() {
				return Reach{To: min(reached.To, j.recent.From), Unfinished: true}, from, nil
			}
			if err := j.recent.Extend(ctx); err != nil {
				return Reach{}, Place{}, err
			}
			hasRead = i > 0
			continue
		}
		b := j.recent.Batches[i]
		i++
		switch {
		case b.At < f.Since.Add(-clockSkew):
			return Reach{}, Place{}, nil
		case from.passed(b):
			continue
		case effort.Events <= 0:
			return reached, from, nil
		}
		effort.Events -= 1 + b.Size/listedPerRead
		if f.mayWant(b) {
			s := j.summaries[b.Name]
			if s == nil && late() {
				return Reach{To: reached.To, Unfinished: true}, from, nil
			}
			if s == nil || s.open && !late() {
				var err error
				s, err = j.summarise(ctx, b)
				if err != nil {
					return Reach{}, Place{}, err
				}
				hasRead = hasRead || !s.open
			}
			effort.Events -= b.Size
			for k := len(s.events) - 1; k >= 0; k-- {
				if e := &s.events[k]; from.precedes(b, e.position) && f.selects(e.mark) && !visit(b, e) {
					return Reach{}, Place{}, nil
				}
			}
		}
		reached.To, from = min(reached.To, b.At), Place{batch: b.Name}
	}
}

func (j *Journal) summarise(ctx context.Context, b *feed.Batch) (*summary, error) {
	positions := make([]int, b.Size)
	for i := range positions {
		positions[i] = i
	}
	events, open, err := j.feed.Events(ctx, b, positions)
	if err != nil {
		return nil, err
	}
	s := &summary{open: open}
	for position := range events {
		e := &events[position]
		if e.ID == "" {
			continue
		}
		kept := summarised{mark: markOf(e), position: position}
		for field := range e.Changes {
			if percent, ok := Percent(e.Changes, field); ok {
				kept.moves = append(kept.moves, move{field, percent})
			}
		}
		s.events = append(s.events, kept)
	}
	if j.summaries[b.Name] == nil {
		j.marks += b.Size
	}
	j.summaries[b.Name] = s
	return s, nil
}

// read returns the picked events in order. One that a repair has told again is returned once. Long values are left as references.
func (j *Journal) read(ctx context.Context, picks []pick) (events []shared.Event, err error) {
	for len(picks) > 0 {
		batch := picks[0].batch
		var positions []int
		for len(picks) > 0 && picks[0].batch == batch {
			positions, picks = append(positions, picks[0].position), picks[1:]
		}
		found, _, err := j.feed.Events(ctx, batch, positions)
		if err != nil {
			return nil, err
		}
		for _, e := range found {
			if e.ID != "" && !slices.ContainsFunc(events, func(told shared.Event) bool { return told.ID == e.ID }) {
				events = append(events, e)
			}
		}
	}
	return events, nil
}
