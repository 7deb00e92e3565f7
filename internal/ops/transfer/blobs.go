package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/blob"
	"trawl/internal/port/table"
	"trawl/internal/state/content"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// parallelBlobs is how many blobs are in memory, and on their way, at a time.
const parallelBlobs = 8

// ErrMissing refuses to leave a file or a long text behind unasked.
var ErrMissing = errors.New("the source lacks a file or a long text")

// blobMove is one blob that an item names.
type blobMove struct {
	// location is the one in the target.
	location  string
	isArchive bool
	// copy does nothing if the target has the blob.
	copy func(context.Context) error
}

// translate returns an item as the target needs it, and the blobs that it names. Those go to the region that will work on its shard.
func (r *route) translate(name table.Name, it table.Item) (_ table.Item, blobs []blobMove, err error) {
	var body []byte
	// changes holds the locations that differ in the target.
	var changes []string
	switch {
	case r.isVersion(name, it.Key):
		body, err = records.ReplaceBlobs(it, func(value json.RawMessage) json.RawMessage {
			from := r.from.owner(records.ShardOf(it.Key)).Records.Content
			b, named := from.Named(value)
			if !named {
				return value
			}
			to := r.to.owner(records.ShardOf(it.Key)).Records.Content
			blobs = append(blobs, blobMove{location: to.Location(b), copy: func(ctx context.Context) error { return to.Take(ctx, from, b) }})
			moved := to.ValueOf(b)
			if string(moved) != string(value) {
				changes = append(changes, string(moved))
			}
			return moved
		})
	case name == table.Frontier:
		body, err = frontier.ReplaceArchive(it, func(location string) string {
			move := r.moveArchive(it.Key, location)
			blobs = append(blobs, move)
			if move.location != location {
				changes = append(changes, move.location)
			}
			return move.location
		})
	}
	if err != nil || len(changes) == 0 {
		return it, blobs, err
	}
	return table.Amend(it, body, strings.Join(changes, " ")), blobs, nil
}

func (r *route) moveArchive(page table.Key, location string) blobMove {
	geo, pool := frontier.ShardOf(page)
	from, to := r.from.owner(geo, pool).Archive, r.to.owner(geo, pool).Archive
	// What comes before the key is the source's bucket and folder.
	folder := deploy.ArchivePrefix + strings.Join([]string{r.from.Crawl.Name, geo, pool}, "/") + "/"
	key := location[max(0, strings.LastIndex(location, folder)):]
	return blobMove{location: to.Locate(key), isArchive: true, copy: func(ctx context.Context) error {
		if _, err := to.Get(ctx, to.Locate(key), 0, 1); err == nil {
			return nil
		}
		data, err := from.Get(ctx, location, 0, -1)
		if err == nil {
			_, err = to.Put(ctx, key, data)
		}
		return err
	}}
}

// blobCopier copies each blob once.
type blobCopier struct {
	done                    map[string]bool
	lostFiles, lostArchives atomic.Int64
}

func (c *blobCopier) copyAll(ctx context.Context, blobs []blobMove, allowMissing bool) error {
	if c.done == nil {
		c.done = map[string]bool{}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBlobs)
	for _, b := range blobs {
		if c.done[b.location] {
			continue
		}
		c.done[b.location] = true
		group.Go(func() error {
			err := b.copy(ctx)
			lost, isLost := errors.AsType[*content.LostError](err)
			switch {
			case b.isArchive && errors.Is(err, blob.ErrNotFound):
				// Archives expire by design.
				c.lostArchives.Add(1)
			case isLost && allowMissing:
				c.lostFiles.Add(1)
			case isLost:
				return fmt.Errorf("%w: %s is missing or damaged", ErrMissing, lost.Address)
			default:
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
