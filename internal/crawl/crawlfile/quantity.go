package crawlfile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// unbounded is the ceiling of a count that has none of its own.
	unbounded = math.MaxInt32
)

var (
	numberPattern = regexp.MustCompile(`^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([, '\x{a0}\x{202f}]\d{3})+$`)
	// pointGrouped matches a number such as 1.000, which is a thousand in Germany and one in England.
	pointGrouped = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	amountOfUnit = regexp.MustCompile(`^([\d._]+)\s*([A-Za-z]+)\s*`)

	timeUnits = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
	sizeUnits = map[string]float64{"b": 1, "k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20, "gb": 1 << 30, "gib": 1 << 30}
)

// parseNumber reads decimal digits only: 010 is ten.
func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if !numberPattern.MatchString(text) {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return value, err == nil
}

// integer reads a whole number from least to most, or returns otherwise when it is absent.
func (r *reader) integer(n *node, otherwise, least, most int64) int64 {
	if n.absent() {
		return otherwise
	}
	text := r.text(n)
	digits := text
	if groupedDigits.MatchString(text) {
		digits = strings.NewReplacer(",", "", " ", "", "'", "", "\u00a0", "", "\u202f", "").Replace(text)
	}
	value, ok := parseNumber(digits)
	switch {
	case !ok || value != math.Trunc(value) || pointGrouped.MatchString(text):
		r.fail(n, "%s must be a whole number, such as 10 or 1_000, not %q", n.key, text)
	case value < float64(least):
		r.fail(n, "%s must be at least %d, not %s", n.key, least, text)
	case value > float64(most):
		r.fail(n, "%s must be at most %d, not %s", n.key, most, text)
	}
	return int64(value)
}

func (r *reader) count(n *node, otherwise, least, most int) int {
	return int(r.integer(n, int64(otherwise), int64(least), int64(most)))
}

// dollars reads an amount above zero, with or without its sign, or returns zero when it is absent.
func (r *reader) dollars(n *node) float64 {
	const most = 1e9
	if n.absent() {
		return 0
	}
	text := strings.TrimPrefix(r.text(n), "$")
	amount, ok := parseNumber(text)
	switch {
	case !ok || pointGrouped.MatchString(text):
		r.fail(n, "%s must be an amount of US dollars, such as 5, 0.50 or 1_000, not %q", n.key, n.text)
	case amount <= 0 || amount > most:
		r.fail(n, "%s must be more than 0 and at most a billion; leave it out for no limit", n.key)
	}
	return amount
}

// ParseDuration reads a duration as a crawl file spells it, with d for days and w for weeks.
func ParseDuration(text string) (time.Duration, bool) {
	total := 0.0
	for rest := text; rest != "" && rest != "0"; {
		m := amountOfUnit.FindStringSubmatch(rest)
		// A capital M may mean months.
		if m == nil || m[2] == "M" {
			return 0, false
		}
		amount, ok := parseNumber(m[1])
		unit := timeUnits[strings.ToLower(m[2])]
		if !ok || unit == 0 {
			return 0, false
		}
		total += amount * float64(unit)
		rest = rest[len(m[0]):]
	}
	return time.Duration(math.Round(total)), text != "" && total <= float64(100*365*day)
}

func (r *reader) duration(n *node, otherwise time.Duration) time.Duration {
	if n.absent() {
		return otherwise
	}
	d, ok := ParseDuration(r.text(n))
	if !ok {
		r.fail(n, "%s must be a duration with a unit, such as 30s, 15m, 12h, 7d or 2w (up to 100 years), not %q", n.key, n.text)
	}
	return d
}

// period reads a positive duration, or zero for the word that means none.
func (r *reader) period(n *node, none string) time.Duration {
	if n.absent() || n.says(none) {
		return 0
	}
	d := r.duration(n, 0)
	if d == 0 {
		r.fail(n, "%s must be longer than zero, or %s", n.key, none)
	}
	return d
}

// says reports whether n is this word, however it is spaced and capitalised.
func (n *node) says(word string) bool {
	return n.is(scalar) && strings.EqualFold(strings.ReplaceAll(n.text, " ", ""), word)
}

// rate returns requests a second, or zero for unlimited.
func (r *reader) rate(n *node, otherwise float64) float64 {
	if n.absent() {
		return otherwise
	}
	if n.says("unlimited") {
		return 0
	}
	text := r.text(n)
	requests, per, found := strings.Cut(text, "/")
	amount, ok := parseNumber(requests)
	span := time.Second
	per = strings.TrimSpace(per)
	if found {
		var known bool
		span, known = ParseDuration(per)
		if !known {
			span = timeUnits[strings.ToLower(per)]
		}
	}
	switch {
	case !ok || span <= 0:
		r.fail(n, "rate must be requests a second (1, 0.5), a count for a time (2/s, 30/m, 100/h) or unlimited, not %q", text)
	case amount <= 0:
		r.fail(n, "rate must be more than 0; for no limit, write unlimited")
	case amount/span.Seconds() < 1/day.Seconds():
		r.fail(n, "rate must be at least 1/d")
	}
	return amount / span.Seconds()
}

// bytes reads a size. A megabyte is 1,048,576 bytes, however it is spelled.
func (r *reader) bytes(n *node, otherwise int64) int64 {
	if n.absent() {
		return otherwise
	}
	text := r.text(n)
	amount, ok := parseNumber(text)
	if m := amountOfUnit.FindStringSubmatch(text); !ok && m != nil && m[0] == text {
		amount, _ = parseNumber(m[1])
		amount *= sizeUnits[strings.ToLower(m[2])]
	}
	if amount < 1 {
		r.fail(n, "%s must be a size, such as 500KB or 10MB, not %q", n.key, text)
	}
	return int64(min(amount, 1<<50))
}

// fraction reads 95% or 0.95.
func (r *reader) fraction(n *node) float64 {
	text := strings.TrimSpace(r.verbatim(n))
	digits, percent := strings.CutSuffix(text, "%")
	value, ok := parseNumber(digits)
	if percent {
		value /= 100
	}
	if !ok || value < 0 || value > 1 {
		r.fail(n, "the fill rate of %s must be from 0%% to 100%%, written as 95%% or 0.95, not %q", n.key, text)
	}
	return value
}
