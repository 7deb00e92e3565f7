package judge

import (
	"net/http"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

// loss is how an answer compares with the page's last good one.
type loss uint8

const (
	// silent is an answer that says nothing of the site: a failure, or a page with no past.
	silent loss = iota
	// intact is the page as it was, or changed in a way that no outage would bring about.
	intact
	// changed has other values, and retitled other words in its headline too. An outage looks like this to a crawl without rules.
	changed
	retitled
	// stripped has lost its records, or half of its fields.
	stripped
	// replaced is stripped, with another headline and not one value left of the old page.
	replaced
	// missing is a 404, and moved a redirect that the page did not make before.
	missing
	moved
)

// sign is what one answer says about its site. Signs are stored only while a verdict takes more than one lease.
type sign struct {
	// Page is a hash of the page's URL.
	Page uint32     `json:"page"`
	At   stamp.Time `json:"at"`
	Loss loss       `json:"loss,omitempty"`
	// Kind is the kind of the page's last good shape, so that a product is compared with products.
	Kind uint8 `json:"kind,omitempty"`
	// Target is a hash of where it redirects to, and TargetPage is that address's Page.
	Target     uint16 `json:"target,omitempty"`
	TargetPage uint32 `json:"target_page,omitempty"`
	// These are hashes of its body and its headline, now and before.
	Body      uint32 `json:"body,omitempty"`
	Headline  uint16 `json:"headline,omitempty"`
	WasTitled uint16 `json:"was_titled,omitempty"`
	WasBody   uint16 `json:"was_body,omitempty"`
	// Writes is set when believing the answer would write a record.
	Writes bool `json:"writes,omitempty"`
	// Open is set while the answer awaits its verdict, and Attempts is then its page's.
	Open     bool `json:"open,omitempty"`
	Attempts int  `json:"attempts,omitempty"`
}

func (s *sign) suspect() bool { return s.Loss > intact }

// alike reports whether two pages that differed have become the same page.
func (s *sign) alike(other *sign) bool {
	if !other.suspect() || other.Loss >= missing {
		return false
	}
	sameBody := s.Body == other.Body && (s.WasBody != other.WasBody || s.WasBody == 0)
	sameHeadline := s.Headline == other.Headline && s.Headline != 0 && s.WasTitled != other.WasTitled &&
		s.Headline != s.WasTitled && other.Headline != other.WasTitled
	return sameBody || sameHeadline
}

// testimony is what another page's sign says about a suspect: that the site
// has the same trouble there, that it does not, or nothing.
func (s *sign) testimony(other *sign) (same, well bool) {
	switch s.Loss {
	case missing:
		return other.Loss == missing, other.Loss >= intact && other.Loss <= stripped
	case moved:
		if other.Page == s.TargetPage {
			// The page that all others lead to would answer in an outage too.
			return false, false
		}
		same = other.Loss == moved && other.Target == s.Target
	case stripped:
		same = other.Loss == stripped || other.Loss == replaced
	default:
		same = s.alike(other)
		if !same && other.Body == s.Body {
			// It may have been stored during this very outage.
			return false, false
		}
	}
	return same, !same && other.Loss != silent && other.Loss != missing
}

func pageHash(r *frontier.Request) uint32 { return hash(hash(hashStart, r.URL), r.Body) }

// past returns the shape of a page's last good answer, and whether there was one.
// Version 0.1.0 stored no shape, so for its pages only the records show that.
func past(y *frontier.Yield) (shape, bool) {
	if y.Shape != "" {
		return decode(y.Shape)
	}
	if y.Checked == 0 && len(y.Records) > 0 && len(y.Tally.Group(frontier.GroupItems)) > 0 {
		return shape{kind: 1}, true
	}
	return shape{}, false
}

// signOf compares an answer with its page's last good one.
func (r *Rules) signOf(c *Case) sign {
	was, known := past(&c.Task.Yield)
	last, look := &c.Observations[len(c.Observations)-1], &c.Look
	s := sign{
		Page: pageHash(&c.Task.Request), At: last.At, Kind: was.kind, Attempts: c.Task.Attempts, Writes: look.kind != 0,
		Target: targetHash(&c.Task.Request, c.RedirectsTo), Body: look.checksum, Headline: look.headline, WasTitled: was.headline, WasBody: was.body,
	}
	sameIDs := slices.EqualFunc(c.Task.Records, last.Records, records.Ref.SameRecord)
	switch {
	case c.Task.Request.Kind != frontier.KindPage, last.Result == frontier.Retry, look.fault != "":
	// A listing that has shrunk is empty, or repeats itself, at pages that once had items.
	case c.Task.Request.Cursor && last.Result == frontier.Fetched && len(last.Sightings) == 0 && c.RedirectsTo.IsZero():
	case last.Result == frontier.Unchanged, !known && look.vouched:
		s.Loss = intact
		s.Kind = max(was.kind, look.kind)
	case !known:
	case s.Target != 0 && s.Target != was.target && (!sameIDs || !look.vouched):
		s.Loss, s.TargetPage = moved, hash(hashStart, c.RedirectsTo.Origin()+c.RedirectsTo.Path())
	// A server does not say 410 by accident.
	case last.Status == http.StatusNotFound:
		s.Loss = missing
	case look.read:
		s.Loss = r.compare(&was, look, slices.EqualFunc(c.Task.Records, last.Records, records.Ref.SameValues))
	}
	return s
}

// compare finds the loss of a page that was read.
func (r *Rules) compare(was *shape, now *Look, sameRecords bool) loss {
	var had, lost, lostExpected int
	sameRules := was.rules == now.rules
	for i, value := range was.fields {
		if !sameRules || value == 0 || i >= len(r.expected) {
			continue
		}
		had++
		switch {
		case i < len(now.fields) && now.fields[i] != 0:
		case r.expected[i]:
			lostExpected++
		default:
			lost++
		}
	}
	// An unknown headline, as in a released item, is no new one.
	newHeadline := was.rules != 0 && was.words != now.words
	noRecord := sameRules && was.kind != 0 && now.kind == 0 && !now.identified
	switch {
	case now.gone:
		return intact
	case newHeadline && !now.vouched && !now.sharesValue(was) && (noRecord || now.kind != 0 && lost+lostExpected > 0 && 2*(lost+lostExpected) >= had):
		return replaced
	// A field under expect keeps its stored value and raises an alarm of its own.
	case noRecord, now.kind != 0 && lost > 0 && 2*lost >= had:
		return stripped
	case now.vouched && lost == 0:
		return intact
	case newHeadline || was.words == 0 && !sameRecords && lost > 0:
		return retitled
	case !sameRecords || was.headline != now.headline:
		return changed
	}
	return intact
}

// targetHash identifies where a request was redirected to, and is zero if it was not. A query
// that the request itself did not have is left out, since it often names the page to come back to.
func targetHash(request *frontier.Request, to weburl.URL) uint16 {
	if to.IsZero() {
		return 0
	}
	h := hash(hash(hashStart, to.Host()), to.Path())
	if from, err := weburl.Parse(request.URL); err == nil && from.Query() != "" {
		h = hash(h, to.Query())
	}
	return short(h)
}
