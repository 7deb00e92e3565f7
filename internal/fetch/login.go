package fetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"trawl/internal/cookies"
	"trawl/internal/crawl"
	"trawl/internal/download"
	"trawl/internal/extract"
	"trawl/internal/frontier"
	"trawl/internal/sessions"
	"trawl/internal/weburl"
)

// maxLogins bounds the logins that one page waits through, most of them other pages'.
const maxLogins = 4

var errLoggedOut = errors.New("logged out")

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

// isLogin ignores the query, where sites put the page to come back to, unless
// the login page is told apart by its own.
func (p *poolRules) isLogin(u weburl.URL) bool {
	return p.Login != nil && u.Host() == p.loginURL.Host() && u.Path() == p.loginURL.Path() &&
		strings.HasPrefix(u.Query(), p.loginURL.Query()) && (u.Path() != "/" || p.loginURL.Query() != "")
}

// members reports whether the pool's requests are those of someone logged in.
func (p *poolRules) members() bool { return p.Login != nil || p.LoggedOut != nil }

func (v *visit) looksLoggedOut(page extract.Page) bool {
	return v.pool.LoggedOut != nil && v.extractor.Holds(*v.pool.LoggedOut, page)
}

// loggedIn fetches a task, and logs in when the site says that it must. A page
// that was served logged out yields nothing.
func (v *visit) loggedIn(task *frontier.Task, u weburl.URL) (made, error) {
	c, caused := v.newChain(task, u), false
	for range maxLogins {
		if o := v.origin(u); o.err != nil || !v.session.NeedsLogin(c.login) {
			m, err := c.follow()
			if !errors.Is(err, errLoggedOut) {
				if err == nil && m.observations[len(m.observations)-1].Result == frontier.Fetched {
					v.session.Worked(c.login)
				}
				return m, err
			}
			if caused && v.session.Login() == c.login {
				break
			}
		}
		renewed, err := v.session.Renew(v.ctx, c.login, func(ctx context.Context, jar *cookies.Jar) (string, error) {
			caused = true
			return v.logIn(ctx, jar)
		})
		if err != nil {
			return made{}, loginFailure(err)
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
func loginFailure(err error) error {
	var failure *download.Error
	if errors.As(err, &failure) || errors.Is(err, context.DeadlineExceeded) {
		return &sessions.Unavailable{Reason: "the login failed: " + err.Error()}
	}
	return err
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
		return fmt.Sprintf("its login was refused with HTTP %d", status), nil
	}
	again := v.looksLoggedOut(after)
	if v.pool.LoggedOut == nil && v.pool.isLogin(after.URL) {
		_, again = extract.LoginForm(after, names)
	}
	if again {
		return "its login was refused", nil
	}
	return "", nil
}

// browse follows a login's redirects at the lane's pace. robots.txt is not asked:
// the user named this page, and it is not crawled.
func (v *visit) browse(ctx context.Context, h hop, jar *cookies.Jar, referrer weburl.URL) (extract.Page, int, error) {
	for range maxRedirects {
		_, response, _, err := v.send(ctx, v.deadline, jar, func() download.Request {
			request := v.build(h, jar)
			if h.method != "" {
				// Frameworks check these against forged requests.
				request.Header.Set("Referer", referrer.String())
				request.Header.Set("Origin", referrer.Origin())
			}
			return request
		})
		if err != nil {
			return extract.Page{}, 0, err
		}
		if isBusy(response.Status) {
			reason := fmt.Sprintf("HTTP %d", response.Status)
			v.heed(response, "login: "+reason, true)
			return extract.Page{}, 0, &download.Error{Kind: download.Transient, Reason: reason, Detail: h.url.Origin() + h.url.Path()}
		}
		next, err := v.redirect(h, response)
		if !isRedirect(response) || err != nil || next.body != "" && next.url.Origin() != h.url.Origin() {
			return extract.Page{URL: h.url, Header: response.Header, Body: response.Body}, response.Status, nil
		}
		h = next
	}
	return extract.Page{}, 0, &download.Error{Kind: download.Permanent, Reason: "redirect limit", Detail: v.pool.Login.URL}
}
