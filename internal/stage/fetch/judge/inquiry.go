package judge

import (
	"cmp"
	"context"
	"slices"

	"trawl/internal/state/frontier"
)

// finding is what an inquiry makes of a suspect's loss.
type finding int

const (
	// pageChanged means that the loss is the page's own.
	pageChanged finding = iota
	// siteChanged means that pages of its kind share the loss, on a site that works.
	siteChanged
	// siteClosed means that the site gives the same non-answer wherever it is asked.
	siteClosed
)

const (
	// maxWitnesses bounds the pages that are heard for one verdict.
	maxWitnesses = 9
	// lead is how many more pages must say one thing than the other, for that to be what most pages say.
	lead = 3
	// It takes minShared pages with one loss to speak of most pages, and minDropped to hold
	// back a 404 or a redirect. Small sites drop several pages at once as a matter of course.
	minShared  = 3
	minDropped = 5
)

// votes counts the other pages that have a suspect's trouble, and those that are well.
type votes struct{ same, well int }

func (v *votes) add(suspect, other *sign) {
	same, well := suspect.testimony(other)
	if same {
		v.same++
	}
	if well {
		v.well++
	}
}

// inquire finds whether the suspect with sign i is alone in its loss.
func (j *Judge) inquire(ctx context.Context, i int, near frontier.Request) (finding, error) {
	s := j.signs[i]
	// An outage may begin within a batch, so only what was heard since the last intact page is recent.
	start := i
	for start > 0 && j.signs[start-1].Loss != intact {
		start--
	}
	var all, recent votes
	for k := range j.signs {
		other := &j.signs[k]
		// Any page can show that the site has not become one page. Other losses are compared within a kind.
		if other.Page == s.Page || other.Kind != s.Kind && (s.Loss == stripped || s.Loss >= missing) {
			continue
		}
		all.add(&s, other)
		if k >= start {
			recent.add(&s, other)
		}
	}
	if recent.same+recent.well == 0 {
		// One suspect at the end of a batch is judged by the pages before it.
		recent = all
	}
	if s.Loss == stripped {
		if all.well > all.same && recent.well > recent.same {
			return pageChanged, nil
		}
		return j.askWhetherMost(ctx, &s, start, near, all)
	}
	// Pages that are well may come from a cache, so they do not excuse writing one page into several records.
	if s.Writes && s.Loss < missing && all.same+1 >= minShared {
		return siteClosed, nil
	}
	// A page that merely has new values is not worth a request.
	if recent.well > 0 || s.Loss == changed && recent.same == 0 {
		return pageChanged, nil
	}
	return j.askWhetherAll(ctx, &s, start, near)
}

// askWhetherAll hears witnesses until one is well: first of the suspect's kind, and then of others.
func (j *Judge) askWhetherAll(ctx context.Context, s *sign, start int, near frontier.Request) (finding, error) {
	peers, others, err := j.candidates(ctx, s, near)
	if err != nil {
		return 0, err
	}
	var v votes
	for _, group := range [][]*frontier.Page{peers[:min(len(peers), minDropped)], others[:min(len(others), maxWitnesses-minDropped)]} {
		kindShares := v.same+1 >= minDropped
		if err := j.poll(ctx, s, start, group, &v, func() bool { return v.well > 0 }); err != nil {
			return 0, err
		}
		switch {
		case v.well > 0 && kindShares:
			return siteChanged, nil
		case v.well > 0:
			return pageChanged, nil
		}
	}
	if v.same == 0 {
		return pageChanged, nil
	}
	return siteClosed, nil
}

// askWhetherMost hears witnesses of the suspect's kind until one side leads. A batch may hold just the
// pages that changed, so its own votes decide only if it covers at least half of the kind.
func (j *Judge) askWhetherMost(ctx context.Context, s *sign, start int, near frontier.Request, batch votes) (finding, error) {
	peers, _, err := j.candidates(ctx, s, near)
	if err != nil || len(peers)+1 < minShared {
		return pageChanged, err
	}
	v := batch
	if 2*(batch.same+batch.well) < len(peers) || batch.same < batch.well {
		v = votes{}
		err = j.poll(ctx, s, start, peers[:min(len(peers), maxWitnesses)], &v, func() bool { return v.same-v.well >= lead || v.well-v.same >= lead })
	}
	if v.same+1 >= minShared && v.same+1 > v.well {
		return siteChanged, err
	}
	return pageChanged, err
}

// poll adds the witnesses' votes until there are enough. One that has answered since start is not asked again.
func (j *Judge) poll(ctx context.Context, s *sign, start int, witnesses []*frontier.Page, v *votes, enough func() bool) error {
	for _, page := range witnesses {
		if enough() {
			break
		}
		id := pageHash(&page.Request)
		k := slices.IndexFunc(j.signs[start:], func(other sign) bool { return other.Page == id })
		if k < 0 {
			c, err := j.witnesses.Ask(ctx, &frontier.Task{Request: page.Request, Yield: page.Yield})
			if err != nil {
				return err
			}
			k, j.signs = len(j.signs)-start, append(j.signs, j.rules.signOf(c))
		}
		v.add(s, &j.signs[start+k])
	}
	return nil
}

// candidates returns the pages that could be a suspect's witnesses: those of its kind, and the rest. They are
// shuffled, in the same way for all suspects so that these share their witnesses, and anew for each attempt.
func (j *Judge) candidates(ctx context.Context, s *sign, near frontier.Request) (peers, others []*frontier.Page, err error) {
	if j.known == nil {
		j.known, err = j.witnesses.Known(ctx, near)
	}
	for i := range j.known {
		page := &j.known[i]
		was, known := past(&page.Yield)
		// A POST may do something, and a cursor may have lapsed.
		standing := page.State == frontier.Done || page.State == frontier.Pending || page.Doubt.Visits > 0
		switch {
		case !known || !standing || page.Kind != frontier.KindPage || page.Method != "" || page.Cursor || pageHash(&page.Request) == s.Page:
		case was.kind == s.Kind:
			peers = append(peers, page)
		default:
			others = append(others, page)
		}
	}
	rank := func(p *frontier.Page) uint32 { return hash(hash(hashStart+uint32(s.Attempts), p.URL), "shuffle") }
	for _, pages := range [][]*frontier.Page{peers, others} {
		slices.SortFunc(pages, func(a, b *frontier.Page) int { return cmp.Compare(rank(a), rank(b)) })
	}
	return peers, others, err
}
