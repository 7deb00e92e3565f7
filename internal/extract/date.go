package extract

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"trawl/internal/extract/number"
	"trawl/internal/extract/vocabulary"
)

var (
	errDate          = errors.New("not a date")
	errAmbiguousDate = errors.New("ambiguous date")
	errSeveralDates  = errors.New("several dates")
	errZone          = errors.New("unknown time zone")
)

const (
	ordinal = `(?:st|nd|rd|th|er|º|\.)?`
	// monthWord allows the stops inside Thai's short names, and Catalan's "d’abril".
	monthWord = `((?:d['’])?[\pL\pM]{2,14}(?:\.\p{Thai})?׳?)\.?`
)

var (
	unixTime = regexp.MustCompile(`^\d{10}(?:\d{3})?$`)
	// aspNetDate counts milliseconds in UTC. An offset after them says only where that was.
	aspNetDate  = regexp.MustCompile(`^\\?/date\((-?\d{1,14})(?:[-+]\d{4})?\)\\?/$`)
	compactDate = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:t(\d\d)(\d\d)(\d\d)(.*))?$`)
	// yearAfterClock is how date(1) and C's asctime write: "Tue Mar 3 08:15:00 CET 2026".
	yearAfterClock = regexp.MustCompile(`( \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: [ap]m)?(?: [a-z]{1,4})?(?: ?[-+]\d\d(?::?\d\d)?)?)( \d{4})\b`)
	clock          = regexp.MustCompile(`(\d\d?)[:h](\d\d)(?::(\d\d)([.,]\d{1,9})?\d*)? ?([ap]\.?m\b\.?)?` +
		` ?(?:(?:gmt|utc)?([-+])(\d\d?):?(\d\d)?\b|\(?([a-z]{1,4})\b)?`)
	// numericDate has its day and month in an order that only the locale may know.
	numericDate = regexp.MustCompile(`\b(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)
)

// dayForms are the ways of writing a day whose order is plain, with the groups that hold its parts.
var dayForms = []struct {
	pattern          *regexp.Regexp
	year, month, day int
}{
	{regexp.MustCompile(`\b(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?:\D|$)`), 1, 2, 3},
	{regexp.MustCompile(monthWord + ` ?(\d\d?)` + ordinal + `,? (\d{4})\b`), 3, 1, 2},
	{regexp.MustCompile(`\b(\d\d?) (?:tháng|thg) (\d\d?),? (?:năm )?(\d{4})\b`), 3, 2, 1},
	{regexp.MustCompile(`\b(\d\d?)` + ordinal + `[ /-]?(?:of |de )?` + monthWord + `[,،]?[ /-]?(?:del? |พ\.ศ\. ?)?(\d{4}|\d\d)\b`), 3, 2, 1},
	// Hungarian and Lithuanian, and then Latvian.
	{regexp.MustCompile(`\b(\d{4})(?:\.| m\.)? ` + monthWord + ` (\d\d?)\b`), 1, 2, 3},
	{regexp.MustCompile(`\b(\d{4})\. ?(?:gada|g\.) (\d\d?)\. ?` + monthWord), 1, 3, 2},
}

// zones holds offsets in hours. CST and BST are taken as feeds use them.
var zones = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2,
	"eet": 2, "eest": 3, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
	"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}

type day struct{ year, month, day int }

// parseDate returns the one date in text in RFC 3339's form, with the time only if the text has one.
func parseDate(text, locale string) (string, error) {
	text = strings.Map(number.Digit, strings.ToLower(normalize(text)))
	if unixTime.MatchString(text) {
		milliseconds, _ := strconv.ParseInt((text + "000")[:13], 10, 64)
		return time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano), nil
	}
	if m := aspNetDate.FindStringSubmatch(text); m != nil {
		milliseconds, _ := strconv.ParseInt(m[1], 10, 64)
		return time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano), nil
	}
	text = yearAfterClock.ReplaceAllString(text, "$2$1")
	if m := compactDate.FindStringSubmatch(text); m != nil {
		text = m[1] + "-" + m[2] + "-" + m[3] + " " + m[4] + ":" + m[5] + ":" + m[6] + m[7]
	}
	found, rest, err := cutDay(text, locale)
	if err != nil {
		return "", err
	}
	if other, _, err := cutDay(rest, locale); err == nil && other != found {
		return "", errSeveralDates
	}
	date := time.Date(found.year, time.Month(found.month), found.day, 0, 0, 0, 0, time.UTC)
	if date.Day() != found.day || int(date.Month()) != found.month {
		return "", errDate
	}
	if m := clock.FindStringSubmatch(rest); m != nil {
		return withTime(found, m)
	}
	return date.Format(time.DateOnly), nil
}

// maxDayMatches bounds the places in one text at which each form is tried.
const maxDayMatches = 8

// cutDay finds a day, and returns the text without it.
func cutDay(text, locale string) (found day, rest string, err error) {
	language, _ := number.SplitLocale(locale)
	for _, form := range dayForms {
		for _, span := range form.pattern.FindAllStringSubmatchIndex(text, maxDayMatches) {
			group := func(i int) string { return text[span[2*i]:span[2*i+1]] }
			found = day{fullYear(group(form.year)), atoi(group(form.month)), atoi(group(form.day))}
			if found.month == 0 {
				month, isAmbiguous := vocabulary.Month(group(form.month), language)
				if isAmbiguous {
					return day{}, "", errAmbiguousDate
				}
				found.month, found.year = month, westernYear(group(form.year), group(form.month))
			}
			end := span[len(span)-1]
			if found.month != 0 && !isHour(group(form.year), text[end:]) {
				return found, text[:span[0]] + " " + text[end:], nil
			}
		}
	}
	for _, span := range numericDate.FindAllStringSubmatchIndex(text, maxDayMatches) {
		group := func(i int) string { return text[span[2*i]:span[2*i+1]] }
		found, err = numericDay(group(1), group(2), group(3), group(4), locale)
		if err != nil || found.month != 0 && !isHour(group(4), text[span[1]:]) {
			return found, text[:span[0]] + " " + text[span[1]:], err
		}
	}
	return day{}, "", errDate
}

// isHour tells that in "5 March 10:30" the ten is no year.
func isHour(digits, after string) bool { return len(digits) == 2 && strings.HasPrefix(after, ":") }

// westernYear converts the Buddhist year that goes with a Thai month, which is 543 ahead.
func westernYear(digits, month string) int {
	const ahead, firstBuddhist, buddhistCentury = 543, 2400, 2500
	year := atoi(digits)
	switch {
	case !strings.ContainsFunc(month, func(r rune) bool { return unicode.Is(unicode.Thai, r) }):
	case len(digits) == 2:
		return buddhistCentury + year - ahead
	case year >= firstBuddhist:
		return year - ahead
	}
	return fullYear(digits)
}

// numericDay orders "03/04/2026" by what is possible, then by the locale.
func numericDay(first, separator, second, last, locale string) (day, error) {
	a, b, year := atoi(first), atoi(second), fullYear(last)
	language, region := number.SplitLocale(locale)
	startsWithYear := slices.Contains([]string{"ja", "zh", "ko", "hu", "lt"}, language)
	switch {
	case startsWithYear && len(last) == 2:
		return day{fullYear(first), b, atoi(last)}, nil
	case a > 12 || a == b:
		return day{year, b, a}, nil
	case b > 12, region == "us", region == "ph":
		return day{year, a, b}, nil
	case separator == ".":
		return day{year, b, a}, nil
	case language == "" || startsWithYear || language == "en" && (region == "" || region == "ca"):
		return day{}, errAmbiguousDate
	}
	return day{year, b, a}, nil
}

// withTime takes the groups of clock. A time without a zone is taken as UTC.
func withTime(d day, m []string) (string, error) {
	hour, minute, second := atoi(m[1]), atoi(m[2]), atoi(m[3])
	if m[5] != "" && hour <= 12 {
		hour %= 12
		if m[5][0] == 'p' {
			hour += 12
		}
	}
	offset := atoi(m[7])*3600 + atoi(m[8])*60
	if m[6] == "-" {
		offset = -offset
	}
	if hours, ok := zones[m[9]]; ok {
		offset = hours * 3600
	} else if strings.HasSuffix(m[9], "t") && m[9] != "at" {
		return "", errZone
	}
	if hour > 24 || minute > 59 || second > 60 || atoi(m[7]) > 23 || atoi(m[8]) > 59 {
		return "", errDate
	}
	nanoseconds := atoi((strings.TrimLeft(m[4], ".,") + "000000000")[:9])
	at := time.Date(d.year, time.Month(d.month), d.day, hour, minute, second, nanoseconds, time.FixedZone("", offset))
	return at.Format(time.RFC3339Nano), nil
}

func fullYear(digits string) int {
	switch year := atoi(digits); {
	case len(digits) > 2:
		return year
	case year < 69:
		return 2000 + year
	default:
		return 1900 + year
	}
}

// atoi reads a group of digits; an absent one is zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
