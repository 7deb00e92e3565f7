package changes

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/state/feed"
	"trawl/shared"
)

// Place is a point in the list of events, newest first. Its zero value is the top.
type Place struct {
	batch string
	// position is that of the last event of the batch that has been listed. They are listed from the highest down.
	position int
}

// ParsePlace reads what String wrote.
func ParsePlace(text string) (p Place, ok bool) {
	if text == "" {
		return Place{}, true
	}
	batch, number, _ := strings.Cut(text, ".")
	position, err := strconv.Atoi(number)
	return Place{batch, position}, err == nil
}

// String is empty for the zero Place.
func (p Place) String() string {
	if p.batch == "" {
		return ""
	}
	return p.batch + "." + strconv.Itoa(p.position)
}

// passed reports whether all of a batch is above the place.
func (p Place) passed(b *feed.Batch) bool { return !p.precedes(b, 0) }

// precedes reports whether an event is below the place.
func (p Place) precedes(b *feed.Batch, position int) bool {
	return p.batch == "" || b.Name < p.batch || b.Name == p.batch && position < p.position
}

// Latest is a page of events, the newest first.
type Latest struct {
	Events []shared.Event
	// Next is where the older ones begin. It is zero if there are none.
	Next Place
	// Gap says which long value is lost, if any is.
	Gap string
	Reach
}

// Latest returns up to limit events that pass a filter, from a place on.
func (j *Journal) Latest(ctx context.Context, f Filter, from Place, limit int, effort Effort) (page Latest, err error) {
	err = j.ask(ctx, func() (err error) {
		var picks []pick
		page.Reach, page.Next, err = j.walk(ctx, &f, from, effort, func(b *feed.Batch, e *summarised) bool {
			picks = append(picks, pick{b, e.position})
			return len(picks) <= limit
		})
		if err != nil {
			return err
		}
		if len(picks) > limit {
			picks = picks[:limit]
			page.Next = Place{picks[limit-1].batch.Name, picks[limit-1].position}
		}
		page.Events, err = j.read(ctx, picks)
		if err != nil {
			return err
		}
		page.Gap, err = j.feed.LoadContent(ctx, page.Events)
		return err
	})
	// The feed is in the order of storing, and people look at the time of the request.
	slices.SortStableFunc(page.Events, func(a, b shared.Event) int {
		return cmp.Or(strings.Compare(b.Record.LastChanged, a.Record.LastChanged), strings.Compare(a.Record.ID, b.Record.ID))
	})
	return page, err
}
