package trap

import (
	"regexp"
	"strings"

	"trawl/internal/web/weburl"
)

const (
	year     = `(?:19|2[0-4])\d\d`
	month    = `(?:0?[1-9]|1[0-2]|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)`
	day      = `(?:0?[1-9]|[12]\d|3[01])`
	joint    = `(?:[-/._]|%2f)`
	calendar = `(?:calendar|calendario|calendrier|kalender|cal|agenda)`
	period   = `(?:date|year|month|week|day|datum|jahr|monat|woche|mois|semaine|fecha|mes)`

	// date is 2031-05, 2031/5/17, 2031-w20, 17.05.2031 or may-2031.
	date = `(?:` + year + joint + `(?:` + month + `(?:` + joint + day + `)?|w(?:eek)?` + joint + `?\d\d?)` +
		`|(?:` + day + `[-.]` + day + `|` + month + `)[-.]` + year + `|` + day + joint + day + joint + year + `)`
	pathEnd = `(?:\.[a-z]+|/index\.[a-z]+)?/?$`
)

var (
	datedPath = regexp.MustCompile(`(?:/(?:[a-z]+[-_:])?` + date + `|/(?:` + calendar + `|` + period + `)[-_/:]*\d[-\d/]*` +
		`|/` + calendar + `/(?:[a-z]+/)?\d[-\d/]*|/(?:events?|archives?)/` + year + `(?:[01]\d(?:[0-3]\d)?)?)` + pathEnd)
	calendarPath = regexp.MustCompile(`[-_/]` + calendar + `(?:\.[a-z]+)?(?:/|$)`)
	datedValue   = regexp.MustCompile(`^` + date + `(?:$|t\d|\+|%20)`)
	periodName   = regexp.MustCompile(`(?:^|[-_.\[]|%5b|start|end|from|to|cal)(?:` + period + `|` + calendar + `|ym|yr)(?:$|[-_\]]|%5d|offset)`)
)

// Dated reports whether u looks like one page of a calendar. An article under
// a date is not, and neither is a later page of a list, whatever its filters.
func Dated(u weburl.URL) bool {
	path, query := strings.ToLower(u.Path()), strings.ToLower(u.Query())
	dated := mayEndInDate(path) && datedPath.MatchString(path)
	var hasYear, hasMonth bool
	for param := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(param, "=")
		switch {
		case name == "page" || name == "paged" || name == "p":
			if value != "0" && value != "1" {
				return false
			}
		case dated || !strings.ContainsAny(param, "0123456789"):
		default:
			hasYear = hasYear || (name == "y" && len(value) == 4 && isNumber(value))
			hasMonth = hasMonth || (name == "m" && isNumber(value))
			dated = (hasYear && hasMonth) || datedParam(path, name, value)
		}
	}
	return dated
}

func datedParam(path, name, value string) bool {
	if value == "" {
		return datedValue.MatchString(name)
	}
	if len(value) >= len("2031-5") && datedValue.MatchString(value) {
		return true
	}
	numeric := strings.Trim(value, "0123456789-+./") == ""
	return numeric && (periodName.MatchString(name) || (!strings.HasSuffix(name, "id") && isCalendar(path)))
}

func isCalendar(path string) bool {
	return (strings.Contains(path, "cal") || strings.Contains(path, "kal") || strings.Contains(path, "agenda")) && calendarPath.MatchString(path)
}

// mayEndInDate spares most links the regular expression: it needs a year, or a number and a calendar's word.
func mayEndInDate(path string) bool {
	hasNumber := false
	for number := range strings.FieldsFuncSeq(path, func(r rune) bool { return r < '0' || r > '9' }) {
		hasNumber = true
		if len(number) == len("2031") && number >= "1900" && number < "2500" {
			return true
		}
	}
	for _, word := range [...]string{"/cal", "/kal", "/agenda", "/da", "/year", "/mo", "/week", "/jahr", "/woche", "/semaine", "/fecha", "/mes", "/event", "/archive"} {
		if hasNumber && strings.Contains(path, word) {
			return true
		}
	}
	return false
}
