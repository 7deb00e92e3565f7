package sessions

import (
	"net/url"
	"slices"
	"time"

	"trawl/internal/crawl/template"
	"trawl/internal/port/stamp"
	"trawl/internal/web/redact"
)

// A token is renewed when one of this many parts of its lifetime is left, so that no request under way outlives it.
const lifetimeParts = 10

// Token is the bearer token of this login, or empty.
func (l *Login) Token() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held.Token
}

// Grant gives a new login its token. A lifetime of zero is unknown: the token then lasts until the site refuses it.
func (s *Session) Grant(l *Login, token string, lifetime time.Duration) {
	s.keepToken(token)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held.Token = token
	if lifetime > 0 {
		l.held.RenewAt = stamp.Now().Add(lifetime - lifetime/lifetimeParts)
	}
}

func (l *Login) tokenIsDue() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held.RenewAt != 0 && stamp.Now() >= l.held.RenewAt
}

// keepToken has a token masked from now on.
func (s *Session) keepToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token != "" && !slices.Contains(s.bearers, token) {
		s.bearers = append(s.bearers, token)
		s.mask, s.tokenMask = redact.New(slices.Concat(s.Secrets, s.bearers)...), nil
	}
}

// Tokens returns the bearer tokens that the session has held, for the archive to mask.
func (s *Session) Tokens() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bearers)
}

// LoginBody fills the account's username and password into the body of a login that is posted directly.
func (s *Session) LoginBody() (body, contentType string, err error) {
	if s.pool.Login.JSON == "" {
		values := url.Values{}
		for name, value := range s.Form() {
			values.Set(name, value)
		}
		return values.Encode(), template.FormType, nil
	}
	parsed, err := template.ParseBody(s.pool.Login.JSON, template.JSONType)
	if err != nil {
		return "", "", err
	}
	values := map[string]any{"username": s.login.Username, "password": s.login.Password}
	body, err = parsed.Fill(func(name string) any { return values[name] })
	return body, template.JSONType, err
}

// BasicCredentials returns the account's username and password as OAuth 2 wants them in a Basic header: form-encoded.
func (s *Session) BasicCredentials() string {
	return url.QueryEscape(s.login.Username) + ":" + url.QueryEscape(s.login.Password)
}
