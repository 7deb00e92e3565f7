package frontier

import "strconv"

// Reason says why a page is in its state, in few enough words to count pages by.
// It is stored and printed as it is, so the wording of a released one never changes.
type Reason string

// The reasons that code acts on. Any other is only counted and shown.
const (
	ReasonOutOfScope Reason = "out of scope"
	ReasonPrivate    Reason = "private address"
	ReasonMaxDepth   Reason = "max_depth"
	ReasonMaxPages   Reason = "max_pages"
	// ReasonRedirect marks a done page that only leads to another.
	ReasonRedirect Reason = "redirect"
	// ReasonPassEnded marks a retired page of a chain.
	ReasonPassEnded Reason = "cursor of an earlier pass"
	// ReasonForgotten marks a retired page that was dead, with no link to it, for many periods.
	ReasonForgotten Reason = "dead and no longer linked"
	// ReasonLinksWait marks a pending page that has more new links than the budget admits at a time.
	ReasonLinksWait Reason = "its links wait for the budget"
	// ReasonOverBudget marks a failed page whose records no day's budget could hold.
	ReasonOverBudget Reason = "too large for the budget"

	reasonCrash Reason = "kills its worker"
)

// HTTPReason is the reason of a page that was answered with an unwanted status.
func HTTPReason(status int) Reason { return Reason("HTTP " + strconv.Itoa(status)) }
