package sitemap

import (
	"strings"
	"time"
)

// westmost is how far behind UTC a site's clock can be.
const westmost = 12 * time.Hour

// parseLastmod returns the latest time that a W3C date or time can mean, or zero. Sites also write a space for the T,
// and leave out the zone. A bare month or year is too vague to schedule by.
func parseLastmod(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	text = strings.Replace(text, " ", "T", 1)
	for _, form := range [...]struct {
		layout string
		vague  time.Duration
	}{
		{time.RFC3339, 0},
		{time.DateOnly, 24*time.Hour + westmost},
		{"2006-01-02T15:04Z07:00", time.Minute},
		{"2006-01-02T15:04:05Z0700", 0},
		{"2006-01-02T15:04:05", westmost},
		{"2006-01-02Z07:00", 24 * time.Hour},
	} {
		// Programs write the start of 1970, or of the year 1, where they have no date.
		if t, err := time.Parse(form.layout, text); err == nil && t.Year() > 1970 {
			return t.Add(form.vague).UTC()
		}
	}
	return time.Time{}
}
