package ui

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"trawl/internal/port/stamp"
)

// maxText is the characters of a value that a list shows, and maxWhole those that open beneath it.
const maxText, maxWhole = 160, 20_000

func templateFunctions() template.FuncMap {
	return template.FuncMap{
		"count": count, "count64": humanize.Comma, "plural": plural, "percent": percent, "when": when,
		"clean": clean, "clip": clip, "webLink": webLink, "shardName": shardName,
		"isLong": func(text string) bool { return utf8.RuneCountInString(text) > maxText },
		"whole":  func(text string) string { return clean(cutTo(text, maxWhole)) },
		"clock":  func(t stamp.Time) string { return t.Std().Format(time.TimeOnly) },
	}
}

func count(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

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

// clean replaces the control characters in a site's text, which could reorder the text around it. It keeps line breaks.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// cutTo shortens a text to a number of characters, and marks the cut.
func cutTo(text string, length int) string {
	for i := range text {
		if length == 0 {
			return text[:i] + "…"
		}
		length--
	}
	return text
}

// clip makes a site's text fit for one line of a list.
func clip(text string) string { return strings.ReplaceAll(clean(cutTo(text, maxText)), "\n", " ") }

// webLink is the address if it is http or https, and otherwise empty.
func webLink(address string) string {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return address
	}
	return ""
}
