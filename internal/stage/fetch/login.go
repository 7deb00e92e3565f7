package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// maxLogins bounds the logins that one page waits through, most of them other pages'.
const maxLogins = 8

var (
	errLoggedOut = errors.New("logged out")
	// wayBack matches a parameter whose value is a path or a URL.
	wayBack = regexp.MustCompile(`(?i)=(/|%2F|https?(:|%3A))`)
)

type poolRules struct {
	crawl.Pool
	loginURL weburl.URL
}

func newPoolRules(pool crawl.Pool) poolRules {
	rules := poolRules{Pool: pool}
	if pool.Login != nil {
		rules.loginURL, _ = weburl.Parse(pool.Login.URL) // The crawl file was checked.
	}
	return rules
}

// isLogin reports whether u is the pool's login page. Of the query, only what
// login.url gives counts, and not the page to come back to.
func (p *poolRules) isLogin(u weburl.URL) bool {
	place := func(u weburl.URL) string {
		return strings.TrimPrefix(u.Host(), "www.") + strings.TrimSuffix(u.Path(), "/")
	}
	if p.Login == nil || place(u) != place(p.loginURL) {
		return false
	}
	has := strings.Split(u.Query(), "&")
	needs := slices.DeleteFunc(strings.Split(p.loginURL.Query(), "&"), func(pair string) bool { return pair == "" || wayBack.MatchString(pair) })
	// A home page with a login form on it is still the home page.
	return (u.Path() != "/" || len(needs) > 0) && !slices.ContainsFunc(needs, func(pair string) bool { return !slices.Contains(has, pair) })
}

func (v *visit) looksLoggedOut(page extract.Response) bool {
	return v.pool.LoggedOut != nil && v.extractor.Satisfies(*v.pool.LoggedOut, page)
}

// deniesLogin reports whether an error status is the site's way to ask for a login.
func (c *chain) deniesLogin(response *download.Response) bool {
	if response.Status == http.StatusUnauthorized && c.pool.Login != nil {
		return true
	}
	return response.Status/100 == 4 && !isBusy(response.Status) &&
		c.looksLoggedOut(extract.Response{URL: c.hop.url, Header: response.Header, Body: response.Body})
}

// followAs is follow, and tells the session whether the login was honoured.
func (c *chain) followAs() (m made, err error) {
	c.session.Use(c.login, func() bool {
		if m, err = c.follow(); err != nil {
			return false
		}
		// A missing page counts: a run of them must not make a good login look useless.
		last := &m.observations[len(m.observations)-1]
		return last.Succeeded() || last.Status == http.StatusNotFound || last.Status == http.StatusGone
	})
	return m, err
}

// loggedIn fetches a task, and logs in when the site says that it must. A page
// that was served logged out yields nothing.
func (v *visit) loggedIn(task *frontier.Task, u weburl.URL) (made, error) {
	c, caused := v.newChain(task, u), false
	for range maxLogins {
		if o := v.origin(u); o.err != nil || !v.session.NeedsLogin(c.login) {
			if m, err := c.followAs(); !errors.Is(err, errLoggedOut) {
				return m, err
			}
			if caused && v.session.Login() == c.login {
				c.login.GiveUp()
				break
			}
		}
		renewed, err := v.session.Renew(v.ctx, c.login, func(ctx context.Context, jar *cookies.Jar) (string, error) {
			caused = true
			return v.logIn(ctx, jar)
		})
		if err != nil {
			return made{}, v.loginFailure(err)
		}
		if !renewed {
			break
		}
		c = v.newChain(task, u)
	}
	if v.pool.Login != nil {
		proven, err := v.session.Proven(v.ctx)
		if err != nil {
			return made{}, err
		}
		if !proven {
			return made{}, errors.Join(sessions.ErrAccount, v.session.Fail(v.ctx, "pages still look logged out after its login"))
		}
	}
	c = v.newChain(task, u)
	return c.retry("logged out", "the site served it as to a visitor who is not logged in"), nil
}

// loginFailure makes the lane wait when the login page fails: no URL is to blame.
func (v *visit) loginFailure(err error) error {
	var failure *download.Error
	if !errors.As(err, &failure) && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if failure != nil && failure.Kind == download.ProxyDown {
		if err := v.session.ProxyFailed(v.ctx); err != nil {
			return err
		}
	}
	return &sessions.Unavailable{Reason: "the login failed: " + v.session.MaskString(err.Error())}
}

// logIn submits the pool's form as a browser would, hidden inputs included.
func (v *visit) logIn(ctx context.Context, jar *cookies.Jar) (refusal string, err error) {
	page, _, err := v.browse(ctx, hop{url: v.pool.loginURL}, jar, v.pool.loginURL)
	if err != nil {
		return "", err
	}
	given := v.session.Form()
	names := slices.Sorted(maps.Keys(given))
	form, found := extract.LoginForm(page, names)
	if !found {
		form = extract.Form{Action: v.pool.loginURL, Values: url.Values{}}
	}
	if form.Action.Scheme() == "http" && v.pool.loginURL.Scheme() == "https" ||
		cookies.Site(form.Action.Hostname()) != cookies.Site(v.pool.loginURL.Hostname()) {
		return fmt.Sprintf("the login form would send its password to %s; set login.url to a page there if that is right", form.Action.Origin()), nil
	}
	for name, value := range given {
		form.Values.Set(name, value)
	}
	// Always a POST: a password in a URL would end up in logs.
	post := hop{url: form.Action, method: http.MethodPost, body: form.Values.Encode(), contentType: "application/x-www-form-urlencoded"}
	after, status, err := v.browse(ctx, post, jar, page.URL)
	if err != nil {
		return "", err
	}
	// A 404 after a redirect is only a missing landing page.
	if status >= 400 && (after.URL == form.Action || status == http.StatusUnauthorized) {
		if !found {
			return fmt.Sprintf("login.url has no login form, and a POST to it got HTTP %d", status), nil
		}
		return fmt.Sprintf("its login was refused with HTTP %d", status), nil
	}
	again := v.looksLoggedOut(after)
	// The form's own address says nothing by itself: a welcome may be served there too.
	byAddress := v.pool.LoggedOut == nil || v.pool.LoggedOut.FromURL != nil
	if byAddress && (v.pool.isLogin(after.URL) || after.URL == form.Action) {
		_, again = extract.LoginForm(after, names)
	}
	if again {
		return "its login was refused", nil
	}
	return "", nil
}

// browse follows a login's redirects at the lane's pace. robots.txt is not asked:
// the user named this page, and it is not crawled.
func (v *visit) browse(ctx context.Context, h hop, jar *cookies.Jar, referrer weburl.URL) (extract.Response, int, error) {
	for range maxRedirects {
		_, response, _, err := v.send(ctx, v.deadline, jar, func() download.Request {
			request := v.build(h, jar)
			if h.method != "" {
				// Frameworks check these against forged requests.
				request.Header.Set("Referer", referrer.String())
				request.Header.Set("Origin", referrer.Origin())
				repeatCSRFCookie(request.Header)
			}
			return request
		})
		if err != nil {
			return extract.Response{}, 0, err
		}
		if isBusy(response.Status) {
			reason := fmt.Sprintf("HTTP %d", response.Status)
			v.heed(response, "login: "+reason, true)
			return extract.Response{}, 0, &download.Error{Kind: download.Transient, Reason: reason, Detail: h.url.Origin() + h.url.Path()}
		}
		next, err := v.redirect(h, response)
		// The form's body, with its password, follows no redirect to another origin.
		if follows := isRedirect(response) && err == nil && (next.body == "" || next.url.Origin() == h.url.Origin()); !follows {
			return extract.Response{URL: h.url, Header: response.Header, Body: response.Body}, response.Status, nil
		}
		h = next
	}
	return extract.Response{}, 0, &download.Error{Kind: download.Permanent, Reason: "redirect limit", Detail: v.pool.Login.URL}
}

// repeatCSRFCookie does what a login page's script would: it copies the token
// from its cookie into the header that the framework checks.
func repeatCSRFCookie(header http.Header) {
	headerFor := map[string]string{"XSRF-TOKEN": "X-XSRF-Token", "csrftoken": "X-CSRFToken"}
	for pair := range strings.SplitSeq(header.Get("Cookie"), "; ") {
		name, value, _ := strings.Cut(pair, "=")
		if token, err := url.PathUnescape(value); err == nil && headerFor[name] != "" && !strings.ContainsFunc(token, unicode.IsControl) {
			header.Set(headerFor[name], token)
		}
	}
}
