package budget

import (
	"context"

	"trawl/internal/port/table"
)

// IsCounter reports whether a control item is one of a crawl's counters.
func IsCounter(crawl string, key table.Key) bool { return key.PK == counterPartition(crawl) }

// CopyCounters takes a crawl's spending to another store. Each counter keeps its region, so a deployment does not
// pay for what a laptop wrote. Where both stores have one the higher stands, so that no copy renews a budget.
func CopyCounters(ctx context.Context, from, to table.Store, crawl string) error {
	counters, err := table.Of[Counter]{Store: from, Table: table.Control}.Range(ctx, table.Range{PK: counterPartition(crawl)})
	if err != nil {
		return err
	}
	for _, theirs := range counters {
		_, err := table.Of[Counter]{Store: to, Table: table.Control}.Update(ctx, theirs.Key, func(row *table.Row[Counter]) (bool, error) {
			higher := theirs.Value.Writes > row.Value.Writes || !row.Exists()
			row.Value = theirs.Value
			return higher, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
