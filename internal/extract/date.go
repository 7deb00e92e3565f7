package extract

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/extract/number"
)

var (
	errDate          = errors.New("not a date")
	errAmbiguousDate = errors.New("ambiguous date")
	errSeveralDates  = errors.New("several dates")
	errZone          = errors.New("unknown time zone")
)

const (
	ordinal   = `(?:st|nd|rd|th|er|º|\.)?`
	monthName = `(\pL{3,10})\.?`
)

var (
	unixTime     = regexp.MustCompile(`^\d{10}(?:\d{3})?$`)
	compactDate  = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:t(\d\d)(\d\d)(\d\d)(.*))?$`)
	yearFirst    = regexp.MustCompile(`\b(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?:\D|$)`)
	yearLast     = regexp.MustCompile(`\b(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)
	dayThenMonth = regexp.MustCompile(`\b(\d\d?)` + ordinal + `[ /-]?(?:of |de )?` + monthName + `,?[ /-]?(?:del? )?(\d{4}|\d\d)\b`)
	monthThenDay = regexp.MustCompile(monthName + ` ?(\d\d?)` + ordinal + `,? (\d{4})\b`)
	clock        = regexp.MustCompile(`(\d\d?)[:h](\d\d)(?::(\d\d)([.,]\d{1,9})?\d*)? ?([ap]\.?m\b\.?)?` +
		` ?(?:(?:gmt|utc)?([-+])(\d\d?):?(\d\d)?\b|\(?([a-z]{1,4})\b)?`)
)

// months holds each month's names in English, German, French, Spanish, Italian, Dutch, Portuguese, Swedish and Russian.
var months = [12]string{
	"january januar jänner janvier enero gennaio januari janeiro января",
	"february februar février fevrier febrero febbraio februari fevereiro февраля",
	"march märz maerz mrz mars marzo maart mrt março марта",
	"april avril abril aprile апреля",
	"may mai mayo maggio mei maio maj мая",
	"june juni juin junio giugno junho июня",
	"july juli juillet julio luglio julho июля",
	"august août aout agosto augustus augusti августа",
	"september septembre septiembre settembre setembro сентября",
	"october oktober octobre octubre ottobre outubro октября",
	"november novembre noviembre novembro ноября",
	"december dezember décembre diciembre dicembre dezembro декабря",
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

// cutDay finds a day, and returns the text without it.
func cutDay(text, locale string) (found day, rest string, err error) {
	for _, form := range [...]*regexp.Regexp{yearFirst, monthThenDay, dayThenMonth, yearLast} {
		for _, span := range form.FindAllStringSubmatchIndex(text, 8) {
			group := func(i int) string { return text[span[2*i]:span[2*i+1]] }
			switch form {
			case yearFirst:
				found = day{atoi(group(1)), atoi(group(2)), atoi(group(3))}
			case monthThenDay:
				found = day{fullYear(group(3)), monthNamed(group(1)), atoi(group(2))}
			case dayThenMonth:
				found = day{fullYear(group(3)), monthNamed(group(2)), atoi(group(1))}
			default:
				found, err = numericDay(group(1), group(2), group(3), group(4), locale)
			}
			// In "5 March 10:30", the ten is no year.
			end := span[len(span)-1]
			if isHour := form != yearFirst && strings.HasPrefix(text[end:], ":") && end-span[len(span)-2] == 2; err != nil || found.month != 0 && !isHour {
				return found, text[:span[0]] + " " + text[end:], err
			}
		}
	}
	return day{}, "", errDate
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
		if hour %= 12; m[5][0] == 'p' {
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

// monthNamed takes a name or the start of one. It returns zero unless exactly one month fits.
func monthNamed(word string) int {
	month := 0
	for i, names := range months {
		if strings.Contains(" "+names, " "+word) {
			if month != 0 {
				return 0
			}
			month = i + 1
		}
	}
	return month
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
