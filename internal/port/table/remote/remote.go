// Package remote holds what the adapters for PostgreSQL and Redis have in common: a server can be
// away for a while, run out of room, or come back with less than it had.
package remote

import (
	"context"
	"errors"
	"strings"
	"time"

	"trawl/internal/port/table"
)

// CallTimeout ends a call to a server that has stopped answering without closing its connections.
const CallTimeout = 30 * time.Second

// Tables is a table store that must be told to drop its expired items.
type Tables interface {
	table.Store
	Expire(ctx context.Context, now time.Time) error
}

// What a call can report, always wrapped with the server's name.
var (
	// ErrUnreachable means that the server gave no answer. A write may or may not have been applied.
	ErrUnreachable = errors.New("is not answering")
	// ErrFull means that the server has no room. No worker can go on until a person makes some.
	ErrFull = errors.New("is full")
	// ErrLost means that the server no longer has all that it has confirmed. Whatever the caller
	// remembers of the tables may be wrong, so every later call fails too, until they are opened again.
	ErrLost = errors.New("has lost data that it had stored")
)

// Escape spells a key without NUL, which PostgreSQL's text can't hold and the Redis adapter puts between
// parts. Escaped keys sort in the same order, and a prefix stays a prefix.
func Escape(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "\x01", "\x01\x02"), "\x00", "\x01\x01")
}

// Unescape undoes Escape.
func Unescape(key string) string {
	if !strings.Contains(key, "\x01") {
		return key
	}
	return strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01").Replace(key)
}

// Screen checks a call's writes. It returns the outcomes so far, and the places of the writes that can be sent.
func Screen(writes []table.Write) (outcomes []error, sound []int) {
	outcomes = make([]error, len(writes))
	for i, w := range writes {
		outcomes[i] = table.CheckWrite(w)
		if outcomes[i] == nil {
			sound = append(sound, i)
		}
	}
	return outcomes, sound
}

// ClockAhead is how far this machine's clock is certain to be ahead of a server's, which gave its
// time between sent and answered. It is negative when this machine is behind.
func ClockAhead(server, sent, answered time.Time) time.Duration {
	return max(sent.Sub(server), 0) + min(answered.Sub(server), 0)
}
