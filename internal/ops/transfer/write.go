package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"trawl/internal/port/table"
	"trawl/internal/state/regions"
)

// writeSize bounds the writes of one call.
const writeSize = 256

// writer is one attempt at a copy. It writes past the budget's meter: the user has been told the price.
type writer struct {
	route
	options Options
	note    regions.Arrival
	// resumed is set if the target holds the items of an earlier attempt.
	resumed bool
	blobs   blobCopier
	done    int
}

// writeItems makes the target's items those of the source, and sums up what it has read.
func (w *writer) writeItems(ctx context.Context) (read fingerprint, _ error) {
	for _, name := range itemTables() {
		if w.resumed {
			if err := w.dropStale(ctx, name); err != nil {
				return read, err
			}
		}
		err := w.scan(ctx, w.from.Unmetered, name, func(items []table.Item) error {
			for _, it := range items {
				read.add(name, it)
			}
			return w.writePage(ctx, name, items)
		})
		if err != nil {
			return read, err
		}
	}
	if n := w.blobs.lostFiles.Load(); n > 0 {
		w.options.Say("warning: files and long texts that the source has lost are missing in the target too: %d", n)
	}
	if n := w.blobs.lostArchives.Load(); n > 0 {
		w.options.Say("warning: archive files that have expired, or are on another machine, were not copied: %d", n)
	}
	return read, nil
}

func (w *writer) writePage(ctx context.Context, name table.Name, items []table.Item) error {
	var blobs []blobMove
	for i, it := range items {
		moved, named, err := w.translate(name, it)
		if err != nil {
			return err
		}
		items[i], blobs = moved, append(blobs, named...)
	}
	if err := w.blobs.copyAll(ctx, blobs, w.options.AllowMissing); err != nil {
		return err
	}
	return w.put(ctx, w.to.Unmetered, name, items)
}

// put writes items in place of whatever the store has under their keys.
func (w *writer) put(ctx context.Context, store table.Store, name table.Name, items []table.Item) error {
	for some := range slices.Chunk(items, writeSize) {
		if err := w.to.Control.ConfirmArrival(ctx, w.note); err != nil {
			return err
		}
		writes := make([]table.Write, len(some))
		for i, it := range some {
			writes[i].Item = it
		}
		// A refused write is billed too, so where many would be refused the items are read first.
		refused, err := writeOver(ctx, store, name, writes, w.resumed)
		if err == nil && len(refused) > 0 {
			refused, err = writeOver(ctx, store, name, refused, true)
		}
		if err != nil {
			return fmt.Errorf("write to %s: %w", w.to.Name, err)
		}
		if len(refused) > 0 {
			return fmt.Errorf("something else is writing the crawl in %s; stop it, and run the copy again", w.to.Name)
		}
		w.done += len(some)
		w.options.Progress(w.done)
	}
	return nil
}

// writeOver returns the writes whose conditions did not hold. With readFirst it
// takes each condition from the store, and leaves out the items that are there already.
func writeOver(ctx context.Context, store table.Store, name table.Name, writes []table.Write, readFirst bool) (refused []table.Write, _ error) {
	if readFirst {
		keys := make([]table.Key, len(writes))
		for i := range writes {
			keys[i] = writes[i].Key
		}
		stored, err := store.Get(ctx, name, keys)
		if err != nil {
			return nil, err
		}
		for i := range writes {
			writes[i].If = stored[i].Token
		}
		writes = slices.DeleteFunc(writes, func(w table.Write) bool { return w.If == w.Token })
	}
	if len(writes) == 0 {
		return nil, nil
	}
	for i, err := range store.Write(ctx, name, writes) {
		if errors.Is(err, table.ErrConflict) {
			refused = append(refused, writes[i])
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

// dropStale deletes what an earlier attempt wrote and the source has no longer, as when it was resumed in between.
func (w *writer) dropStale(ctx context.Context, name table.Name) error {
	target := table.Of[struct{}]{Store: w.to.Unmetered, Table: name}
	return w.scan(ctx, w.to.Unmetered, name, func(items []table.Item) error {
		if len(items) == 0 {
			return nil
		}
		rows := make([]*table.Row[struct{}], len(items))
		for i, it := range items {
			rows[i] = &table.Row[struct{}]{Key: it.Key, Token: it.Token}
		}
		originals, err := w.from.Unmetered.Get(ctx, name, table.Keys(rows))
		if err != nil {
			return err
		}
		var stale []*table.Row[struct{}]
		for i, original := range originals {
			if original.Token == "" || w.expired(original) {
				stale = append(stale, rows[i])
			}
		}
		if err := w.to.Control.ConfirmArrival(ctx, w.note); err != nil {
			return err
		}
		lost, err := target.Delete(ctx, stale...)
		if len(lost) > 0 {
			return regions.ErrOvertaken
		}
		return err
	})
}
