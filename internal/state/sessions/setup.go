package sessions

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"trawl/internal/crawl"
)

// A shard's setup, such as choosing a store, lives in the cookies that it leaves. It is lost when one
// of them expires or is replaced: that is what a site does when it has forgotten a session.

// RequireSetup says which requests must precede the session's pages. It is called before the first of those.
func (s *Session) RequireSetup(requests []crawl.Seed) { s.setup = requests }

// Setup returns the requests that must precede the session's pages.
func (s *Session) Setup() []crawl.Seed { return s.setup }

// SetUp runs send, which makes the setup requests with a new login, and notes the cookies that they leave.
func (l *Login) SetUp(send func() error) error {
	before := l.cookieValues()
	if err := send(); err != nil {
		return err
	}
	left := l.cookieValues()
	maps.DeleteFunc(left, func(name, value string) bool { return before[name] == value })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held.Watched = left
	return nil
}

// cookieValues returns the jar's values by name. Cookies that share a name count as one, since either may hide the other.
func (l *Login) cookieValues() map[string]string {
	values := map[string]string{}
	for _, c := range l.Jar.All(time.Now()) {
		values[c.Name] += c.Value
	}
	return values
}

// setupLapsed reports whether a cookie of the setup, other than a volatile one, has expired or been replaced.
func (l *Login) setupLapsed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name := range l.replaced() {
		if !slices.Contains(l.held.Volatile, name) {
			return true
		}
	}
	return false
}

// replaced returns the watched cookies that are not as the setup left them, with their values now. The caller holds mu.
func (l *Login) replaced() map[string]string {
	if len(l.held.Watched) == 0 {
		return nil
	}
	now, changed := l.cookieValues(), map[string]string{}
	for name, value := range l.held.Watched {
		if now[name] != value {
			changed[name] = now[name]
		}
	}
	return changed
}

// SetupLost reports whether an answer, whose cookies the jar has taken, may have come without the setup.
//
// Many sites change some cookie with every answer. So one that changes with the first page after the setup
// is called volatile, and does no harm while each answer sets it anew. If one does not, the change was that
// first page's doing, and it may have picked another store.
func (l *Login) SetupLost(answer http.Header) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	lost := false
	for name, value := range l.replaced() {
		switch {
		case !slices.Contains(l.held.Volatile, name) && l.untried():
			l.held.Volatile = append(l.held.Volatile, name)
		case !slices.Contains(l.held.Volatile, name):
			lost = true
		case slices.ContainsFunc(answer["Set-Cookie"], func(line string) bool { return strings.HasPrefix(line, name+"=") }):
		case value == "" || randomValue.MatchString(value):
			// A message that was shown once, or a session ID that was renewed once, is no choice of a store.
			delete(l.held.Watched, name)
		default:
			lost = true
		}
	}
	return lost
}
