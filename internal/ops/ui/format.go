package ui

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"trawl/internal/port/stamp"
)

const maxText = 160

// figure spells a rate, with a decimal only where it matters.
func figure(value float64) string {
	if value < 10 {
		return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
	}
	return humanize.Comma(int64(math.Round(value)))
}

// percent rounds down, so that 100% means all.
func percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1000+1e-6)/10, 'f', -1, 64) + "%"
}

// span spells a duration in one unit.
func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(0, d.Milliseconds()))
	case d < 2*time.Minute:
		return figure(d.Seconds()) + " s"
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func when(t stamp.Time) string { return t.Std().Format("2006-01-02 15:04") }

func parseTime(text string) (t stamp.Time) {
	_ = t.UnmarshalText([]byte(text)) // trawl wrote the text, so it is valid.
	return t
}

// clip shortens a site's text, and replaces the control characters that could reorder the text around it.
func clip(text string) string {
	var kept []rune
	for _, r := range text {
		switch {
		case len(kept) == maxText:
			return string(kept) + "…"
		case unicode.IsSpace(r):
			r = ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			r = unicode.ReplacementChar
		}
		kept = append(kept, r)
	}
	return string(kept)
}

// webLink is the address if it is http or https, and otherwise empty.
func webLink(address string) string {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return address
	}
	return ""
}

// recordLink returns the address of this page with a record shown, and a field charted if one is given.
func recordLink(id, field string) string {
	query := url.Values{"id": {id}}
	if field != "" {
		query.Set("field", field)
	}
	return "/?" + query.Encode() + "#record"
}
