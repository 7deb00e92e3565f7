package frontier

import (
	"maps"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
)

// The states of a URL.
const (
	Pending = "pending"
	Done    = "done"
	Failed  = "failed"
	Skipped = "skipped"
)

// Reasons that the frontier itself acts on.
const (
	ReasonOutOfScope = "out of scope"
	ReasonPrivate    = "private address"
	ReasonMaxDepth   = "max_depth"
	ReasonMaxPages   = "max_pages"
	reasonCrash      = "kills its worker"
)

// maxRetryWait bounds the doubling of retries.backoff.
const maxRetryWait = 6 * time.Hour

// Page is a URL's item.
type Page struct {
	Request
	State string `json:"state"`
	// Reason is short enough to count by, and Detail is for people.
	Reason   string `json:"reason,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Status   int    `json:"status,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// Due is zero when nothing more is.
	Due stamp.Time `json:"due,omitempty"`
	// Observed identifies the last observation that was applied, and Fetched the
	// last that succeeded. Stored is when that was written, for repairs.
	Observed stamp.Time `json:"observed,omitempty"`
	Fetched  stamp.Time `json:"fetched,omitempty"`
	Stored   stamp.Time `json:"stored,omitempty"`
	// Region stored it. It is kept only for a shard that can fail over.
	Region string `json:"region,omitempty"`
	// Reopened is when it was last told to start afresh. Batches from before then don't finish it.
	Reopened stamp.Time `json:"reopened,omitempty"`
	// Strikes counts the leases that died with nothing but this URL in them.
	Strikes  int    `json:"strikes,omitempty"`
	StruckBy string `json:"struck_by,omitempty"`
	Yield
}

// Yield is what is kept of a page's last full answer.
type Yield struct {
	Validators
	Records []records.Ref `json:"records,omitempty"`
	// Tally is the page's part in its lane's counts: items, misses, problems and cuts.
	Tally   Counts    `json:"tally,omitempty"`
	Archive *Archived `json:"archive,omitempty"`
}

// Mark counts the page once under a name. It leaves the old Tally, which a message may share, as it was.
func (y *Yield) Mark(group, name string) {
	tally := Counts{}
	maps.Copy(tally, y.Tally)
	tally[group+":"+name] = 1
	y.Tally = tally
}

// Validators make a conditional request.
type Validators struct {
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	// Rules is a digest of the rules that read the page; they hold for those only.
	Rules string `json:"rules,omitempty"`
}

// Archived locates a response in the archive.
type Archived struct {
	File   string     `json:"file"`
	Offset int64      `json:"offset"`
	Length int64      `json:"length"`
	At     stamp.Time `json:"at"`
}

// Result is how a request ended.
type Result string

const (
	// Fetched is a full answer, or a redirect that the crawl takes up elsewhere.
	Fetched Result = "fetched"
	// Unchanged is a 304.
	Unchanged Result = "unchanged"
	// Retry is a failure that may pass.
	Retry Result = "retry"
	// Refused is a failure that will not.
	Refused Result = "refused"
	// Skip is a URL that the crawl chose not to request.
	Skip Result = "skip"
	// Moved is a redirect to another spelling of the URL that the lease had no time to follow.
	Moved Result = "moved"
)

// Basis is what a lease knew of a URL.
type Basis struct {
	// Floor is the entry's due time; the URL's next one must be later.
	Floor    stamp.Time `json:"floor,omitempty"`
	Observed stamp.Time `json:"observed,omitempty"`
	Reopened stamp.Time `json:"reopened,omitempty"`
}

// Outcome is the frontier's part of an observation.
type Outcome struct {
	Request Request `json:"request"`
	Basis   Basis   `json:"basis"`
	// At is when the request was sent. It is later than Basis.Observed whatever the clocks say.
	At     stamp.Time `json:"at"`
	Result Result     `json:"result"`
	Status int        `json:"status,omitempty"`
	Reason string     `json:"reason,omitempty"`
	Detail string     `json:"detail,omitempty"`
	// Location is the address that the content came from, or that a Moved URL has now.
	Location string `json:"location,omitempty"`
	Yield
}

// Succeeded reports whether the site answered as hoped.
func (o *Outcome) Succeeded() bool { return o.Result == Fetched || o.Result == Unchanged }

// isNews reports whether the outcome may change the page.
func (p *Page) isNews(o *Outcome) bool {
	switch {
	case o.Basis.Reopened != p.Reopened:
		return false
	case o.Succeeded():
		// Late is not stale: it stands unless the site has said something since.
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
		if p.Attempts++; p.Attempts < s.crawl.Retries.Attempts {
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
		return max(0, p.retiresAt(every).Sub(latest))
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
	// A sitemap is how new pages are found, so it keeps up with the keenest rule.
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
