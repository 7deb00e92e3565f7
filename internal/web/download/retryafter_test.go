package download

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	const nonsense = -1
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, " 1.5 ": 1500 * time.Millisecond, "0": 0, strings.Repeat("9", 400): MaxRetryAfter,
		"Sat, 01 Jun 2030 12:01:00 GMT": time.Minute, "Saturday, 01-Jun-30 12:01:00 GMT": time.Minute,
		"Sat, 01 Jun 2030 14:01:00 +0200": time.Minute, "Fri, 31 Dec 9999 23:59:59 GMT": MaxRetryAfter,
		"Sat, 01 Jun 2030 11:00:00 GMT": nonsense, "": nonsense, "-5": nonsense, "soon": nonsense, "1.2.3": nonsense, "NaN": nonsense,
	} {
		if got, ok := RetryAfter(http.Header{"Retry-After": {value}}, now); ok != (want != nonsense) || got != max(want, 0) {
			t.Errorf("RetryAfter(%.40q) = %s, %v", value, got, ok)
		}
	}
	slowClock := http.Header{"Date": {"Sat, 01 Jun 2030 11:00:00 GMT"}, "Retry-After": {"Sat, 01 Jun 2030 11:01:00 GMT"}}
	if got, _ := RetryAfter(slowClock, now); got != time.Minute {
		t.Errorf("from a server whose clock is slow, RetryAfter = %s", got)
	}
}
