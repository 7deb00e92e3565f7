package frontier

import (
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/web/weburl"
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

// observe applies an outcome, and returns how long after latest the URL is due again, or a negative time for never.
func (s *Shard) observe(p *Page, o *Outcome, u weburl.URL, latest stamp.Time) time.Duration {
	if p.State != Pending {
		p.Attempts = 0
	}
	p.Observed = max(p.Observed, o.At)
	p.Status, p.Reason, p.Detail = o.Status, o.Reason, o.Detail
	p.Strikes, p.StruckBy = 0, ""
	switch o.Result {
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
		p.State, p.Tally, p.Validators = Failed, nil, Validators{}
	case Skip:
		p.State, p.Tally, p.Validators = Skipped, nil, Validators{}
	case Fetched:
		p.Yield = o.Yield
		fallthrough
	case Unchanged:
		p.Attempts++
		p.State, p.Fetched = Done, o.At
	}
	switch every := s.revisitEvery(p, u); {
	case every == 0:
		return -1
	case p.Cursor:
		return max(0, p.Pass.end(every).Sub(latest))
	default:
		return every
	}
}

// revisitEvery is how often a finished page is fetched again, or its chain is; zero is never.
func (s *Shard) revisitEvery(p *Page, u weburl.URL) time.Duration {
	switch {
	case p.retired(), p.State == Skipped && p.Reason == ReasonOutOfScope && p.Status == 0:
		return 0
	case p.Kind == KindPage:
		return s.crawl.RevisitEvery(u.Target())
	}
	// New pages are found through sitemaps, so those are revisited as often as any page is.
	var every time.Duration
	for _, r := range s.crawl.Revisit {
		if every == 0 || r.Every > 0 && r.Every < every {
			every = r.Every
		}
	}
	return every
}

// reopen makes the page start afresh, without validators.
func (p *Page) reopen(now stamp.Time) {
	p.State, p.Due, p.Reopened = Pending, now, max(now, p.Reopened+1)
	p.Reason, p.Detail, p.Attempts, p.Strikes = "", "", 0, 0
	p.Validators = Validators{}
}
