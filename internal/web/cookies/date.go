package cookies

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	dateToken   = regexp.MustCompile(`[0-9A-Za-z:]+`)
	clockToken  = regexp.MustCompile(`^(\d\d?):(\d\d?):(\d\d?)(?:\D|$)`)
	monthTokens = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
)

// parseDate follows RFC 6265, section 5.1.1: it takes the first token that
// could be each of time, day, month and year, in any order.
func parseDate(s string) (time.Time, bool) {
	var clock []string
	day, month, year := -1, -1, -1
	for _, token := range dateToken.FindAllString(s, -1) {
		digits := token[:len(token)-len(strings.TrimLeft(token, "0123456789"))]
		switch {
		case clock == nil && clockToken.MatchString(token):
			clock = clockToken.FindStringSubmatch(token)
		case day < 0 && (len(digits) == 1 || len(digits) == 2):
			day = number(digits)
		case month < 0 && digits == "" && len(token) >= 3:
			month = slices.Index(monthTokens, strings.ToLower(token[:3]))
		case year < 0 && len(digits) >= 2 && len(digits) <= 4:
			year = number(digits)
		}
	}
	switch {
	case clock == nil || day < 0 || month < 0 || year < 0:
		return time.Time{}, false
	case year < 70:
		year += 2000
	case year < 100:
		year += 1900
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	date := time.Date(year, time.Month(month+1), day, hour, minute, second, 0, time.UTC)
	return date, year >= 1601 && date.Day() == day && hour < 24 && minute < 60 && second < 60
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
