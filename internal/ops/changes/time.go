package changes

import (
	"time"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
)

// ParseTime reads a time, a date in UTC, or a duration before now. Empty is zero.
func ParseTime(text string) (at stamp.Time, ok bool) {
	if text == "" {
		return 0, true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return max(1, stamp.Of(t)), true
		}
	}
	if d, ok := crawlfile.ParseDuration(text); ok && d >= 0 {
		return stamp.Now().Add(-d), true
	}
	return 0, false
}
