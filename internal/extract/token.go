package extract

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"trawl/internal/crawl"
)

// maxLifetime keeps an absurd expires_in from overflowing.
const maxLifetime = 10 * 365 * 24 * time.Hour

// Grant is what the answer to a login says.
type Grant struct {
	// Token is empty if the answer has none.
	Token string
	// Lifetime is zero if the answer does not say how long the token lasts.
	Lifetime time.Duration
}

// Grant reads a login's token from where a source says. Its lifetime is the answer's expires_in, else the token's own exp.
func (e *Extractor) Grant(ctx context.Context, token crawl.Source, p Response) (Grant, error) {
	var sources []*source
	for _, from := range []crawl.Source{token, {JSON: "$..['expires_in','expiresIn']"}} {
		s, err := compile(from)
		if err != nil {
			return Grant{}, err
		}
		sources = append(sources, s)
	}
	return withDocument(ctx, e, p, func(d *document) Grant {
		d.workOn("the login's token", nil)
		grant := Grant{Token: strings.TrimPrefix(d.firstText(sources[0]), "Bearer ")}
		seconds, err := strconv.ParseFloat(d.firstText(sources[1]), 64)
		if err != nil {
			seconds = secondsLeft(grant.Token)
		}
		if seconds > 0 {
			grant.Lifetime = time.Duration(min(seconds, maxLifetime.Seconds()) * float64(time.Second))
		}
		return grant
	})
}

// firstText returns the first text or number that a source finds on the page.
func (d *document) firstText(s *source) string {
	for v := range d.values(s, value{}, query{}) {
		switch v.json.(type) {
		case nil, string, json.Number:
			return strings.TrimSpace(d.textOf(v))
		}
	}
	return ""
}

// secondsLeft is how long a JSON Web Token lasts from now. It is not positive for any other token.
func secondsLeft(token string) float64 {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	var claims struct{ Exp float64 }
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return 0
	}
	return claims.Exp - float64(time.Now().Unix())
}
