package changes

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"trawl/internal/state/feed"
	"trawl/shared"
)

// Moves are the events in which a number has moved furthest, the largest first. Their long values are left as references.
type Moves struct {
	// Field is the number, among the Fields that have moved. It is empty if none has.
	Field        string
	Fields       []string
	Falls, Rises []shared.Event
	// Fell and Rose count all its moves that were looked at.
	Fell, Rose int
	Reach
}

// Moves returns up to limit falls and as many rises of one field, among the events that pass a filter.
// If the wanted field has not moved, it takes the price, or else the first that has.
func (j *Journal) Moves(ctx context.Context, f Filter, wanted string, limit int, effort Effort) (moves Moves, err error) {
	if f.Kind == shared.New {
		return Moves{}, nil
	}
	// A first version moves nothing, so most of a new crawl's events need not be read.
	f.Kind = cmp.Or(f.Kind, anyLater)
	err = j.ask(ctx, func() (err error) {
		byField := map[string]*rankings{}
		moves = Moves{}
		moves.Reach, _, err = j.walk(ctx, &f, Place{}, effort, func(b *feed.Batch, e *summarised) bool {
			for _, m := range e.moves {
				if byField[m.field] == nil {
					byField[m.field] = &rankings{}
				}
				byField[m.field].of(m.percent).add(pick{b, e.position}, m.percent, limit)
			}
			return true
		})
		if err != nil || len(byField) == 0 {
			return err
		}
		moves.Fields = slices.Sorted(maps.Keys(byField))
		choices := []string{wanted, "price", moves.Fields[0]}
		moves.Field = choices[slices.IndexFunc(choices, func(field string) bool { return byField[field] != nil })]
		chosen := byField[moves.Field]
		moves.Fell, moves.Rose = chosen.falls.seen, chosen.rises.seen
		moves.Falls, err = j.read(ctx, chosen.falls.picks)
		if err != nil {
			return err
		}
		moves.Rises, err = j.read(ctx, chosen.rises.picks)
		return err
	})
	return moves, err
}

// rankings are those of one field.
type rankings struct{ falls, rises ranking }

func (r *rankings) of(percent float64) *ranking {
	if percent < 0 {
		return &r.falls
	}
	return &r.rises
}

// ranking keeps the largest moves that it is given. Of equal ones it keeps the first.
type ranking struct {
	seen  int
	picks []pick
	sizes []float64
}

func (r *ranking) add(p pick, percent float64, limit int) {
	r.seen++
	size, at := math.Abs(percent), len(r.sizes)
	for at > 0 && r.sizes[at-1] < size {
		at--
	}
	if at == limit {
		return
	}
	kept := min(len(r.picks)+1, limit)
	r.picks, r.sizes = slices.Insert(r.picks, at, p)[:kept], slices.Insert(r.sizes, at, size)[:kept]
}
