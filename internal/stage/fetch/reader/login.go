package reader

import (
	"regexp"
	"slices"
	"strings"

	"trawl/internal/extract"
	"trawl/internal/web/weburl"
)

// wayBack matches a parameter whose value is a path or a URL.
var wayBack = regexp.MustCompile(`(?i)=(/|%2F|https?(:|%3A))`)

// LoginURL is the pool's login page. It is zero if the pool does not log in.
func (r *Reader) LoginURL() weburl.URL { return r.loginURL }

// IsLogin reports whether u is the pool's login page. Of the query, only what
// login.url gives counts, and not the page to come back to.
func (r *Reader) IsLogin(u weburl.URL) bool {
	place := func(u weburl.URL) string {
		return strings.TrimPrefix(u.Host(), "www.") + strings.TrimSuffix(u.Path(), "/")
	}
	if r.pool.Login == nil || place(u) != place(r.loginURL) {
		return false
	}
	has := strings.Split(u.Query(), "&")
	needs := slices.DeleteFunc(strings.Split(r.loginURL.Query(), "&"), func(pair string) bool { return pair == "" || wayBack.MatchString(pair) })
	// A home page with a login form on it is still the home page.
	return (u.Path() != "/" || len(needs) > 0) && !slices.ContainsFunc(needs, func(pair string) bool { return !slices.Contains(has, pair) })
}

// LoggedOut reports whether the pool's logged_out holds on a page.
func (r *Reader) LoggedOut(page extract.Response) bool {
	return r.pool.LoggedOut != nil && r.extractor.Satisfies(*r.pool.LoggedOut, page)
}
