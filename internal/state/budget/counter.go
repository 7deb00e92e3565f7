package budget

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// keepCounters leaves `trawl cost` and `trawl ui` a few months to look back on.
const keepCounters = 100 * 24 * time.Hour

// Usage is what a crawl used besides write units. Nothing limits it; `trawl cost` prices it.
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
	u.TableBytes += v.TableBytes
	u.ArchiveBytes += v.ArchiveBytes
}

// Counter is one region's spending on one UTC day.
type Counter struct {
	Day    string `json:"day"`
	Region string `json:"region"`
	// Writes is the billed units reserved, used yet or not.
	Writes   int64 `json:"writes"`
	Replicas int   `json:"replicas"`
	Usage
	// Hours holds the pages stored in each hour of the day.
	Hours   []int64    `json:"hours,omitempty"`
	Updated stamp.Time `json:"updated"`
}

// Expiry implements table.Expiring.
func (c *Counter) Expiry() int64 { return c.Updated.Add(keepCounters).Std().Unix() }

func (c *Counter) record(used Usage, now stamp.Time) {
	c.Add(used)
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
