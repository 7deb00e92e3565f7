package frontier

import (
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/visits"
)

// The states of a URL.
const (
	Pending = "pending"
	Done    = "done"
	Failed  = "failed"
	Skipped = "skipped"
)

// maxRetryWait bounds the doubling of retries.backoff.
const maxRetryWait = 6 * time.Hour

// Page is the stored item of one URL. It is the truth about that URL; chunks and lanes are only hints.
type Page struct {
	Request
	State string `json:"state"`
	// Reason is short enough to count by, and Detail is for people.
	Reason   Reason `json:"reason,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Status   int    `json:"status,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// Due is zero when nothing more is.
	Due stamp.Time `json:"due,omitempty"`
	// Period is the revisit period that Due was worked out from. Version 0.1.0 stored none.
	Period Millis `json:"period_ms,omitempty"`
	Dead   Death  `json:"dead,omitzero"`
	// Changes is what an adaptive period is worked out from.
	Changes Changes `json:"changes,omitzero"`
	// Observed is the time of the last observation that was applied, and Fetched of the last that
	// succeeded. Stored is when the item was last written for one; a repair goes by it.
	Observed stamp.Time `json:"observed,omitempty"`
	Fetched  stamp.Time `json:"fetched,omitempty"`
	Stored   stamp.Time `json:"stored,omitempty"`
	// Region is where it was stored. It is kept only for a shard that can fail over.
	Region string `json:"region,omitempty"`
	// Reopened is when it was last told to start afresh. A batch leased before then does not finish it.
	Reopened stamp.Time `json:"reopened,omitempty"`
	// Strikes counts the leases that died with nothing but this URL in them, and StruckBy names the last.
	Strikes  int    `json:"strikes,omitempty"`
	StruckBy string `json:"struck_by,omitempty"`
	Yield
	Seated Seated `json:"seat,omitzero"`

	// visit is what its seat held when the page was read.
	visit visits.Entry
}

// isNews reports whether the outcome may change the page.
func (p *Page) isNews(o *Outcome) bool {
	switch {
	case o.Basis.Reopened != p.Reopened:
		return false
	case o.Succeeded():
		// A late success still stands, unless the site has answered again since.
		return o.At > p.Fetched && (o.At > p.Observed || p.State == Pending || p.Reason == reasonCrash)
	case p.State != Pending && p.Observed != o.Basis.Observed:
		// A late failure never reopens a finished URL.
		return false
	default:
		// A redelivered failure counts once.
		return o.At > p.Observed
	}
}

// observe applies an outcome. If that leaves the page pending, it returns how long the page waits.
func (s *Shard) observe(p *Page, o *Outcome) time.Duration {
	if p.State != Pending {
		p.Attempts = 0
	}
	p.Observed = max(p.Observed, o.At)
	p.Status, p.Reason, p.Detail = o.Status, o.Reason, o.Detail
	p.Strikes, p.StruckBy = 0, ""
	p.update(o)
	switch o.Result {
	case Postponed:
		p.State, p.Validators = Pending, Validators{}
		return 0
	case Moved:
		p.State, p.URL = Pending, o.Location
		p.Hops++
		return 0
	case Retry:
		p.Attempts++
		if p.Attempts < s.crawl.Retries.Attempts {
			p.State = Pending
			backoff := s.crawl.Retries.Backoff
			return stamp.Doubled(backoff, p.Attempts-1, max(backoff, maxRetryWait))
		}
		p.State = Failed
	case Refused:
		p.Attempts++
		p.State = Failed
	case Skip:
		p.State = Skipped
	case Fetched, Unchanged:
		p.Attempts++
		p.State, p.Fetched = Done, o.At
	}
	return 0
}

// reopen makes the page start afresh, without validators.
func (p *Page) reopen(now stamp.Time) {
	p.State, p.Due, p.Reopened = Pending, now, max(now, p.Reopened+1)
	p.Reason, p.Detail, p.Attempts, p.Strikes = "", "", 0, 0
	p.Validators, p.NextPart = Validators{}, nil
}

// queue is where the page waits for its due time.
func (p *Page) queue() queue {
	if p.State == Pending || p.Reason == reasonCrash {
		return queueRetry
	}
	return queueRevisit
}
