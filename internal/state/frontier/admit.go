package frontier

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// admitSize is how many links are written together. What is admitted of a huge sitemap then survives a
	// crash or a spent budget.
	admitSize = 512
	// sampleSize is how many links beyond a limit are looked up, to tell whether the limit really kept
	// anything out or they were known already. The rest are assumed to be new.
	sampleSize = 128
)

// Cut is a link that a limit kept out.
type Cut struct {
	Parent string
	Reason Reason
}

// Admit queues the requests that are new. They must be in scope.
func (u *Update) Admit(ctx context.Context, requests []Request) ([]Cut, error) {
	var cuts []Cut
	var links []located
	first := map[table.Key]int{}
	sampled := 0
	for _, r := range requests {
		p, err := u.locate(r)
		if err != nil {
			return nil, err
		}
		if i, repeat := first[p.key]; repeat {
			fromDead, lastmod := r.FromDead && links[i].FromDead, max(r.Lastmod, links[i].Lastmod)
			if r.Depth < links[i].Depth || !r.Pass.IsZero() && links[i].Pass.IsZero() {
				links[i] = p
			}
			links[i].FromDead, links[i].Lastmod = fromDead, lastmod
			continue
		}
		if u.Knows(&r, p.url.Host(), p.key.SK[len(pagePrefix):]) {
			continue
		}
		if reason := u.limit(&r); reason != "" && !r.Seed && r.Pass.IsZero() {
			sampled++
			if sampled > sampleSize {
				cuts = append(cuts, Cut{r.Parent, reason})
				continue
			}
		}
		first[p.key], links = len(links), append(links, p)
	}
	for ; len(links) > 0; links = links[min(len(links), admitSize):] {
		if u.AdmitUntil != 0 && stamp.Now() > u.AdmitUntil {
			if posted, err := u.postRest(ctx, links); posted || err != nil {
				return cuts, err
			}
		}
		cut, err := u.admit(ctx, links[:min(len(links), admitSize)])
		if err != nil {
			return nil, fmt.Errorf("admit URLs: %w", err)
		}
		cuts = append(cuts, cut...)
	}
	return cuts, nil
}

// postRest leaves links in the inbox for claim to admit. It declines if a limit may cut some, because a
// cut has to be noted on the page that has the link.
func (u *Update) postRest(ctx context.Context, links []located) (posted bool, err error) {
	room, err := u.quotaLeft(ctx)
	if err != nil || room < len(links) || slices.ContainsFunc(links, func(p located) bool { return u.tooDeep(&p.Request) }) {
		return false, err
	}
	requests := make([]Request, len(links))
	for i := range links {
		requests[i] = links[i].Request
	}
	return true, u.Post(ctx, requests)
}

// limit names the limit that would keep a new URL out, as far as this worker knows.
func (s *Shard) limit(r *Request) Reason {
	switch {
	case s.tooDeep(r):
		return ReasonMaxDepth
	case r.Kind == KindPage && s.quota.full():
		return ReasonMaxPages
	}
	return ""
}

func (s *Shard) tooDeep(r *Request) bool {
	return s.crawl.Scope.MaxDepth >= 0 && r.Depth > s.crawl.Scope.MaxDepth
}

// admit reads before it writes, because a refused write is billed too.
func (u *Update) admit(ctx context.Context, links []located) (cuts []Cut, err error) {
	read := u.Shard.pages.items.Get
	if slices.ContainsFunc(links, func(link located) bool { return link.Lastmod != 0 }) {
		// Only a lastmod is compared with the time of the page's last visit.
		read = u.Shard.pages.Get
	}
	rows, err := read(ctx, keysOf(links))
	if err != nil {
		return nil, err
	}
	counted := func(i int) bool {
		return (!rows[i].Exists() || rows[i].Value.revivedBy(&links[i].Request)) && links[i].Kind == KindPage && !u.tooDeep(&links[i].Request)
	}
	wanted, cursors := 0, 0
	for i := range links {
		if counted(i) {
			wanted++
			if links[i].Cursor {
				cursors++
			}
		}
	}
	vacant, err := u.takeReserved(ctx, cursors)
	if err != nil {
		return nil, err
	}
	room, err := u.takeQuota(ctx, wanted-vacant)
	if err != nil {
		return nil, err
	}
	cut, paid := make([]bool, len(links)), make([]bool, len(links))
	for i := range links {
		switch {
		case counted(i) && links[i].Cursor && vacant > 0:
			vacant--
		case counted(i) && room > 0:
			paid[i], room = !rows[i].Exists(), room-1
		case counted(i):
			cut[i], cuts = true, append(cuts, Cut{links[i].Parent, ReasonMaxPages})
		case !rows[i].Exists() && u.tooDeep(&links[i].Request):
			cut[i], cuts = true, append(cuts, Cut{links[i].Parent, ReasonMaxDepth})
		}
	}
	now, created := stamp.Now(), make([]bool, len(links))
	err = u.apply(ctx, rows, func(i int, row *table.Row[Page]) (*entry, bool) {
		link, p := links[i], &row.Value
		created[i] = !cut[i] && !row.Exists()
		switch {
		case created[i]:
			*p = Page{Request: link.Request, State: Pending, Due: now}
			return &entry{located: link, queue: queueNew, due: now}, true
		case cut[i]:
			return nil, false
		}
		changed, fetchNow := p.noteLink(&link.Request)
		if u.updateFromLink(p, &link.Request) || fetchNow {
			return reopened(p, link, now), true
		}
		forward, moved := u.noteLastmod(p, link, now)
		return forward, changed || moved
	})
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if created[i] {
			u.Admitted++
		} else if paid[i] {
			u.quota.credit.Add(1)
		}
		if row.Exists() {
			u.remember(&links[i], &row.Value)
		}
	}
	return cuts, nil
}

// reopened makes a page start afresh, and returns its entry.
func reopened(p *Page, at located, now stamp.Time) *entry {
	p.reopen(now)
	at.Request = p.Request
	return &entry{located: at, queue: queueNew, due: now, again: max(now, p.Observed+1)}
}

// updateFromLink updates a known page from a link that says more about it, and
// reports whether the page must be fetched again.
func (s *Shard) updateFromLink(p *Page, link *Request) (again bool) {
	if p.retired() {
		again = p.revivedBy(link)
		if again {
			p.Request, p.Dead = *link, Death{}
		}
		return again
	}
	// A shorter path brings the page's own links back within max_depth.
	if s.crawl.Scope.MaxDepth >= 0 && link.Depth < p.Depth {
		p.Depth, again = link.Depth, true
	}
	if link.Seed && !p.Seed && (len(link.Carry) > 0 || p.Reason == ReasonOutOfScope) {
		p.Seed, p.Hops, p.Parent, again = true, link.Hops, link.Parent, true
	}
	if !link.Pass.after(p.Pass) {
		return again
	}
	// Carried values follow the page that first gave them, so that two listings don't take turns.
	carried := len(link.Carry) > 0 && !maps.Equal(link.Carry, p.Carry) && (p.Pass.IsZero() || link.Parent == p.Parent)
	// A page that was an ordinary link of this parent joins its chain once the crawl has `unlisted: gone`.
	p.Cursor = p.Cursor || link.Listing != "" && !p.Seed && link.Parent == p.Parent
	if carried || link.Cursor && p.Cursor {
		p.Listing = link.Listing
		p.Carry, p.Parent, again = link.Carry, link.Parent, true
		p.Pass, p.PassEnds, p.Progress = link.Pass, link.PassEnds, link.Progress
	}
	return again
}
