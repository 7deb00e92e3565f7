package budget

import (
	"context"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// keepCounters leaves `trawl cost` and `trawl ui` a few months to look back on.
const keepCounters = 100 * 24 * time.Hour

// Usage is what a crawl used besides write units. `trawl cost` prices it, and so does a budget in dollars.
type Usage struct {
	Reads float64 `json:"reads,omitempty"`
	// Pages counts stored observations, and Unchanged those of them that were a 304.
	Pages     int64 `json:"pages,omitempty"`
	Unchanged int64 `json:"unchanged,omitempty"`
	Batches   int64 `json:"batches,omitempty"`
	// Messages is in SQS's units of 64 KB.
	Messages int64 `json:"messages,omitempty"`
	// FetchMillis adds up each lease's own time, although leases share invocations.
	FetchMillis int64 `json:"fetch_ms,omitempty"`
	StoreMillis int64 `json:"store_ms,omitempty"`
	// InvocationMillis counts shared time once, as Lambda bills it. ClaimMillis is how long claim had reason to be up.
	InvocationMillis int64 `json:"invocation_ms,omitempty"`
	ClaimMillis      int64 `json:"claim_ms,omitempty"`
	// SentBytes went to sites, and BrowserBytes to the browser that renders pages.
	SentBytes    int64 `json:"sent_bytes,omitempty"`
	BrowserBytes int64 `json:"browser_bytes,omitempty"`
	// Records counts those that were new, and Versions those that were replaced, which took HistoryBytes of TableBytes.
	Records      int64 `json:"records,omitempty"`
	Versions     int64 `json:"versions,omitempty"`
	HistoryBytes int64 `json:"history_bytes,omitempty"`
	// TableBytes is the size of the items that were created.
	TableBytes   int64 `json:"table_bytes,omitempty"`
	ArchiveBytes int64 `json:"archive_bytes,omitempty"`
}

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	u.Reads += v.Reads
	u.Pages += v.Pages
	u.Unchanged += v.Unchanged
	u.Batches += v.Batches
	u.Messages += v.Messages
	u.FetchMillis += v.FetchMillis
	u.StoreMillis += v.StoreMillis
	u.InvocationMillis += v.InvocationMillis
	u.ClaimMillis += v.ClaimMillis
	u.SentBytes += v.SentBytes
	u.BrowserBytes += v.BrowserBytes
	u.Records += v.Records
	u.Versions += v.Versions
	u.HistoryBytes += v.HistoryBytes
	u.TableBytes += v.TableBytes
	u.ArchiveBytes += v.ArchiveBytes
}

// noteCreated counts a new item.
func (u *Usage) noteCreated(name table.Name, w *table.Write) {
	size := int64(w.Size())
	u.TableBytes += size
	// The partitions of anything but a record have a "$" in one of their first two parts.
	crawl, rest, _ := strings.Cut(w.PK, "#")
	switch {
	case strings.Contains(crawl, "$") || strings.HasPrefix(rest, "$"):
	case name == table.Records:
		u.Records++
	case name == table.History:
		u.Versions++
		u.HistoryBytes += size
	}
}

// Part is some of a counter's figures.
type Part struct {
	Pages        int64   `json:"pages,omitempty"`
	Batches      int64   `json:"batches,omitempty"`
	Writes       int64   `json:"writes,omitempty"`
	Reads        float64 `json:"reads,omitempty"`
	TableBytes   int64   `json:"table,omitempty"`
	ArchiveBytes int64   `json:"archive,omitempty"`
}

// Add adds write units and usage to p.
func (p *Part) Add(writes int64, u Usage) {
	p.Pages += u.Pages
	p.Batches += u.Batches
	p.Writes += writes
	p.Reads += u.Reads
	p.TableBytes += u.TableBytes
	p.ArchiveBytes += u.ArchiveBytes
}

// Counter is one region's spending on one UTC day.
type Counter struct {
	Day    string `json:"day"`
	Region string `json:"region"`
	// Writes is the billed units reserved, used yet or not.
	Writes   int64 `json:"writes"`
	Replicas int   `json:"replicas"`
	Usage
	// Revisits is what was spent while most pages in hand were revisits, and Revisiting is set while they are.
	// A revisit costs far less than a first visit, so a month of them can't be priced by the average of both.
	Revisits   Part `json:"revisits,omitzero"`
	Revisiting bool `json:"revisiting,omitempty"`
	// Hours holds the pages stored in each hour of the day.
	Hours   []int64    `json:"hours,omitempty"`
	Updated stamp.Time `json:"updated"`
}

// Expiry implements table.Expiring.
func (c *Counter) Expiry() int64 { return c.Updated.Add(keepCounters).Std().Unix() }

func (c *Counter) record(writes int64, used Usage, now stamp.Time) {
	c.Writes += writes
	c.Add(used)
	if c.Revisiting {
		c.Revisits.Add(writes, used)
	}
	c.Updated = now
	if used.Pages > 0 {
		hour := now.Std().Hour()
		for len(c.Hours) <= hour {
			c.Hours = append(c.Hours, 0)
		}
		c.Hours[hour] += used.Pages
	}
}

// counterPartition can't be a shard's or a pool's: "$" is in no name.
func counterPartition(crawl string) string { return table.Join(crawl, "$budget") }

// Counters returns every region's counters for a day, or for all days when it is empty.
func Counters(ctx context.Context, store table.Store, crawl, day string) ([]Counter, error) {
	rows, err := table.Of[Counter]{Store: store, Table: table.Control}.Range(ctx, table.Range{PK: counterPartition(crawl), Prefix: day})
	counters := make([]Counter, len(rows))
	for i, row := range rows {
		counters[i] = row.Value
	}
	return counters, err
}
