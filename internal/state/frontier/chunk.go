package frontier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// queue is one of a lane's three lists of chunks. Its value begins the sort keys of those chunks, so that
// each list can be read in its own order.
type queue string

const (
	// queueNew is due at once, and sorts by priority and then depth.
	queueNew queue = "queue#new#"
	// queueRetry and queueRevisit sort by due time.
	queueRetry   queue = "queue#retry#"
	queueRevisit queue = "queue#revisit#"
)

// A chunk is full at either size.
const (
	chunkEntries = 64
	chunkBytes   = 64 << 10
)

// chunk is a few URLs of one lane that are due together.
type chunk struct {
	Due stamp.Time `json:"due"`
	// Again is set in a chunk that reopens finished URLs. It keeps each entry until its URL has been
	// observed after this time. Otherwise a pop could drop the entry in the moment between the chunk's
	// write and the write that makes the URL due.
	Again    stamp.Time `json:"again,omitempty"`
	Priority int        `json:"priority,omitempty"`
	Depth    int        `json:"depth,omitempty"`
	// Origin is left off the entries' URLs, and an entry omits a parent that repeats the one before. A
	// chunk is billed by the kilobyte, when written and again when deleted.
	Origin  string    `json:"origin"`
	Entries []Request `json:"entries"`
}

// noParent marks an entry without a parent, since an empty one means "as the entry before".
const noParent = "-"

func (c *chunk) pack(requests []Request) {
	relative := func(url string) string {
		if rest, ok := strings.CutPrefix(url, c.Origin); ok && strings.HasPrefix(rest, "/") {
			return rest
		}
		return url
	}
	c.Entries = make([]Request, len(requests))
	parent := ""
	for i, r := range requests {
		r.URL, r.Priority, r.Depth, r.Lastmod = relative(r.URL), 0, 0, 0
		if r.Parent == parent {
			r.Parent = ""
		} else {
			parent, r.Parent = r.Parent, cmp.Or(relative(r.Parent), noParent)
		}
		c.Entries[i] = r
	}
}

func (s *Shard) unpack(c *chunk) ([]located, error) {
	absolute := func(url string) string {
		if strings.HasPrefix(url, "/") {
			return c.Origin + url
		}
		return url
	}
	entries := make([]located, len(c.Entries))
	parent := ""
	for i, r := range c.Entries {
		if r.Parent == noParent {
			parent = ""
		} else if r.Parent != "" {
			parent = absolute(r.Parent)
		}
		r.URL, r.Parent, r.Priority, r.Depth = absolute(r.URL), parent, c.Priority, c.Depth
		var err error
		entries[i], err = s.locate(r)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// keeps reports whether the chunk's entry for a page still stands for work.
func (c *chunk) keeps(page *table.Row[Page]) bool {
	p := &page.Value
	return !page.Exists() || p.Due != 0 && p.Due <= c.Due || p.Observed < c.Again
}

// entry is a request on its way into a queue.
type entry struct {
	located
	queue      queue
	due, again stamp.Time
	// group is that of the page's seat, if it has one.
	group string
}

// enqueue writes entries as chunks, and returns when each host's lane has become due. The pages of a
// group are kept together, in their chunks and in the queue, so that a batch writes few groups.
func (u *Update) enqueue(ctx context.Context, entries []entry) (wakes, error) {
	type run struct {
		host            string
		queue           queue
		due, again      stamp.Time
		priority, depth int
		group           string
	}
	var order []run
	runs := map[run][]entry{}
	for _, e := range entries {
		r := run{host: e.url.Host(), queue: e.queue, due: e.due, again: e.again, priority: e.Priority, depth: e.Depth}
		if u.lease.ID == "" {
			// A walk meets a group's pages a few at a time. Only chunks of their own bring them together again.
			r.group = e.group
		}
		if runs[r] == nil {
			order = append(order, r)
		}
		if e.queue != queueNew {
			e.Parent = "" // The URL's item has it by now.
		}
		runs[r] = append(runs[r], e)
	}
	var rows []*table.Row[chunk]
	woken, id := wakes{}, table.NewID()
	for _, r := range order {
		woken.of(r.host).due(r.queue, r.due)
		rank := ""
		if r.queue == queueNew {
			rank = fmt.Sprintf("%04d#%06d#", SitemapPriority-r.priority, r.depth)
		}
		rest := runs[r]
		origin := rest[0].url.Origin()
		slices.SortStableFunc(rest, func(a, b entry) int { return strings.Compare(a.group, b.group) })
		for len(rest) > 0 {
			requests := nextChunk(rest)
			c := chunk{Due: r.due, Again: r.again, Priority: r.priority, Depth: r.depth, Origin: origin}
			c.pack(requests)
			sk := fmt.Sprintf("%s%s%s#%s%s%03d", r.queue, rank, r.due, rest[0].group, id, len(rows))
			rows, rest = append(rows, &table.Row[chunk]{Key: table.Key{PK: u.partition(r.host), SK: sk}, Value: c}), rest[len(requests):]
		}
	}
	// The keys are new, so a conflict can only be with this same write, from an unconfirmed first try.
	if _, err := u.chunks.Put(ctx, rows...); err != nil {
		return nil, fmt.Errorf("write chunks: %w", err)
	}
	return woken, nil
}

// nextChunk returns the requests of as many entries as fit one chunk, but leaves out a group that fits only in part.
func nextChunk(entries []entry) []Request {
	var requests []Request
	for _, e := range entries[:min(len(entries), chunkEntries)] {
		requests = append(requests, e.Request)
	}
	n := fitInChunk(requests)
	if n < len(entries) && entries[n].group != "" && entries[n].group != entries[0].group {
		n = slices.IndexFunc(entries, func(e entry) bool { return e.group == entries[n].group })
	}
	return requests[:n]
}

// fitInChunk is how many of the requests go into one chunk.
func fitInChunk(requests []Request) int {
	size := 0
	for i, r := range requests {
		size += r.size()
		if i == chunkEntries || i > 0 && size > chunkBytes {
			return i
		}
	}
	return len(requests)
}

func (r *Request) size() int {
	size := len(r.URL) + len(r.Parent) + len(r.Body)
	for name, value := range r.Carry {
		size += len(name) + len(value)
	}
	return size
}

// sweep removes the entries that no longer stand for work, and deletes the chunks that are then empty.
// pages holds the items that were already read, and those in movedOn need not be. A chunk that another
// worker changed meanwhile is left for the next pop.
func (s *Shard) sweep(ctx context.Context, chunks []*table.Row[chunk], pages map[table.Key]*table.Row[Page], movedOn dueTimes) error {
	chunks = slices.DeleteFunc(chunks, func(c *table.Row[chunk]) bool { return !c.Exists() })
	entries, err := s.readEntries(ctx, chunks, pages, movedOn)
	if err != nil {
		return err
	}
	var empty, shorter []*table.Row[chunk]
	for i, c := range chunks {
		var kept []Request
		for _, e := range entries[i] {
			if c.Value.keeps(pages[e.key]) {
				kept = append(kept, e.Request)
			}
		}
		if len(kept) == 0 {
			empty = append(empty, c)
		} else if len(kept) < len(c.Value.Entries) {
			c.Value.pack(kept)
			shorter = append(shorter, c)
		}
	}
	if _, err := s.chunks.Delete(ctx, empty...); err != nil {
		return fmt.Errorf("delete chunks: %w", err)
	}
	if _, err := s.chunks.Put(ctx, shorter...); err != nil {
		return fmt.Errorf("shorten chunks: %w", err)
	}
	return nil
}

// readEntries unpacks chunks, and adds to pages the items that it lacks. It leaves out the revisits that have moved on.
func (s *Shard) readEntries(ctx context.Context, chunks []*table.Row[chunk], pages map[table.Key]*table.Row[Page], movedOn dueTimes) ([][]located, error) {
	entries := make([][]located, len(chunks))
	var keys []table.Key
	for i, c := range chunks {
		var err error
		entries[i], err = s.unpack(&c.Value)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(c.SK, string(queueRevisit)) && c.Value.Again == 0 {
			entries[i] = slices.DeleteFunc(entries[i], func(e located) bool { return movedOn[e.key] > c.Value.Due })
		}
		for _, e := range entries[i] {
			if pages[e.key] == nil {
				keys = append(keys, e.key)
			}
		}
	}
	rows, err := s.pages.Get(ctx, keys)
	for _, row := range rows {
		pages[row.Key] = row
	}
	return entries, err
}
