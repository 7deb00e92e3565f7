package frontier

import (
	"trawl/internal/port/stamp"
)

// A sitemap's lastmod is often wrong: it never moves, or it moves each time the file is made. So under an
// adaptive rule, a lastmod that moves brings its page forward, and each visit then shows whether it was true.
// The lane counts its pages by that proof. Only where nearly all are true does an unmoved lastmod put a visit off.

const (
	// maxFalseAlarms is how many visits in a row a lastmod may bring forward for nothing. It is then
	// ignored until the page changes.
	maxFalseAlarms = 3
	// A host's lastmod is trusted once it has been true of minProofs pages, and of provedPerFault for each that it was wrong about.
	minProofs      = 3
	provedPerFault = 10
)

// groupLastmod counts a lane's pages by their Proof.
const groupLastmod = "lastmod"

// Proof is how a page's lastmod last turned out. It is empty until there has been a test of it.
type Proof string

const (
	// ProvedTrue says that it moved when the page changed.
	ProvedTrue Proof = "true"
	// ProvedStuck says that the page changed, and it has not moved.
	ProvedStuck Proof = "stuck"
	// ProvedNoisy says that it keeps moving while the page stays the same.
	ProvedNoisy Proof = "noisy"
)

// SitemapWord is what has come of a page's lastmod.
type SitemapWord struct {
	// Announced is when it was seen to move. It is zero once a visit has looked.
	Announced   stamp.Time `json:"announced,omitempty"`
	FalseAlarms int        `json:"false_alarms,omitempty"`
	Proof       Proof      `json:"proof,omitempty"`
	// PutOff is set while the page waits its longest period on the sitemap's word.
	PutOff bool `json:"put_off,omitempty"`
}

// after returns the word with one more visit, which may have found the page changed.
func (w SitemapWord) after(o *Outcome, changed bool) SitemapWord {
	// A lastmod that is only a day counts as that day's end. Until then the page can change behind it.
	lastmod := o.Request.Lastmod
	settled := lastmod != 0 && lastmod <= o.At
	switch {
	case changed && w.Announced != 0:
		w = SitemapWord{Proof: ProvedTrue}
	case changed && settled:
		w = SitemapWord{Proof: ProvedStuck}
	case w.Announced == 0, o.At < w.Announced:
		// A request that was sent before the announcement says nothing about it.
	case o.Succeeded():
		w.Announced, w.FalseAlarms = 0, w.FalseAlarms+1
		if w.FalseAlarms >= maxFalseAlarms {
			w.Proof = ProvedNoisy
		}
	default:
		w.Announced = 0
	}
	believed := o.Basis.LastmodTrusted && (w.Proof == "" || w.Proof == ProvedTrue)
	// A lastmod says nothing of the later pages of a chain.
	w.PutOff = believed && settled && w.Announced == 0 && o.Succeeded() && !o.More
	return w
}

// TrustsLastmod reports whether the host's lastmod has proved true.
func (l *Lane) TrustsLastmod() bool {
	pages := func(proof Proof) int { return max(0, l.Counts[groupLastmod+":"+string(proof)]) }
	return pages(ProvedTrue) >= max(minProofs, provedPerFault*(pages(ProvedStuck)+pages(ProvedNoisy)))
}

// noteLastmod applies a sitemap's link to a known page. It returns the entry that brings the
// page forward, if one is needed, and whether the page is to be written.
func (s *Shard) noteLastmod(p *Page, link located, now stamp.Time) (next *entry, write bool) {
	word := &p.Changes.Sitemap
	if link.Lastmod <= p.Lastmod || word.Proof == ProvedNoisy || p.retired() {
		return nil, false
	}
	rule, adaptive := s.adaptiveRule(&p.Request, link.url)
	if !adaptive {
		return nil, false
	}
	// The first lastmod that a page meets has not moved, and a page may be seen to change before its sitemap is read.
	explained := p.Lastmod == 0
	if word.Proof == ProvedStuck && link.Lastmod > p.Changes.Last.Add(-rule.Every) {
		word.Proof, explained = ProvedTrue, true
	}
	p.Lastmod = link.Lastmod
	if p.Fetched == 0 || p.State == Skipped || explained && link.Lastmod <= p.Fetched {
		return nil, true
	}
	word.Announced, word.PutOff = now, false
	soonest := p.Observed.Add(rule.Min)
	switch {
	case p.queue() != queueRevisit, p.Due <= max(now, soonest):
		return nil, true
	case soonest <= now:
		// Unlike a revisit, a reopened page is fetched by the run that has read the sitemap.
		return reopened(p, link, now), true
	}
	p.Due, p.Period = roundedUp(soonest, now), MillisOf(rule.Min)
	link.Request = p.Request
	return &entry{located: link, queue: queueRevisit, due: p.Due, again: max(now, p.Observed+1)}, true
}
