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
}

// enqueue writes entries as chunks, and returns when each host's lane has become due.
func (s *Shard) enqueue(ctx context.Context, entries []entry) (wakes, error) {
	type group struct {
		host            string
		queue           queue
		due, again      stamp.Time
		priority, depth int
	}
	var order []group
	groups, origins := map[group][]Request{}, map[group]string{}
	for _, e := range entries {
		g := group{e.url.Host(), e.queue, e.due, e.again, e.Priority, e.Depth}
		if groups[g] == nil {
			order, origins[g] = append(order, g), e.url.Origin()
		}
		if e.queue != queueNew {
			e.Parent = "" // The URL's item has it by now.
		}
		groups[g] = append(groups[g], e.Request)
	}
	var rows []*table.Row[chunk]
	woken, id := wakes{}, table.NewID()
	for _, g := range order {
		woken.of(g.host).due(g.queue, g.due)
		rank := ""
		if g.queue == queueNew {
			rank = fmt.Sprintf("%04d#%06d#", SitemapPriority-g.priority, g.depth)
		}
		for rest := groups[g]; len(rest) > 0; {
			n := fitInChunk(rest)
			c := chunk{Due: g.due, Again: g.again, Priority: g.priority, Depth: g.depth, Origin: origins[g]}
			c.pack(rest[:n])
			sk := fmt.Sprintf("%s%s%s#%s%03d", g.queue, rank, g.due, id, len(rows))
			rows, rest = append(rows, &table.Row[chunk]{Key: table.Key{PK: s.partition(g.host), SK: sk}, Value: c}), rest[n:]
		}
	}
	// The keys are new, so a conflict can only be with this same write, from an unconfirmed first try.
	if _, err := s.chunks.Put(ctx, rows...); err != nil {
		return nil, fmt.Errorf("write chunks: %w", err)
	}
	return woken, nil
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
// pages holds the items that were already read. A chunk that another worker changed meanwhile is left for
// the next pop.
func (s *Shard) sweep(ctx context.Context, chunks []*table.Row[chunk], pages map[table.Key]*table.Row[Page]) error {
	chunks = slices.DeleteFunc(chunks, func(c *table.Row[chunk]) bool { return !c.Exists() })
	entries, err := s.readEntries(ctx, chunks, pages)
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
		} else if len(kept) < len(entries[i]) {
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

// readEntries unpacks chunks, and adds to pages the items that it lacks.
func (s *Shard) readEntries(ctx context.Context, chunks []*table.Row[chunk], pages map[table.Key]*table.Row[Page]) ([][]located, error) {
	entries := make([][]located, len(chunks))
	var keys []table.Key
	for i, c := range chunks {
		var err error
		entries[i], err = s.unpack(&c.Value)
		if err != nil {
			return nil, err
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
