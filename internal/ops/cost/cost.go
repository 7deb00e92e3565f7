// Package cost turns what a crawl has counted into an AWS bill. A local run counts
// the same units as a deployed one; how long the functions would run is modelled.
// The JSON names here are public: they gain siblings and never change.
package cost

import (
	"errors"
	"slices"

	"trawl/internal/ops/report"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
)

// ErrNoCounts is for a crawl that has stored no page yet.
var ErrNoCounts = errors.New("no pages have been counted")

// Input is all that an estimate rests on.
type Input struct {
	bill.Tariff
	Counters []budget.Counter
	Lanes    []Lane
	Load     report.Load
}

// Estimate is `trawl cost --json`. Amounts are in US dollars.
type Estimate struct {
	Crawl    string   `json:"crawl"`
	Regions  []string `json:"regions"`
	Replicas int      `json:"replicas"`
	Prices   string   `json:"prices"`
	Counted  Counts   `json:"counted"`
	Page     Page     `json:"page"`
	Month    Month    `json:"month"`
	Lines    []Line   `json:"lines"`
	// PerMillionPages leaves out the idle cost, which PerMonth includes.
	PerMillionPages float64  `json:"per_million_pages"`
	PerMonth        float64  `json:"per_month"`
	Assumptions     []string `json:"assumptions"`
}

// Counts adds up the counters of every day and region.
type Counts struct {
	// Writes counts each write unit once, however many replicas billed it.
	Writes float64 `json:"writes"`
	budget.Usage
	// Revisits is the part that was counted while pages were being revisited. Its writes are counted once too.
	Revisits budget.Part `json:"revisits"`
}

// Line is one part of the bill.
type Line struct {
	Service string `json:"service"`
	Item    string `json:"item"`
	Basis   string `json:"basis"`
	// PerMillionPages is null for what costs the same with no pages at all.
	PerMillionPages *float64 `json:"per_million_pages"`
	PerMonth        float64  `json:"per_month"`
}

// Of prices a month of the crawl.
func Of(in Input) (*Estimate, error) {
	m := model{in: in}
	for _, c := range in.Counters {
		m.counts.Add(c.Usage)
		m.counts.Writes += float64(c.Writes) / float64(max(c.Replicas, 1))
		r := c.Revisits
		m.counts.Revisits.Add(r.Writes/int64(max(c.Replicas, 1)),
			budget.Usage{Pages: r.Pages, Batches: r.Batches, Reads: r.Reads, TableBytes: r.TableBytes, ArchiveBytes: r.ArchiveBytes})
	}
	for _, lane := range in.Lanes {
		m.known, m.finished = m.known+float64(lane.Finished+lane.Pending), m.finished+float64(lane.Finished)
	}
	if m.counts.Pages == 0 || m.known == 0 {
		return nil, ErrNoCounts
	}
	m.page = m.typicalPage()
	m.plan()
	e := &Estimate{
		Crawl: in.Crawl.Name, Regions: in.Regions, Replicas: in.Replicas, Prices: bill.PricesRegion + ", " + bill.PricesAsOf,
		Counted: m.counts, Page: m.page, Month: m.month, Assumptions: m.assumptions(),
	}
	for _, line := range in.Lines(m.work()) {
		perMillion := 0.0
		if m.month.Pages > 0 {
			perMillion = line.Dollars / m.month.Pages * 1e6
		}
		e.PerMillionPages += perMillion
		e.insert(len(e.Lines), line, &perMillion)
	}
	for i, line := range in.Idle() {
		e.insert(firstIdleLine+i, line, nil)
	}
	return e, nil
}

// firstIdleLine is where the idle cost begins in `trawl cost --json`. Programs may read the lines by position, so
// newer lines of work come after the idle ones.
const firstIdleLine = 10

func (e *Estimate) insert(at int, line bill.Line, perMillion *float64) {
	e.Lines = slices.Insert(e.Lines, at, Line{Service: line.Service, Item: line.Item, Basis: line.Basis, PerMillionPages: perMillion, PerMonth: line.Dollars})
	e.PerMonth += line.Dollars
}

// ByService returns the lines in the order for people: each service's together.
func (e *Estimate) ByService() []Line {
	place := func(line Line) int {
		return slices.IndexFunc(e.Lines, func(l Line) bool { return l.Service == line.Service })
	}
	return slices.SortedStableFunc(slices.Values(e.Lines), func(a, b Line) int { return place(a) - place(b) })
}

// model holds the figures from which an estimate is worked out.
type model struct {
	in     Input
	counts Counts
	// known and finished count the pages in the state, each once.
	known, finished float64
	page            Page
	month           Month
}

// perPage spreads a count over the pages that were counted with it.
func (m *model) perPage(count float64) float64 { return count / float64(m.counts.Pages) }

// monthly is what a count comes to over the month's pages.
func (m *model) monthly(count float64) float64 { return m.perPage(count) * m.month.Pages }
