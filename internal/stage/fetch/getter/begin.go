package getter

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/stage/fetch/reader"
	"trawl/internal/state/sessions"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

// oauthError matches the codes of RFC 6749, such as invalid_client. Other text of a refusal might repeat a secret.
var oauthError = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]{1,24}$`)

// begin starts a session: it logs in if the pool does, and then sends the shard's setup requests.
func (g *Getter) begin(ctx context.Context, login *sessions.Login) (refusal string, err error) {
	switch settings := g.pool().Login; {
	case settings == nil:
	case settings.Direct():
		refusal, err = g.logInDirectly(ctx, login)
	default:
		refusal, err = g.logIn(ctx, login)
	}
	if refusal != "" || err != nil {
		return refusal, err
	}
	return "", login.SetUp(func() error { return g.setUp(ctx, login) })
}

// setUp sends the setup requests in order. If one fails the host waits, since its pages would show the wrong thing.
func (g *Getter) setUp(ctx context.Context, login *sessions.Login) error {
	for _, request := range g.Visitor.Session.Setup() {
		u, err := weburl.Parse(request.URL)
		if err != nil {
			return err
		}
		what := "the setup request to " + u.Origin() + u.Path()
		_, status, err := g.browse(ctx, redirect.Hop{URL: u, Method: request.Method, Body: request.Body, ContentType: request.ContentType}, login, u, "")
		if err != nil {
			return g.sessionFailure(ctx, what, err)
		}
		if status >= http.StatusMultipleChoices {
			return &sessions.Unavailable{Reason: fmt.Sprintf("%s got HTTP %d; no page is fetched until it works", what, status)}
		}
	}
	return nil
}

// logInDirectly posts the login's body to an API, and takes the token from its answer if the pool names one.
func (g *Getter) logInDirectly(ctx context.Context, login *sessions.Login) (refusal string, err error) {
	session, settings := g.Visitor.Session, g.pool().Login
	post := redirect.Hop{URL: g.Reader.LoginURL(), Method: http.MethodPost}
	post.Body, post.ContentType, err = session.LoginBody()
	if err != nil {
		return "", err
	}
	authorization := ""
	if settings.Basic {
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(session.BasicCredentials()))
	}
	answer, status, err := g.browse(ctx, post, login, post.URL, authorization)
	if err != nil {
		return "", err
	}
	if status >= http.StatusMultipleChoices {
		return fmt.Sprintf("its login was refused with HTTP %d%s", status, oauthCode(answer.Body)), nil
	}
	if settings.Token == nil {
		loggedOut, err := g.Reader.LoggedOut(ctx, &reader.Answer{URL: answer.URL, Header: answer.Header, Body: answer.Body})
		if loggedOut {
			return "its login was refused", nil
		}
		return "", err
	}
	grant, err := g.Reader.Grant(ctx, answer)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil || grant.Token == "" || !httpguts.ValidHeaderFieldValue(grant.Token):
		return "the answer to its login has no token where login.token says" + oauthCode(answer.Body), nil //nolint:nilerr // It is a refusal.
	}
	session.Grant(login, grant.Token, grant.Lifetime)
	return "", nil
}

// oauthCode returns the error code in an answer, to be added to a message, or nothing.
func oauthCode(body []byte) string {
	var answer struct{ Error string }
	if json.Unmarshal(body, &answer) != nil || !oauthError.MatchString(answer.Error) {
		return ""
	}
	return " (" + answer.Error + ")"
}
