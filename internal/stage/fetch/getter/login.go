package getter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"trawl/internal/extract"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

// maxLogins bounds the logins that one page waits through. Other pages cause most of them.
const maxLogins = 8

var (
	errLoggedOut = errors.New("logged out")
	errLeaks     = errors.New("the redirect would take the password to another origin")
)

// getLoggedIn fetches a task, and logs in when the site says that it must. A page
// that was served logged out yields nothing.
func (g *Getter) getLoggedIn(ctx context.Context, task *frontier.Task, u weburl.URL) (*route, error) {
	session := g.Visitor.Session
	r, causedLogin := g.newRoute(task, u), false
	for range maxLogins {
		if _, err := g.Gate.Robots(ctx, u); err != nil || !session.NeedsLogin(r.login) {
			session.Use(r.login, func() bool {
				err = r.follow(ctx)
				// A missing page counts as honoured: a run of them must not make a good login look useless.
				return err == nil && (r.current.Succeeded() || r.current.Missing())
			})
			if !errors.Is(err, errLoggedOut) {
				return r, err
			}
			if causedLogin && session.Login() == r.login {
				r.login.GiveUp()
				break
			}
		}
		renewed, err := session.Renew(ctx, r.login, func(ctx context.Context, login *sessions.Login) (string, error) {
			causedLogin = true
			return g.begin(ctx, login)
		})
		if err != nil {
			return nil, g.sessionFailure(ctx, "the login", err)
		}
		if !renewed {
			break
		}
		r = g.newRoute(task, u)
	}
	if g.pool().Login != nil {
		proven, err := session.Proven(ctx)
		if err != nil {
			return nil, err
		}
		if !proven {
			return nil, errors.Join(sessions.ErrAccount, session.Fail(ctx, "pages still look logged out after its login"))
		}
	}
	r = g.newRoute(task, u)
	detail := "the site served it as to a visitor who is not logged in"
	if g.pool().Login == nil && len(session.Setup()) > 0 {
		detail = "the site served it as to a visitor who has not sent the setup"
	}
	r.retry(ctx, "logged out", detail)
	return r, nil
}

// checkDenial is checkLoggedOut for an error status, which may be the site's way to ask for a login.
func (r *route) checkDenial(ctx context.Context, response *download.Response) error {
	switch {
	case response.Status == http.StatusUnauthorized && r.getter.pool().Login != nil:
		return errLoggedOut
	case response.Status/100 != 4 || gate.IsBusy(response.Status):
		return nil
	}
	return r.checkLoggedOut(ctx, &reader.Answer{URL: r.hop.URL, Header: response.Header, Body: response.Body, WaitUntil: r.getter.Gate.Deadline()})
}

// checkLoggedOut returns errLoggedOut if the pool's logged_out holds on an answer.
// If the condition cannot be decided, the page fails, since it may show a visitor's prices.
func (r *route) checkLoggedOut(ctx context.Context, answer *reader.Answer) error {
	loggedOut, err := r.getter.Reader.LoggedOut(ctx, answer)
	limit, overLimit := errors.AsType[*extract.LimitError](err)
	switch {
	case loggedOut:
		return errLoggedOut
	case err == nil || ctx.Err() != nil || errors.Is(err, reader.ErrNoTurn):
		return unread(err)
	case overLimit:
		r.end(frontier.Refused, frontier.Reason(limit.Limit), "logged_out: "+limit.Detail)
	default:
		r.end(frontier.Refused, "unreadable page", err.Error())
	}
	return errEnded
}

// sessionFailure makes the lane wait when the login or a setup request fails: no URL is to blame.
func (g *Getter) sessionFailure(ctx context.Context, what string, err error) error {
	failure, failed := errors.AsType[*download.Error](err)
	if !failed && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if failed && failure.Kind == download.ProxyDown {
		if err := g.Visitor.Session.ProxyFailed(ctx); err != nil {
			return err
		}
	}
	return &sessions.Unavailable{Reason: what + " failed: " + g.Visitor.Session.MaskString(err.Error())}
}

// logIn submits the pool's form as a browser would, hidden inputs included.
func (g *Getter) logIn(ctx context.Context, login *sessions.Login) (refusal string, err error) {
	loginURL := g.Reader.LoginURL()
	page, _, err := g.browse(ctx, redirect.Hop{URL: loginURL}, login, loginURL, "")
	if err != nil {
		return "", err
	}
	form, err := g.Reader.LoginForm(ctx, page)
	found := err == nil
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, extract.ErrNoForm) && g.pool().Login.Selector == "":
		form = extract.Form{Action: loginURL, Values: url.Values{}}
	case err != nil:
		return "no password was sent: " + err.Error(), nil //nolint:nilerr // It is a refusal.
	}
	if form.Action.Scheme() == "http" && loginURL.Scheme() == "https" ||
		cookies.Site(form.Action.Hostname()) != cookies.Site(loginURL.Hostname()) {
		return fmt.Sprintf("the login form would send its password to %s; set login.url to a page there if that is right", form.Action.Origin()), nil
	}
	for name, value := range g.Visitor.Session.Form() {
		form.Values.Set(name, value)
	}
	// Always a POST: a password in a URL would end up in logs.
	post := redirect.Hop{URL: form.Action, Method: http.MethodPost}
	post.Body, post.ContentType = form.Encode()
	after, status, err := g.browse(ctx, post, login, page.URL, "")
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
	again, err := g.Reader.LoggedOut(ctx, &reader.Answer{URL: after.URL, Header: after.Header, Body: after.Body})
	// The form's own address says nothing by itself: a welcome may be served there too.
	sign := g.pool().LoggedOut
	byAddress := sign == nil || sign.FromURL != nil
	if byAddress && (g.Reader.IsLogin(after.URL) || after.URL == form.Action) {
		_, err = g.Reader.LoginForm(ctx, after)
		again = err == nil || errors.Is(err, extract.ErrFormInDoubt)
	}
	// After any other error, the pages that follow show whether the login worked.
	if err != nil && ctx.Err() != nil {
		return "", err
	}
	if again {
		return "its login was refused", nil
	}
	return "", nil
}

// browse follows the redirects of a login or a setup request at the lane's pace, and returns the last page and
// its status. robots.txt is not asked: the user named this page, and it is not crawled.
// An authorization, if not empty, is sent to the first hop's origin.
func (g *Getter) browse(ctx context.Context, first redirect.Hop, login *sessions.Login, referrer weburl.URL, authorization string) (extract.Response, int, error) {
	send := func(hop redirect.Hop) (*download.Response, error) {
		return g.send(ctx, g.Gate.Deadline(), hop, login, func(request *download.Request) {
			if authorization != "" && hop.URL.Origin() == first.URL.Origin() {
				request.Header.Set("Authorization", authorization)
			}
			if hop.Method != "" {
				// Frameworks check these against forged requests.
				request.Header.Set("Referer", referrer.String())
				request.Header.Set("Origin", referrer.Origin())
				repeatCSRFCookie(request.Header)
			}
		})
	}
	last, response, err := redirect.Follow(first, redirect.BrowserLimit, send, func(from, to redirect.Hop, _ *download.Response) error {
		if to.Body != "" && to.URL.Origin() != from.URL.Origin() {
			return errLeaks
		}
		return nil
	})
	switch {
	case errors.Is(err, redirect.ErrLimit):
		return extract.Response{}, 0, &download.Error{Kind: download.Permanent, Reason: "redirect limit", Detail: first.URL.Origin() + first.URL.Path()}
	case err != nil && !errors.Is(err, errLeaks) && !errors.Is(err, redirect.ErrLocation):
		return extract.Response{}, 0, err
	case gate.IsBusy(response.Status):
		reason := string(frontier.HTTPReason(response.Status))
		g.Gate.Heed(ctx, response, "login: "+reason, true)
		return extract.Response{}, 0, &download.Error{Kind: download.Transient, Reason: reason, Detail: last.URL.Origin() + last.URL.Path()}
	}
	return extract.Response{URL: last.URL, Header: response.Header, Body: response.Body}, response.Status, nil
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
