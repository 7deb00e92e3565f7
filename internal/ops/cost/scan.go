package cost

import (
	"time"

	"trawl/internal/port/table"
)

// RepeatedScan is the dollars a month of scanning this many bytes of a table once in each interval.
func RepeatedScan(bytes int64, interval time.Duration) float64 {
	scans := float64(hoursPerMonth*time.Hour) / float64(interval)
	return scans * float64(table.ReadUnits(int(bytes))) * readUnitPrice
}
