package cost

import (
	"time"

	"trawl/internal/port/table"
	"trawl/internal/state/bill"
)

// RepeatedScan is the dollars a month of scanning this many bytes of a table once in each interval.
func RepeatedScan(bytes int64, interval time.Duration) float64 {
	scans := float64(bill.HoursPerMonth*time.Hour) / float64(interval)
	return scans * float64(table.ReadUnits(int(bytes))) * bill.ReadUnitPrice
}
