// Package judge decides whether an answer is the page that the crawl wanted, or a block,
// an error dressed as a 200, or part of an outage of the whole site.
//
// Some answers are plainly wrong by themselves. Others are only suspect, because they
// have lost something that the page had before: one such page is news, and a whole site
// of them is an outage. A suspect is kept back until other pages of its host have told
// which, and if its batch does not tell, a few pages are requested as witnesses.
package judge

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

const (
	// A site that has changed is believed at this visit in a row that finds it so.
	redesignVisits = 3
	// A site that seems closed is believed to be, after as many visits and at least this long.
	closedFor = 7 * 24 * time.Hour
	// At most maxStored signs go from one lease to the next, which is enough for one verdict. They
	// count for storedTurns of the host's pace, so that no visit is judged by the one before.
	maxStored   = maxWitnesses + 3
	storedTurns = 2 * maxStored
)

// Case is one task's answer.
type Case struct {
	Task *frontier.Task
	// Observations has one for each permanent redirect on the way, and last the page's. A verdict rewrites them.
	Observations []message.Observation
	Look         Look
	// RedirectsTo is where the task's URL led, and zero if that is the URL itself.
	RedirectsTo weburl.URL

	// place is the index of its sign.
	place int
}

// Witnesses gives a judge other pages of the host.
type Witnesses interface {
	// Known returns some of the host's stored pages, among them the neighbours of one.
	Known(ctx context.Context, near frontier.Request) ([]frontier.Page, error)
	// Ask requests a page in full. An error means that no more can be asked for in this lease.
	Ask(ctx context.Context, task *frontier.Task) (*Case, error)
}

// Judge hears the answers of one batch. It is not safe for concurrent use.
type Judge struct {
	rules     *Rules
	witnesses Witnesses
	// signs are in the order of their answers, and suspects counts those that are suspect.
	signs    []sign
	suspects int
	// known caches Witnesses.Known.
	known []frontier.Page
	// doubted is set once a verdict has gone against the site.
	doubted bool
}

// New returns a judge that starts from what an earlier lease stored. delay is the host's pace.
func New(rules *Rules, witnesses Witnesses, stored string, delay time.Duration) *Judge {
	j := &Judge{rules: rules, witnesses: witnesses}
	if json.Unmarshal([]byte(stored), &j.signs) != nil {
		j.signs = nil
	}
	oldest := stamp.Now().Add(-storedTurns * max(delay, time.Second))
	j.signs = slices.DeleteFunc(j.signs, func(s sign) bool { return s.At < oldest })
	return j
}

// Resume hears the witnesses that an earlier lease had no time for. At a slow pace that
// takes several leases, and the suspect's next answer then has its verdict at once.
func (j *Judge) Resume(ctx context.Context, near frontier.Request) error {
	i := slices.IndexFunc(j.signs, func(s sign) bool { return s.Open })
	if i < 0 {
		return nil
	}
	_, err := j.inquire(ctx, i, near)
	return err
}

// Stored returns what the next lease needs to know, which is nothing unless a
// verdict is outstanding, or the site is in doubt and its pace is slow.
func (j *Judge) Stored(slow bool) string {
	first := slices.IndexFunc(j.signs, func(s sign) bool { return s.Open })
	if first < 0 && (!slow || !j.doubted) {
		return ""
	}
	signs := j.signs[max(0, len(j.signs)-maxStored):]
	if first >= 0 && first < len(j.signs)-maxStored {
		signs = append([]sign{j.signs[first]}, signs[1:]...)
	}
	text, _ := json.Marshal(signs) // Numbers always encode.
	return string(text)
}

// Hear takes in an answer. It reports whether the case is suspect, and needs a Verdict before it is stored.
func (j *Judge) Hear(c *Case) (suspect bool) {
	s := j.rules.signOf(c)
	if !s.suspect() && s.Loss != intact && c.Look.read && c.Look.fault == "" && j.suspects > 0 {
		// A page with no past is suspect if it is the very page that others have turned into.
		if slices.ContainsFunc(j.signs, func(other sign) bool { return other.suspect() && other.Body == s.Body }) {
			s.Loss = changed
		}
	}
	s.Open = s.suspect()
	c.place = slices.IndexFunc(j.signs, func(old sign) bool { return old.Open && old.Page == s.Page })
	if c.place >= 0 {
		// The witnesses that were heard since its last answer speak for this one too.
		j.signs[c.place] = s
	} else {
		c.place, j.signs = len(j.signs), append(j.signs, s)
	}
	switch {
	case s.suspect():
		j.suspects++
	case c.Look.fault != "" && !hasLasted(c, closedFor):
		doubt(c, c.Look.fault, c.Look.detail)
	default:
		believe(c)
	}
	return s.suspect()
}

// Verdict believes or doubts a suspect. After an error it has no verdict, and must be fetched again.
func (j *Judge) Verdict(ctx context.Context, c *Case) error {
	own, persists := j.signs[c.place].Loss, hasLasted(c, 0)
	found, err := j.inquire(ctx, c.place, c.Task.Request)
	if err != nil {
		return err
	}
	j.signs[c.place].Open = false
	reason, detail := frontier.ReasonSamePage, "other pages of the host have turned into the same page"
	switch own {
	case missing:
		reason, detail = frontier.ReasonAllMissing, "it answers 404, and so do the other pages that were asked"
	case moved:
		reason, detail = frontier.ReasonAllMoved, "it redirects to "+c.RedirectsTo.String()+", and so do the other pages that were asked"
	case stripped:
		reason, detail = frontier.ReasonFieldsLost, "it has lost its fields, as have most pages that were asked; if the site was redesigned, correct the rules"
	}
	switch {
	case found == siteClosed && !hasLasted(c, closedFor), found == siteChanged && !persists:
		j.doubted = true
		doubt(c, reason, detail)
	case own == replaced && !persists:
		doubt(c, frontier.ReasonErrorPage, "it answers with success, but holds nothing of what it held before")
	default:
		believe(c)
	}
	return nil
}

// visits counts the visits in a row that have doubted the page, as if this one did too.
func visits(task *frontier.Task) int {
	if task.Attempts == 0 {
		return task.Doubt.Visits + 1
	}
	return max(1, task.Doubt.Visits)
}

// hasLasted reports whether the page has been doubted for enough visits, and for a time.
func hasLasted(c *Case, least time.Duration) bool {
	return visits(c.Task) >= redesignVisits && stamp.Now() >= c.Task.Doubt.Since.Add(least)
}

// doubt replaces a case's observations with one that changes no record, and has the page tried again.
func doubt(c *Case, reason frontier.Reason, detail string) {
	first, last := &c.Observations[0], &c.Observations[len(c.Observations)-1]
	o := message.Observation{Outcome: frontier.Outcome{Request: first.Request, Basis: first.Basis, At: first.At, Status: last.Status}}
	o.End(frontier.Retry, reason, detail)
	o.Doubt = frontier.Doubt{Since: stamp.Earliest(c.Task.Doubt.Since, first.At), Visits: visits(c.Task)}
	o.Tally = c.Task.Tally
	if c.Look.read && c.RedirectsTo.IsZero() {
		// The fill rates describe the site as it is, so that expect raises its alarm.
		o.Tally = last.Tally
	}
	c.Observations = []message.Observation{o}
}

// believe lets a case's observations stand, and adds what the next visit will be compared with.
func believe(c *Case) {
	first, last := &c.Observations[0], &c.Observations[len(c.Observations)-1]
	if look := c.Look; look.read {
		if first == last {
			look.target = targetHash(&c.Task.Request, c.RedirectsTo)
		}
		last.Shape = look.encode()
		if look.sparse && !look.vouched {
			// It may be an error page that had no past to give it away, and a 304 would preserve it.
			last.Validators = frontier.Validators{}
		}
	}
	if first.Result != frontier.Fetched || c.Look.gone || slices.ContainsFunc(first.Records, func(ref records.Ref) bool { return ref.Own }) {
		return
	}
	// A page that no longer shows its own records remembers them, so that they are gone when it
	// answers 404. It keeps no validators, since a 304 would vouch for those records.
	for _, ref := range c.Task.Records {
		if ref.Own {
			first.Records, first.Validators = append(first.Records, ref), frontier.Validators{}
		}
	}
}
