package frontier

import (
	"net/http"

	"trawl/internal/port/stamp"
)

// Shape is what fetch's judge remembers of an answer, to compare the next one with. It is empty if there is none.
type Shape string

// Doubt is set while a page's answers are not believed. Such an answer is a Retry that changes no record.
type Doubt struct {
	// Since is when the first of them came, and Visits counts the visits in a row that have had one.
	Since  stamp.Time `json:"since"`
	Visits int        `json:"visits"`
}

// The reasons to doubt an answer by itself.
const (
	ReasonMaintenance Reason = "maintenance page"
	ReasonErrorPage   Reason = "error page"
	ReasonNotJSON     Reason = "not JSON"
	ReasonNotCSV      Reason = "not CSV"
	ReasonFalse304    Reason = "false 304"
)

// The reasons to doubt an answer because other pages of its host give the like.
const (
	ReasonSamePage   Reason = "same page everywhere"
	ReasonAllMissing Reason = "404 everywhere"
	ReasonAllMoved   Reason = "redirects everywhere"
	ReasonFieldsLost Reason = "fields lost"
)

// ReasonBlocked marks a page for which a firewall sent a challenge.
const ReasonBlocked Reason = "blocked"

// Doubted reports whether the reason is that of an answer which was not believed.
func (r Reason) Doubted() bool {
	switch r {
	case ReasonMaintenance, ReasonErrorPage, ReasonNotJSON, ReasonNotCSV, ReasonFalse304, ReasonSamePage, ReasonAllMissing, ReasonAllMoved, ReasonFieldsLost:
		return true
	}
	return false
}

// Blocked reports whether the reason says that the site keeps the crawler out.
func (r Reason) Blocked() bool {
	return r == ReasonBlocked || r == HTTPReason(http.StatusUnauthorized) || r == HTTPReason(http.StatusForbidden) ||
		r == HTTPReason(http.StatusUnavailableForLegalReasons)
}
