package download

import (
	"net/http"
	"net/mail"
	"strconv"
	"strings"
	"time"
)

// MaxRetryAfter keeps one wrong header from silencing a host for good.
const MaxRetryAfter = 24 * time.Hour

// RetryAfter reads how long the server asks to be left alone, up to
// MaxRetryAfter. It reports false for nonsense, and for a date already past.
func RetryAfter(h http.Header, now time.Time) (time.Duration, bool) {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if value != "" && strings.Trim(value, "0123456789.") == "" {
		seconds, err := strconv.ParseFloat(value, 64)
		if err != nil && seconds == 0 {
			return 0, false
		}
		return time.Duration(min(seconds, MaxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	until, ok := parseDate(value)
	if !ok {
		return 0, false
	}
	// The date is by the server's clock. If that clock is far from ours, measure from the server's Date header. Otherwise use our own,
	// since Date is rounded to whole seconds.
	if theirs, ok := parseDate(h.Get("Date")); ok && theirs.Sub(now).Abs() > 5*time.Second {
		now = theirs
	}
	if !until.After(now) {
		return 0, false
	}
	return min(until.Sub(now), MaxRetryAfter), true
}

func parseDate(s string) (time.Time, bool) {
	t, err := http.ParseTime(s)
	if err != nil {
		t, err = mail.ParseDate(s)
	}
	if err != nil {
		t, err = time.Parse(time.RFC3339, s)
	}
	return t, err == nil
}
