package sessions

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"trawl/internal/cookies"
	"trawl/internal/redact"
)

// maxTokens bounds the past values of a rotating cookie that are still masked.
const maxTokens = 64

var (
	sessionName = regexp.MustCompile(`(?i)sess|sid\b|sid_|auth|token|jwt|logged|remember|identity`)
	csrfName    = regexp.MustCompile(`(?i)[cx]srf|forgery`)
	randomValue = regexp.MustCompile(`^[\w+=.|:-]{16,}$`)
	placeValue  = regexp.MustCompile(`(?i)^(/|%2F|https?(:|%3A))`)
)

func (s *Session) keepSecret(texts ...string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(s.Secrets, text) {
			s.Secrets = append(s.Secrets, text)
		}
	}
}

// useProxy reads the password as the client does: up to the last "@", escaped or not.
func (s *Session) useProxy(proxy string) {
	if proxy = strings.TrimSpace(proxy); proxy == "" {
		return
	}
	s.Proxy = proxy
	if _, rest, ok := strings.Cut(proxy, "://"); ok {
		proxy = rest
	}
	user, password, _ := strings.Cut(proxy[:max(0, strings.LastIndexByte(proxy, '@'))], ":")
	if password != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(unescape(user) + ":" + unescape(password)))
		s.keepSecret(password, unescape(password), basic)
	}
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// isToken tells a cookie that identifies a session from one that holds a
// preference or the last product seen, whose value pages have every right to show.
func (l *Login) isToken(c *cookies.Cookie) bool {
	hasDigit := strings.ContainsAny(c.Value, "0123456789")
	if sessionName.MatchString(c.Name) || csrfName.MatchString(c.Name) {
		return (len(c.Value) >= 12 || len(c.Value) >= 8 && hasDigit) && !placeValue.MatchString(c.Value)
	}
	return (c.HTTPOnly || slices.Contains(l.gave, c.Name)) && hasDigit && randomValue.MatchString(c.Value)
}

// CookieValues returns the values of the cookies that identify the session, for the archive to mask.
func (s *Session) CookieValues() []string {
	var values []string
	login := s.Login()
	for _, c := range login.Jar.All(time.Now()) {
		if login.isToken(&c) {
			values = append(values, c.Value)
		}
	}
	return values
}

// pageMask also covers an account's session cookies, those that were just
// replaced included. It leaves out CSRF tokens, which links may need.
func (s *Session) pageMask() redact.Mask {
	if s.Account == "" {
		return s.mask
	}
	login := s.Login()
	all := login.Jar.All(time.Now())
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.tokenMask == nil
	for _, c := range all {
		if !slices.Contains(s.tokens, c.Value) && login.isToken(&c) && !csrfName.MatchString(c.Name) {
			s.tokens, changed = append(s.tokens[max(0, len(s.tokens)+1-maxTokens):], c.Value), true
		}
	}
	if changed {
		mask := redact.New(slices.Concat(s.Secrets, s.tokens)...)
		s.tokenMask = &mask
	}
	return *s.tokenMask
}

// Mask hides the secrets that a page has echoed.
func (s *Session) Mask(page []byte) []byte { return s.pageMask().Bytes(page) }

// MaskString hides the secrets in a URL or a message. It leaves cookies, which a login's redirects may carry.
func (s *Session) MaskString(text string) string { return s.mask.String(text) }
