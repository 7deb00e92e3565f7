// Package message holds what one stage hands to the next.
package message

import (
	"slices"

	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// Pack goes from claim to fetch. It holds the leases of several hosts, so that one invocation does the
// polite waiting for all of them.
type Pack struct {
	Leases []frontier.Lease `json:"leases"`
}

// Result goes from fetch to store. It holds observations, never bodies.
type Result struct {
	Lease        frontier.LeaseRef `json:"lease"`
	Observations []Observation     `json:"observations,omitempty"`
	// Report is set on a lease's last result, which on Lambda is its only one.
	Report *frontier.Report `json:"report,omitempty"`

	// What the fetch took, for `trawl cost`.
	Millis       int64 `json:"ms,omitempty"`
	ArchiveBytes int64 `json:"archive_bytes,omitempty"`
	// These are as in budget.Usage.
	InvocationMillis int64 `json:"invocation_ms,omitempty"`
	SentBytes        int64 `json:"sent_bytes,omitempty"`
	BrowserBytes     int64 `json:"browser_bytes,omitempty"`
}

// SureLinks is how many of a page's links store admits at the least, however tight the
// budget. A later page of the same batch may leave out a link that is among those.
const SureLinks = 256

// Observation is what one request showed.
type Observation struct {
	frontier.Outcome
	Sightings []records.Sighting `json:"sightings,omitempty"`
	// Links are in scope. Their Parent is left for store to fill in.
	Links []frontier.Request `json:"links,omitempty"`
}

// EndsChain reports whether the page was read well and has no next page. A listing of one page ends at that.
func (o *Observation) EndsChain() bool {
	// A result of version 0.1.0 has no More, and only its links show that the chain goes on.
	goesOn := o.More || slices.ContainsFunc(o.Links, func(link frontier.Request) bool { return link.Cursor })
	return o.Succeeded() && o.Reason != frontier.ReasonRedirect && !goesOn
}

// Size estimates the observation's bytes in a message.
func (o *Observation) Size() int {
	size := 300 + 2*len(o.Request.URL) + 100*len(o.Records)
	if o.Content != "" || o.Basis.Changes.Last != 0 {
		size += frontier.ChangesBytes
	}
	for i := range o.Sightings {
		size += 100
		for name, value := range o.Sightings[i].Fields {
			size += len(name) + len(value)
		}
	}
	for i := range o.Links {
		size += 30 + len(o.Links[i].URL) + len(o.Links[i].Body) + 40*len(o.Links[i].Carry)
		if o.Links[i].Lastmod != 0 {
			size += len(`"lastmod":"2006-01-02T15:04:05.000Z",`)
		}
	}
	return size
}
