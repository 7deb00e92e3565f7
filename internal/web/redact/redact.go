// Package redact hides the secrets that a site repeats, before anything reads or keeps its answer.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Masked stands in for a secret. It needs no escaping in a URL, HTML or JSON.
const Masked = "REDACTED"

var (
	// A trivial secret is on so many pages by chance that masking it would ruin them.
	trivial = regexp.MustCompile(`^(.{0,3}|\d{0,5})$`)
	// A common secret could also be a word or a number of the page's own, so it is masked only where it stands alone.
	common = regexp.MustCompile(`^(.{0,5}|\pL{0,11}|\d{0,11})$`)

	// These match the text on either side of a word that is part of a longer
	// word, a path, a JSON key or the markup that selectors name.
	joinedBefore = regexp.MustCompile(`[\pL\d/._#<-]$`)
	joinedAfter  = regexp.MustCompile(`^([\pL\d/_=-]|\.[\pL\d]|"\s*:)`)
	inMarkup     = regexp.MustCompile(`(?i)\s(class|id|name|type|for|rel|role|itemprop|property|href|src|action)\s*=\s*["']?[^"'=<>]*$`)
)

// Mask hides some secrets. The zero Mask hides none.
type Mask struct {
	// spellings are longest first, so that masking a secret that is part of another does not leave the rest of that one showing.
	spellings []spelling
}

type spelling struct {
	text []byte
	// alone masks the text only where it is a whole word or value.
	alone bool
}

// New returns the mask of these secrets.
func New(secrets ...string) Mask {
	var all []spelling
	for _, secret := range secrets {
		if trivial.MatchString(secret) {
			continue
		}
		alone := common.MatchString(secret)
		for _, text := range spellings(secret) {
			all = append(all, spelling{[]byte(text), alone})
		}
	}
	slices.SortFunc(all, func(a, b spelling) int { return cmp.Or(len(b.text)-len(a.text), bytes.Compare(a.text, b.text)) })
	return Mask{slices.CompactFunc(all, func(a, b spelling) bool { return bytes.Equal(a.text, b.text) })}
}

// spellings are the ways in which a URL, a form, a page or a script would repeat a secret.
func spellings(secret string) []string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret)
	inJSON := quoted.String()[1 : quoted.Len()-len("\"\n")]
	var inScript bytes.Buffer
	json.HTMLEscape(&inScript, []byte(inJSON))
	inForm, inHTML := url.QueryEscape(secret), html.EscapeString(secret)
	all := []string{
		secret, inForm, strings.ReplaceAll(inForm, "+", "%20"), url.PathEscape(secret),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), inScript.String(), inHTML,
	}
	for _, apostrophe := range []string{"'", "&#39;", "&#039;", "&#x27;"} {
		for _, quote := range []string{`"`, "&quot;"} {
			all = append(all, strings.NewReplacer("&#34;", quote, "&#39;", apostrophe).Replace(inHTML))
		}
	}
	// A site echoes the token without its scheme.
	if token, ok := strings.CutPrefix(secret, "Bearer "); ok && token != "" {
		all = append(all, spellings(token)...)
	}
	return all
}

// Bytes returns text with the secrets masked. It copies text only if it holds one.
func (m Mask) Bytes(text []byte) []byte {
	for _, s := range m.spellings {
		text = s.hide(text)
	}
	return text
}

// String is Bytes for a string.
func (m Mask) String(text string) string { return string(m.Bytes([]byte(text))) }

func (s spelling) hide(text []byte) []byte {
	var out []byte
	copied := 0
	for from := 0; ; {
		i := bytes.Index(text[from:], s.text)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(s.text)
		if !s.alone || standsAlone(text[:start], text[from:]) {
			out, copied = append(append(out, text[copied:start]...), Masked...), from
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

func standsAlone(before, after []byte) bool {
	last := func(n int) []byte { return before[max(0, len(before)-n):] }
	return !joinedBefore.Match(last(4)) && !joinedAfter.Match(after[:min(len(after), 8)]) && !inMarkup.Match(last(200))
}
