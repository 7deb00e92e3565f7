// Package cost turns what a crawl has counted into an AWS bill. A local run counts
// the same units as a deployed one; how long the functions would run is modelled.
// The JSON names here are public: they gain siblings and never change.
package cost

import (
	"errors"

	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/state/budget"
)

// ErrNoCounts is for a crawl that has stored no page yet.
var ErrNoCounts = errors.New("no pages have been counted")

// What a Line's amount is based on.
const (
	// Counted is a count for each page, multiplied up.
	Counted = "counted"
	// Modelled also rests on the Assumptions.
	Modelled = "modelled"
)

// Input is all that an estimate rests on.
type Input struct {
	Crawl    *crawl.Crawl
	Counters []budget.Counter
	Lanes    []Lane
	Load     report.Load
	// Regions run the functions. Replicas hold the tables, and may be more.
	Regions  []string
	Replicas int
}

// Estimate is `trawl cost --json`. Amounts are in US dollars.
type Estimate struct {
	Crawl    string   `json:"crawl"`
	Regions  []string `json:"regions"`
	Replicas int      `json:"replicas"`
	Prices   string   `json:"prices"`
	Counted  Counts   `json:"counted"`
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
	}
	for _, lane := range in.Lanes {
		m.known, m.finished = m.known+float64(lane.Finished+lane.Pending), m.finished+float64(lane.Finished)
	}
	if m.counts.Pages == 0 || m.finished == 0 {
		return nil, ErrNoCounts
	}
	m.plan()
	e := &Estimate{
		Crawl: in.Crawl.Name, Regions: in.Regions, Replicas: in.Replicas, Prices: PricesRegion + ", " + PricesAsOf,
		Counted: m.counts, Month: m.month, Assumptions: m.assumptions(),
	}
	for _, line := range m.lines() {
		line.PerMillionPages = new(line.PerMonth / m.month.Pages * 1e6)
		e.PerMillionPages += *line.PerMillionPages
		e.Lines = append(e.Lines, line)
	}
	e.Lines = append(e.Lines, m.idle()...)
	for _, line := range e.Lines {
		e.PerMonth += line.PerMonth
	}
	return e, nil
}

// model holds the figures from which an estimate is worked out.
type model struct {
	in     Input
	counts Counts
	// known and finished count the pages in the state, each once.
	known, finished float64
	month           Month
}

// perPage spreads a count over the pages that were counted with it.
func (m *model) perPage(count float64) float64 { return count / float64(m.counts.Pages) }

// monthly is what a count comes to over the month's pages.
func (m *model) monthly(count float64) float64 { return m.perPage(count) * m.month.Pages }
