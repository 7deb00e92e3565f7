// Package stamp is the protocol's time: whole milliseconds that compare as
// numbers in code, and as readable text in tables and messages.
package stamp

import (
	"context"
	"math/rand/v2"
	"time"

	"trawl/shared"
)

// Time is in milliseconds since 1970. Zero means never, or not yet.
type Time int64

// Now reads the clock. Tests control it with testing/synctest.
func Now() Time { return Of(time.Now()) }

// Of rounds t down to a millisecond.
func Of(t time.Time) Time { return Time(t.UnixMilli()) }

// Std converts to the standard library's time, in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add rounds d up, so that a wait is never cut short.
func (t Time) Add(d time.Duration) Time {
	if d > 0 {
		d += time.Millisecond - 1
	}
	return t + Time(d.Milliseconds())
}

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return t.Std().Sub(u.Std()) }

// Day names the UTC day, for budgets and quotas.
func (t Time) Day() string { return t.Std().Format(time.DateOnly) }

// Midnight is the start of the next UTC day.
func (t Time) Midnight() Time { return Of(t.Std().Truncate(24 * time.Hour).Add(24 * time.Hour)) }

// String is empty for the zero Time.
func (t Time) String() string {
	if t == 0 {
		return ""
	}
	return t.Std().Format(shared.TimeLayout)
}

// MarshalText spells the time as String does.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads RFC 3339, and nothing as zero.
func (t *Time) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*t = 0
		return nil
	}
	var std time.Time
	err := std.UnmarshalText(text)
	*t = Of(std)
	return err
}

// Earliest returns the earlier of two times, where zero means never.
func Earliest(a, b Time) Time {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Doubled is base doubled n times, up to limit.
func Doubled(base time.Duration, n int, limit time.Duration) time.Duration {
	for ; n > 0 && base < limit; n-- {
		base *= 2
	}
	return min(base, limit)
}

// BackOff sleeps before another try. The time doubles with each try, and is random so that competing writers spread out.
func BackOff(ctx context.Context, base time.Duration, try int) error {
	return Sleep(ctx, time.Duration((0.5+rand.Float64())*float64(Doubled(base, try, 2*time.Second))))
}
