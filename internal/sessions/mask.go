package sessions

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
)

// masked stands in for a secret.
const masked = "REDACTED"

// keepSecret adds a text to those that are masked. One that is short, or a plain
// word, would damage ordinary pages and is left out.
func (s *Session) keepSecret(text string) {
	if len(text) < 6 || len(text) < 12 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == "" {
		return
	}
	for _, spelling := range []string{text, url.QueryEscape(text)} {
		if !slices.Contains(s.Secrets, spelling) {
			s.Secrets = append(s.Secrets, spelling)
		}
	}
}

func (s *Session) useProxy(proxy string) {
	if proxy == "" {
		return
	}
	s.Proxy = proxy
	if u, err := url.Parse(proxy); err == nil {
		password, _ := u.User.Password()
		s.keepSecret(password)
	}
}

// Mask hides the secrets that a site has echoed.
func (s *Session) Mask(text []byte) []byte {
	for _, secret := range s.Secrets {
		if bytes.Contains(text, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(masked))
		}
	}
	return text
}

// MaskString is Mask for a string.
func (s *Session) MaskString(text string) string { return string(s.Mask([]byte(text))) }
