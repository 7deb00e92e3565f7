package frontier

import (
	"context"
	"maps"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// batch gathers a draft's tasks from a lane's backlogs.
type batch struct {
	shard *Shard
	draft *Draft
	limit int
	// hasRoom reports whether max_pages admits another page. It is read at most once.
	hasRoom func() (bool, error)

	// chunks and pages hold what has been read, and taken the URLs that are in the draft.
	chunks []*table.Row[chunk]
	pages  map[table.Key]*table.Row[Page]
	taken  map[table.Key]bool
	bytes  int
	full   bool
}

// candidate is a task that a backlog has ready.
type candidate struct {
	Task
	key table.Key
	// suspect is set for a page that a lease has died with.
	suspect bool
}

// fill takes one task from each backlog in turn. Each kind of work so gets an equal share
// of the batch, and of however much of it there is time and budget for.
func (b *batch) fill(ctx context.Context, backlogs []*backlog) error {
	for i := 0; len(backlogs) > 0 && !b.full; {
		i %= len(backlogs)
		from := backlogs[i]
		switch {
		case len(from.ready) > 0:
			b.take(from)
			i++
		case len(from.unread) > 0:
			if err := b.read(ctx, from, (b.limit-len(b.draft.Tasks))/len(backlogs)); err != nil {
				return err
			}
		default:
			backlogs = slices.Delete(backlogs, i, i+1)
		}
	}
	return nil
}

// read looks up the URLs of enough of a backlog's chunks for about want tasks.
func (b *batch) read(ctx context.Context, from *backlog, want int) error {
	if from.sitemaps {
		want = min(want, maxSitemaps)
	}
	chunks := b.pick(from, want)
	b.chunks = append(b.chunks, chunks...)
	entries, err := b.shard.readEntries(ctx, chunks, b.pages, nil)
	if err != nil {
		return err
	}
	if err := b.shard.retireEnded(ctx, chunks, entries, b.pages); err != nil {
		return err
	}
	for i, c := range chunks {
		b.draft.Chunks = append(b.draft.Chunks, c.SK)
		for _, e := range entries[i] {
			if page := b.pages[e.key]; c.Value.keeps(page) {
				task := page.Value.task(e.Request, &c.Value)
				if task.Basis.Seated {
					task.Basis.Before = b.shard.before(&page.Value)
					// The links of a page that is read in full then need not be looked up again.
					b.shard.remember(&e, &page.Value)
				}
				from.ready = append(from.ready, candidate{task, e.key, page.Value.Strikes > 0})
			}
		}
	}
	return b.heedMaxPages(ctx, from)
}

// pick takes chunks with about want entries off a backlog. Where pages have seats, it passes over the revisits
// that would fit the batch only in part, unless they are its first. Otherwise each batch would cut into the
// next chunk, and in time hold a few pages of each of many groups.
func (b *batch) pick(from *backlog, want int) (chunks []*table.Row[chunk]) {
	whole := from.queue == queueRevisit && b.shard.crawl.RewriteUnchanged > 0
	room := b.room()
	if whole && len(b.draft.Tasks) == 0 {
		// The first few show how large the host's tasks are.
		want = min(want, sampleTasks)
	}
	for size := 0; len(from.unread) > 0 && size < max(1, want); from.unread = from.unread[1:] {
		entries := len(from.unread[0].Value.Entries)
		if whole && (from.began || size > 0) && size+entries > room {
			continue
		}
		chunks, size = append(chunks, from.unread[0]), size+entries
	}
	return chunks
}

// room is how many more tasks the batch can take, if they are as large as those that it has.
// Reading more is a waste: a page that is left out is read again when the lease is released, and by the next pop.
func (b *batch) room() int {
	tasks := len(b.draft.Tasks)
	if tasks == 0 {
		return b.limit
	}
	return min(b.limit-tasks, (maxBatchBytes-b.bytes)/(b.bytes/tasks+1))
}

// heedMaxPages skips sitemaps while there is no room for what they list. Once there is
// room, it has a page whose links were cut downloaded whole, since a 304 would hide them.
func (b *batch) heedMaxPages(ctx context.Context, from *backlog) error {
	var skipped []Outcome
	for i := range from.ready {
		task := &from.ready[i].Task
		sitemap := task.Request.Kind != KindPage
		if !sitemap && !task.Marked(GroupCut, ReasonMaxPages) {
			continue
		}
		room, err := b.hasRoom()
		switch {
		case err != nil:
			return err
		case room && task.Marked(GroupCut, ReasonMaxPages):
			task.Validators = Validators{}
		case !room && sitemap:
			at := max(stamp.Now(), task.Basis.Observed+1, task.Basis.Floor)
			skipped = append(skipped, Outcome{Request: task.Request, Basis: task.Basis, At: at, Result: Skip, Reason: ReasonMaxPages})
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	from.ready = slices.DeleteFunc(from.ready, func(c candidate) bool { return c.Request.Kind != KindPage })
	update := b.shard.Begin(LeaseRef{RunBegan: b.draft.RunBegan})
	err := update.Complete(ctx, skipped)
	maps.Copy(b.pages, update.pages)
	return err
}

// take moves a backlog's next task into the draft, unless it has to wait for a later batch.
func (b *batch) take(from *backlog) {
	c, tasks := from.ready[0], len(b.draft.Tasks)
	from.ready = from.ready[1:]
	if b.taken[c.key] || c.suspect && tasks > 0 {
		return
	}
	// When depth is limited, new pages go one depth at a time, so that none is first reached the long way.
	if from.queue == queueNew && b.shard.crawl.Scope.MaxDepth >= 0 {
		if from.began && c.Request.Depth != from.depth {
			return
		}
	}
	from.began, from.depth = true, c.Request.Depth
	c.Basis.LastmodTrusted = c.Request.Lastmod != 0 && b.draft.lane.Value.TrustsLastmod()
	b.taken[c.key], b.draft.Tasks = true, append(b.draft.Tasks, c.Task)
	b.draft.Alone = b.draft.Alone || c.suspect
	b.bytes += c.Request.size() + refBytes*len(c.Records)
	if c.Basis.Before != nil {
		b.bytes += beforeBytes
	}
	b.full = c.suspect || tasks+1 == b.limit || b.bytes > maxBatchBytes || from.sitemaps && tasks+1 == maxSitemaps
}
