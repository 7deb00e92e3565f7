package regions

import (
	"context"
	"errors"
	"fmt"

	"trawl/internal/port/table"
)

// A copy takes many writes, and half a crawl would pass for a small one. So the target
// notes the copy first, and nothing works on it or reads it until the note is gone.

// Arrival is the note.
type Arrival struct {
	// From names the source for people, without a password.
	From string `json:"from"`
	// Attempt is random. Of two copies that run at once, only the later may go on.
	Attempt string `json:"attempt"`
}

// ErrOvertaken stops a copy whose note has been replaced or removed.
var ErrOvertaken = errors.New("another `trawl copy`, or a `trawl delete`, has taken over the target")

func (c *Control) arrivals() table.Of[Arrival] {
	return table.Of[Arrival]{Store: c.store, Table: table.Control}
}

// NoteArrival notes that a copy into this state begins, and pauses the crawl.
func (c *Control) NoteArrival(ctx context.Context, note Arrival) error {
	err := update(ctx, c, c.key("copy"), func(stored *Arrival) bool {
		*stored = note
		return true
	})
	if err != nil {
		return err
	}
	return c.SetPaused(ctx, true)
}

// ConfirmArrival returns ErrOvertaken unless the note still stands.
func (c *Control) ConfirmArrival(ctx context.Context, note Arrival) error {
	_, err := c.standingArrival(ctx, note)
	return err
}

func (c *Control) standingArrival(ctx context.Context, note Arrival) (*table.Row[Arrival], error) {
	row, err := c.arrivals().One(ctx, c.key("copy"))
	if err == nil && row.Value != note {
		err = ErrOvertaken
	}
	return row, err
}

// EndArrival removes the note of a copy that is whole.
func (c *Control) EndArrival(ctx context.Context, note Arrival) error {
	row, err := c.standingArrival(ctx, note)
	if err != nil {
		return err
	}
	lost, err := c.arrivals().Delete(ctx, row)
	if len(lost) > 0 {
		return ErrOvertaken
	}
	return err
}

// ForgetArrival removes the note of any copy. It follows the deletion of the whole crawl.
func (c *Control) ForgetArrival(ctx context.Context) error {
	row, err := c.arrivals().One(ctx, c.key("copy"))
	if err != nil || !row.Exists() {
		return err
	}
	return c.EndArrival(ctx, row.Value)
}

// CheckArrival returns an error, with the way out, if a copy into this state has begun and not ended.
func (v *View) CheckArrival() error {
	if v.Arriving.From == "" {
		return nil
	}
	return fmt.Errorf("the crawl is half copied from %s; unless that `trawl copy` is still running, run it again, or drop this half with `trawl delete`", v.Arriving.From)
}

// CheckArrival is View.CheckArrival for the present view.
func (c *Control) CheckArrival(ctx context.Context) error {
	view, err := c.View(ctx)
	if err != nil {
		return err
	}
	return view.CheckArrival()
}

// Fresh is View without the cache.
func (c *Control) Fresh(ctx context.Context) (*View, error) { return c.refresh(ctx) }

// SamePause reports whether two views show the very same write of the pause. Since a copy pauses
// its target afresh, they are then of one state, however its two addresses are spelled.
func (v *View) SamePause(other *View) bool {
	return v.pauseToken != "" && v.pauseToken == other.pauseToken
}
