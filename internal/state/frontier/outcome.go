package frontier

import (
	"maps"

	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
)

// Yield is what is kept of a page's last full answer.
type Yield struct {
	Validators
	// Checked is when the page was last read in full. It is zero if it never was, or only by version 0.1.0.
	Checked stamp.Time    `json:"checked,omitempty"`
	Records []records.Ref `json:"records,omitempty"`
	// Tally is the page's part in its lane's counts: items, misses, problems and cuts.
	Tally   Counts    `json:"tally,omitempty"`
	Archive *Archived `json:"archive,omitempty"`
}

// Mark counts the page once under a name. It leaves the old Tally, which a message may share, as it was.
func (y *Yield) Mark(group string, reason Reason) {
	tally := Counts{}
	maps.Copy(tally, y.Tally)
	tally[group+":"+string(reason)] = 1
	y.Tally = tally
}

// Marked reports whether Mark has counted the page under the reason.
func (y *Yield) Marked(group string, reason Reason) bool {
	return y.Tally[group+":"+string(reason)] > 0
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
	Reason Reason     `json:"reason,omitempty"`
	Detail string     `json:"detail,omitempty"`
	// Location is the address that the content came from, or that a Moved URL has now.
	Location string `json:"location,omitempty"`
	Yield
}

// Succeeded reports whether the site answered as hoped.
func (o *Outcome) Succeeded() bool { return o.Result == Fetched || o.Result == Unchanged }
