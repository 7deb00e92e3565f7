package frontier

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
)

// Yield is what is kept of a page's last full answer that was believed.
type Yield struct {
	Validators
	// Checked is when the page was last read in full. It is zero if it never was, or only by version 0.1.0.
	Checked stamp.Time    `json:"checked,omitempty"`
	Shape   Shape         `json:"shape,omitempty"`
	Doubt   Doubt         `json:"doubt,omitzero"`
	Records []records.Ref `json:"records,omitempty"`
	// Tally is the page's part in its lane's counts: items, misses, problems and cuts.
	Tally   Counts    `json:"tally,omitempty"`
	Archive *Archived `json:"archive,omitempty"`
	// NextPart is set while a long feed is being stored.
	NextPart *Part `json:"next_part,omitempty"`
}

// update brings the yield up to date with an outcome.
func (y *Yield) update(o *Outcome) {
	y.notePart(o)
	switch {
	case o.Result == Fetched:
		*y = o.Yield
	case o.Result == Unchanged:
		y.Uses = max(0, y.Uses-1)
	case o.Doubt.Visits > 0:
		y.Doubt, y.Tally, y.Validators, y.Archive = o.Doubt, o.Tally, Validators{}, cmp.Or(o.Archive, y.Archive)
	case o.Result == Skip, o.Result == Refused && o.Missing():
		y.Shape, y.Doubt, y.Tally, y.Validators = "", Doubt{}, nil, Validators{}
	case o.Result == Refused:
		y.Tally, y.Validators = nil, Validators{}
	}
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
	// Rules is a digest of the settings that the page was read with. Under others it must be read again.
	Rules string `json:"rules,omitempty"`
	// Uses is how many more 304s are believed before the page is read in full as a check.
	Uses int `json:"uses,omitempty"`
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
	// Postponed is an answer that is stored only in part, for the budget or for its length. It costs no attempt.
	Postponed Result = "postponed"
	// Moved is a redirect to another spelling of the URL that the lease had no time to follow.
	Moved Result = "moved"
)

// Basis is what a lease knew of a URL.
type Basis struct {
	// Floor is when the URL was due. Its next due time must be later.
	Floor stamp.Time `json:"floor,omitempty"`
	// Observed and Reopened are the Page's, as they were when the batch was picked.
	Observed stamp.Time `json:"observed,omitempty"`
	Reopened stamp.Time `json:"reopened,omitempty"`
	// Scheduled is when the URL was due, if this is a revisit.
	Scheduled stamp.Time `json:"scheduled,omitempty"`
	// Emptied is set if the page had lost its records by its last visit.
	Emptied bool `json:"emptied,omitempty"`
	// Changes is the Page's, and LastmodTrusted is set if its lane trusts its sitemap's lastmod.
	Changes        Changes `json:"changes,omitzero"`
	LastmodTrusted bool    `json:"lastmod_trusted,omitempty"`
	// Seated is set if the page has a seat, and Before if this visit may be quiet.
	Seated bool    `json:"seated,omitempty"`
	Before *Before `json:"before,omitempty"`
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
	// More is set if the page's chain goes on after it, even if the next page could not be followed.
	More bool `json:"more,omitempty"`
	// Content is set for a full answer under an adaptive rule.
	Content Content `json:"content,omitempty"`
	// Part is set if the sightings are one part of a long feed.
	Part *Part `json:"part,omitempty"`
	// Emptied is set, by store, if the page answered without the records that it once had.
	Emptied bool `json:"-"`
	Yield
}

// maxDetail keeps a page's item within one write unit.
const maxDetail = 300

// Clip shortens a detail to the length that is stored.
func Clip(detail string) string {
	if len(detail) <= maxDetail {
		return detail
	}
	return strings.ToValidUTF8(detail[:maxDetail], "") + "…"
}

// Date sets At, to after all that the lease knew, whatever this worker's clock says.
func (o *Outcome) Date(at stamp.Time) { o.At = max(at, o.Basis.Observed+1, o.Basis.Floor) }

// End says how the request ended.
func (o *Outcome) End(result Result, reason Reason, detail string) {
	o.Result, o.Reason, o.Detail = result, reason, Clip(detail)
}

// Missing reports whether the site said that it has no such page.
func (o *Outcome) Missing() bool {
	return o.Status == http.StatusNotFound || o.Status == http.StatusGone
}

// Succeeded reports whether the site answered as hoped.
func (o *Outcome) Succeeded() bool { return o.Result == Fetched || o.Result == Unchanged }
