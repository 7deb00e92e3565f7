package cookies

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"trawl/internal/web/weburl"
)

// Jar is safe for concurrent use.
type Jar struct {
	mu sync.Mutex
	// sites and changes hold each site's cookies, oldest first.
	sites, changes map[string][]Cookie
	// spared holds the names of the cookies that are never left out of a request, and are the last to be evicted.
	spared map[string]bool
	// loggingIn spares every cookie, since any may turn out to be the login's.
	loggingIn bool
}

// New starts from saved cookies. Of two with one identity the later stays, unless it is Fixed and the other is not.
// However many cookies a site sets, those with a spared name stay.
func New(saved []Cookie, spared ...string) *Jar {
	j := &Jar{sites: map[string][]Cookie{}, changes: map[string][]Cookie{}, spared: map[string]bool{}}
	for _, name := range spared {
		j.spared[name] = true
	}
	for _, c := range saved {
		site := c.Site()
		if i := slices.IndexFunc(j.sites[site], c.sameIdentity); i < 0 || !c.Fixed || j.sites[site][i].Fixed {
			j.sites[site] = j.put(j.sites[site], c)
		}
	}
	return j
}

// Merge applies one jar's Changes to what is stored, which others may have changed meanwhile.
func Merge(saved, changes []Cookie, now time.Time, spared ...string) []Cookie {
	j := New(New(saved, spared...).All(now), spared...)
	for _, c := range changes {
		if site := c.Site(); c.expired(now) {
			j.sites[site] = slices.DeleteFunc(j.sites[site], c.sameIdentity)
		} else {
			j.sites[site] = j.put(j.sites[site], c)
		}
	}
	return j.All(now)
}

// Header is the Cookie header for a request to u, or empty.
func (j *Jar) Header(u weburl.URL, now time.Time) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.sites) == 0 {
		return ""
	}
	hostname := hostnameOf(u)
	var due []Cookie
	for _, c := range j.sites[Site(hostname)] {
		if !c.expired(now) && c.goesTo(hostname, u.Path(), u.Scheme() == "https") {
			due = append(due, c)
		}
	}
	due = j.fitHeader(due)
	slices.SortStableFunc(due, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	pairs := make([]string, 0, len(due))
	for _, c := range due {
		switch {
		case c.Fixed && slices.ContainsFunc(due, func(own Cookie) bool { return own.Name == c.Name && !own.Fixed }):
		case c.Name == "":
			pairs = append(pairs, c.Value)
		default:
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// Receive takes the Set-Cookie lines of a response from u, and reports whether any is worth storing.
func (j *Jar) Receive(u weburl.URL, h http.Header, now time.Time) (changed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range h["Set-Cookie"] {
		if c, ok := parse(line, u, now); ok {
			changed = j.receive(c, now) || changed
		}
	}
	return changed
}

func (j *Jar) receive(c Cookie, now time.Time) (changed bool) {
	site := c.Site()
	var kept []Cookie
	for _, old := range j.sites[site] {
		// A cookie for a narrower path only hides the Fixed one there.
		replacesFixed := old.Fixed && old.Name == c.Name && c.Path == "/"
		switch {
		case old.expired(now):
		case replacesFixed || (old.sameIdentity(c) && c.expired(now)):
			old.Value, old.Expires = "", time.Unix(0, 0).UTC()
			j.changes[site], changed = j.put(j.changes[site], old), true
		default:
			kept = append(kept, old)
		}
	}
	if !c.expired(now) && !slices.ContainsFunc(kept, func(old Cookie) bool { return onlyRenews(old, c, now) }) {
		kept, j.changes[site], changed = j.put(kept, c), j.put(j.changes[site], c), true
	}
	j.sites[site] = kept
	return changed
}

// onlyRenews reports whether renewed is old with nearly the same expiry: within a tenth of its lifetime. Ignoring such a change
// saves a write for each page on sites that renew a cookie in every response.
func onlyRenews(old, renewed Cookie, now time.Time) bool {
	was, is := old.Expires, renewed.Expires
	old.Expires = renewed.Expires
	return old == renewed && was.IsZero() == is.IsZero() && (is.IsZero() || is.Sub(was).Abs() <= is.Sub(now)/10)
}

// BeginLogin spares every cookie until EndLogin.
func (j *Jar) BeginLogin() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.loggingIn = true
}

// EndLogin spares the cookies that the jar has now, and returns their names.
func (j *Jar) EndLogin(now time.Time) (names []string) {
	all := j.All(now)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.loggingIn = false
	for _, c := range all {
		j.spared[c.Name] = true
		names = append(names, c.Name)
	}
	return names
}

// All returns the cookies that have not expired.
func (j *Jar) All(now time.Time) []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(flatten(j.sites), func(c Cookie) bool { return c.expired(now) })
}

// Changes returns what was set or deleted since New or the last call.
func (j *Jar) Changes() []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer clear(j.changes)
	return flatten(j.changes)
}

func flatten(sites map[string][]Cookie) []Cookie {
	var all []Cookie
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		all = append(all, sites[site]...)
	}
	return all
}

// put adds or replaces c among one site's cookies, within the limits.
func (j *Jar) put(site []Cookie, c Cookie) []Cookie {
	if i := slices.IndexFunc(site, c.sameIdentity); i >= 0 {
		site[i] = c
	} else {
		site = append(site, c)
	}
	return j.fitStorage(site)
}

func hostnameOf(u weburl.URL) string { return strings.TrimSuffix(u.Hostname(), ".") }
