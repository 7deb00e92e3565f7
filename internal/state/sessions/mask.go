package sessions

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"trawl/internal/web/cookies"
	"trawl/internal/web/redact"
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
	proxy = strings.TrimSpace(proxy)
	if proxy == "" {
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

// Saw notes the cookies of one exchange. Where each answer replaces the session
// cookie, a page may show a value that the jar has lost by the time it is read.
func (s *Session) Saw(request, response http.Header) {
	if s.Account == "" {
		return
	}
	pairs := strings.Split(request.Get("Cookie"), ";")
	for _, line := range response.Values("Set-Cookie") {
		pair, _, _ := strings.Cut(line, ";")
		pairs = append(pairs, pair)
	}
	var seen []cookies.Cookie
	for _, c := range s.Login().Jar.All(time.Now()) {
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(strings.TrimSpace(pair), c.Name+"="); ok {
				c.Value = value
				seen = append(seen, c)
			}
		}
	}
	s.maskWith(seen)
}

// maskWith adds the tokens among these cookies to the pages' mask, and returns
// it. It leaves out CSRF tokens, which links may need.
func (s *Session) maskWith(seen []cookies.Cookie) redact.Mask {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.tokenMask == nil
	for _, c := range seen {
		if !slices.Contains(s.tokens, c.Value) && s.current.isToken(&c) && !csrfName.MatchString(c.Name) {
			s.tokens, changed = append(s.tokens[max(0, len(s.tokens)+1-maxTokens):], c.Value), true
		}
	}
	if changed {
		mask := redact.New(slices.Concat(s.Secrets, s.bearers, s.tokens)...)
		s.tokenMask = &mask
	}
	return *s.tokenMask
}

// pageMask also covers an account's session cookies.
func (s *Session) pageMask() redact.Mask {
	if s.Account == "" {
		return s.mask
	}
	return s.maskWith(s.Login().Jar.All(time.Now()))
}

// Mask hides the secrets that a page has echoed.
func (s *Session) Mask(page []byte) []byte { return s.pageMask().Bytes(page) }

// MaskString hides the secrets in a URL or a message. It leaves cookies, which a login's redirects may carry.
func (s *Session) MaskString(text string) string {
	s.mu.Lock()
	mask := s.mask
	s.mu.Unlock()
	return mask.String(text)
}

// MaskHeader hides the secrets that a response's headers have echoed, since rules may read those.
func (s *Session) MaskHeader(header http.Header) http.Header {
	if len(s.Secrets) == 0 && s.Account == "" {
		return header
	}
	mask, masked := s.pageMask(), make(http.Header, len(header))
	for name, values := range header {
		for _, value := range values {
			masked[name] = append(masked[name], mask.String(value))
		}
	}
	return masked
}
