package frontier

import (
	"context"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Counts holds figures by name: a state, or a group and a name such as "failed:HTTP 404". A lane's counts
// are the sum over its pages as last seen, so that status need not read them.
type Counts map[string]int

// The groups of Counts, besides those named for a state.
const (
	// GroupSitemaps counts sitemaps by state.
	GroupSitemaps = "sitemaps"
	// GroupItems counts candidates for records, by rule.
	GroupItems = "items"
	// GroupMissing counts those without a value, by "rule field".
	GroupMissing = "missing"
	// GroupFiltered counts the items that failed their rule's where, by rule. They are not among GroupItems.
	GroupFiltered = "filtered"
	// GroupProblems counts dropped items and refused values, by "type: reason".
	GroupProblems = "problems"
	// GroupCut counts the pages that had links cut, by the limit or trap guard.
	GroupCut = "cut"
)

// CountVacated counts the dead pages that have no place under max_pages.
const CountVacated = "vacated"

// SitemapPrefix starts a reason in the counts when the URL is a sitemap, and not a page.
const SitemapPrefix = "sitemap: "

// Note adds n to one figure of a group.
func (c *Counts) Note(group, name string, n int) { c.add(group+":"+name, n) }

func (c *Counts) add(key string, n int) {
	if n == 0 {
		return
	}
	if *c == nil {
		*c = Counts{}
	}
	(*c)[key] += n
	if (*c)[key] == 0 {
		delete(*c, key)
	}
}

// Add adds other, times sign.
func (c *Counts) Add(other Counts, sign int) {
	for key, n := range other {
		c.add(key, sign*n)
	}
}

// Group returns one group's figures by name.
func (c Counts) Group(group string) map[string]int {
	figures := map[string]int{}
	for key, n := range c {
		if name, ok := strings.CutPrefix(key, group+":"); ok && n > 0 {
			figures[name] = n
		}
	}
	return figures
}

// Pages is how many pages are known, in any state.
func (c Counts) Pages() int { return c[Pending] + c[Done] + c[Failed] + c[Skipped] }

// count adds a page to the counts, or with a sign of -1 takes it out. A page that does not exist, or has
// retired, counts for nothing.
func (c *Counts) count(p *Page, sign int) {
	if p.State == "" || p.retired() {
		return
	}
	reason := string(p.Reason)
	if p.Kind == KindPage {
		c.add(p.State, sign)
	} else {
		c.Note(GroupSitemaps, p.State, sign)
		reason = SitemapPrefix + reason
	}
	if p.State != Done && p.Reason != "" {
		c.Note(p.State, reason, sign)
	}
	if p.Dead.Vacated {
		c.add(CountVacated, sign)
	}
	if proof := p.Changes.Sitemap.Proof; proof != "" {
		c.Note(groupLastmod, string(proof), sign)
	}
	c.Add(p.Tally, sign)
}

// recount adds up a lane's pages.
func (s *Shard) recount(ctx context.Context, host string) (Counts, error) {
	var counts Counts
	err := s.pages.items.Each(ctx, table.Range{PK: s.partition(host), Prefix: pagePrefix}, func(rows []*table.Row[Page]) error {
		for _, row := range rows {
			counts.count(&row.Value, 1)
		}
		return nil
	})
	return counts, err
}

// maxRecounted is the most pages that a lane recounts by itself; a larger one waits for a repair.
const maxRecounted = 20_000

// miscounted reports whether the counts may be wrong, and the lane is small and idle enough to recount.
func (l *Lane) miscounted() bool {
	pending := l.Counts[Pending] != 0 || l.Counts[GroupSitemaps+":"+Pending] != 0
	// A lane with a distant retry may rightly have pending pages. It is spared while it has revisits, or each would recount it.
	doubt := l.CountsInDoubt || pending && (l.Work == 0 || l.Revisit == 0)
	resting := l.Work == 0 || l.Work > stamp.Now().Add(10*time.Minute)
	return doubt && resting && l.Lease == nil && l.Counts.Pages() <= maxRecounted
}

// wakeIfMiscounted makes a miscounted lane due, so that the next pop recounts it.
func (l *Lane) wakeIfMiscounted() {
	if l.miscounted() {
		l.Work = stamp.Now()
	}
}

func (s *Shard) recountIfMiscounted(ctx context.Context, l *Lane) (err error) {
	if l.miscounted() {
		l.CountsInDoubt = false
		l.Counts, err = s.recount(ctx, l.Host)
	}
	return err
}
