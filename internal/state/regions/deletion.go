package regions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"trawl/internal/crawl"
)

// A delete takes many writes, and a shard that is half deleted would skip the pages that it
// still knows. So its shards are noted first, and nothing works on them until the note is gone.

// ShardName names a shard, which the crawl file need no longer have.
type ShardName struct {
	Geo  string `json:"geo"`
	Pool string `json:"pool"`
}

// deletion is the note.
type deletion struct {
	Shards []ShardName `json:"shards"`
	// Whole is set if the delete was of the whole crawl, and not of some shards.
	Whole bool `json:"whole,omitempty"`
}

// NoteDeletion notes that the shards are about to be deleted, and whether the rest of the crawl is too.
func (c *Control) NoteDeletion(ctx context.Context, shards []ShardName, whole bool) error {
	return update(ctx, c, c.key("delete"), func(d *deletion) bool {
		d.Shards, d.Whole = append(without(d.Shards, shards), shards...), d.Whole || whole
		return true
	})
}

// EndDeletion notes that the shards are empty.
func (c *Control) EndDeletion(ctx context.Context, shards []ShardName) error {
	return update(ctx, c, c.key("delete"), func(d *deletion) bool {
		d.Shards = without(d.Shards, shards)
		d.Whole = d.Whole && len(d.Shards) > 0
		return true
	})
}

func without(all, some []ShardName) []ShardName {
	return slices.DeleteFunc(all, func(name ShardName) bool { return slices.Contains(some, name) })
}

// Deleting returns the shards whose deletion has begun and not ended.
func (v *View) Deleting() []ShardName { return v.deletion.Shards }

func (v *View) isDeleting(s *crawl.Shard) bool {
	return slices.Contains(v.deletion.Shards, ShardName{Geo: s.Geo, Pool: s.Pool})
}

// CheckWhole returns an error, with the way out, if a delete or a copy has begun and not ended.
func (v *View) CheckWhole() error { return cmp.Or(v.CheckDeletion(), v.CheckArrival()) }

// CheckDeletion is the part of CheckWhole that is about a delete.
func (v *View) CheckDeletion() error {
	if len(v.deletion.Shards) == 0 {
		return nil
	}
	first, flags := v.deletion.Shards[0], ""
	if !v.deletion.Whole {
		flags = fmt.Sprintf(" --geo %s --pool %s", first.Geo, first.Pool)
	}
	if v.Region != Local {
		flags += " --aws"
	}
	return fmt.Errorf("shard %s/%s is half deleted; unless a delete is still running, finish it with `trawl delete FILE%s`", first.Geo, first.Pool, flags)
}

// CheckWhole is View.CheckWhole for the present view.
func (c *Control) CheckWhole(ctx context.Context) error {
	view, err := c.View(ctx)
	if err != nil {
		return err
	}
	return view.CheckWhole()
}
