package reader

import (
	"context"
	"maps"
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
	// An API may log in at the address that also serves its data, as GraphQL does.
	if r.pool.Login == nil || r.pool.Login.Direct() || place(u) != place(r.loginURL) {
		return false
	}
	has := strings.Split(u.Query(), "&")
	needs := slices.DeleteFunc(strings.Split(r.loginURL.Query(), "&"), func(pair string) bool { return pair == "" || wayBack.MatchString(pair) })
	// A home page with a login form on it is still the home page.
	return (u.Path() != "/" || len(needs) > 0) && !slices.ContainsFunc(needs, func(pair string) bool { return !slices.Contains(has, pair) })
}

// LoggedOut reports whether the pool's logged_out holds on an answer. With an error, that is unknown.
func (r *Reader) LoggedOut(ctx context.Context, a *Answer) (holds bool, err error) {
	if r.pool.LoggedOut == nil {
		return false, nil
	}
	err = r.parsers.run(ctx, len(a.Body), a.WaitUntil, func(ctx context.Context) (err error) {
		holds, err = r.extractor.Satisfies(ctx, *r.pool.LoggedOut, r.Page(a))
		return err
	})
	return holds, err
}

// LoginForm finds the pool's login form on a page.
func (r *Reader) LoginForm(ctx context.Context, page extract.Response) (extract.Form, error) {
	return r.extractor.LoginForm(ctx, page, slices.Sorted(maps.Keys(r.pool.Login.Form)), r.pool.Login.Selector)
}

// Grant reads the token from the answer to the pool's login.
func (r *Reader) Grant(ctx context.Context, answer extract.Response) (extract.Grant, error) {
	return r.extractor.Grant(ctx, *r.pool.Login.Token, answer)
}
