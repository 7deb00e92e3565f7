package cost

import (
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/bill"
)

// What the model assumes where nothing has been counted.
const (
	// itemOverhead is what DynamoDB adds to the size of a page's URL item and its record.
	itemOverhead = 2 * 100
	// pageBytes is a page's item and its record, once the counters of the first pass have expired. versionBytes is a replaced version.
	pageBytes, versionBytes = 1200, 500
	// changeShare is the part of revisits that find a change.
	changeShare = 0.1
	// readsPerRewrite is the read units of an item that a quiet visit would have left alone.
	readsPerRewrite = 2
)

const month = bill.HoursPerMonth * time.Hour

// What a Page's figures are the average of.
const (
	// AllPages is every page that was counted, and CountedRevisits those that were revisits.
	AllPages        = "all pages"
	CountedRevisits = "revisits"
)

// Page is what the average page of the month takes.
type Page struct {
	Basis  string  `json:"basis"`
	Writes float64 `json:"writes"`
	Reads  float64 `json:"reads"`
	// Versions counts the records that it replaces.
	Versions float64 `json:"versions"`

	batches, archiveBytes, versionBytes float64
}

// typicalPage prices a month of revisits by the revisits that were counted, since a first visit costs far more.
func (m *model) typicalPage() Page {
	c, revisits := &m.counts, float64(m.counts.Revisits.Pages)
	p := Page{
		Basis: AllPages, Writes: m.perPage(c.Writes), Reads: m.perPage(c.Reads), Versions: m.perPage(float64(c.Versions)),
		batches: m.perPage(float64(c.Batches)), archiveBytes: m.perPage(float64(c.ArchiveBytes)), versionBytes: versionBytes,
	}
	if c.Versions > 0 {
		p.versionBytes = float64(c.HistoryBytes) / float64(c.Versions)
	}
	switch {
	case m.in.Load.PerDay == 0:
	case revisits > 0:
		r := c.Revisits
		p.Basis, p.Writes, p.Reads, p.Versions = CountedRevisits, float64(r.Writes)/revisits, r.Reads/revisits, float64(c.Versions)/revisits
		p.batches, p.archiveBytes = float64(r.Batches)/revisits, float64(r.ArchiveBytes)/revisits
		if m.rewritesUncounted() {
			items := m.in.Load.Rewrites / m.in.Load.PerDay * (1 + m.recordsPerPage())
			p.Writes, p.Reads = p.Writes+items, p.Reads+items*readsPerRewrite
		}
	default:
		p.Versions = changeShare * min(1, m.recordsPerPage())
	}
	return p
}

// rewritesUncounted reports whether the counts end before rewrite_unchanged first had the pages written again.
// For a listing, that one visit can cost more than all the month's others.
func (m *model) rewritesUncounted() bool {
	var first, last stamp.Time
	for _, c := range m.in.Counters {
		if hour := slices.IndexFunc(c.Hours, func(pages int64) bool { return pages > 0 }); hour >= 0 {
			began := c.Updated.Std().Truncate(24 * time.Hour).Add(time.Duration(hour) * time.Hour)
			first, last = stamp.Earliest(first, stamp.Of(began)), max(last, c.Updated)
		}
	}
	return last.Sub(first) < m.in.Crawl.RewriteUnchanged
}

func (m *model) firstVisits() float64 { return float64(m.counts.Pages - m.counts.Revisits.Pages) }

func (m *model) recordsPerPage() float64 {
	if m.firstVisits() == 0 {
		return 1
	}
	return float64(m.counts.Records) / m.firstVisits()
}

// tableBytes is the size of the known pages and their records.
func (m *model) tableBytes() float64 {
	each := float64(pageBytes)
	if first := m.firstVisits(); first > 0 {
		each = float64(m.counts.TableBytes-m.counts.Revisits.TableBytes) / first
	}
	return (each + itemOverhead) * m.known
}

// historyGrowth is the bytes that the month adds to the history table.
func (m *model) historyGrowth() float64 {
	return m.month.Pages * m.page.Versions * (m.page.versionBytes + itemOverhead/2)
}

// historyMonths is how many months of history are priced: all that are kept, or one if it is kept for ever.
func (m *model) historyMonths() float64 {
	keep := m.in.Crawl.KeepHistory
	if keep == 0 {
		return 1
	}
	if len(m.in.Crawl.Outputs) > 0 {
		// The feed needs a replaced version for that long.
		keep = max(keep, 30*24*time.Hour)
	}
	return float64(keep) / float64(month)
}

// work is what the month's pages take.
func (m *model) work() bill.Work {
	c, p, pages := &m.counts, m.page, m.month.Pages
	w := bill.Work{
		Writes: pages * p.Writes, Reads: pages * p.Reads, Batches: pages * p.batches,
		ClaimSeconds: m.month.ClaimSeconds, FetchSeconds: m.month.FetchSeconds, StoreSeconds: m.monthly(float64(c.StoreMillis)) / 1000,
		TableBytes: m.tableBytes(), HistoryBytes: m.historyGrowth() * m.historyMonths(), ArchiveBytes: pages * p.archiveBytes,
		SentBytes: m.monthly(float64(c.SentBytes)), BrowserBytes: m.monthly(float64(c.BrowserBytes)),
		Events: pages * p.Versions, Hours: m.month.hours,
	}
	w.Messages = w.Batches * float64(c.Messages) / float64(max(c.Batches, 1))
	if !m.month.Revisits {
		w.Events += pages * m.recordsPerPage()
	}
	return w
}
