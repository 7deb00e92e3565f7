package judge

import (
	"bytes"
	"net/http"
)

// A challenge or a notice is a small page that leads nowhere. Looking no further than
// that keeps an article about such things from being taken for one.
const (
	maxNoticeBytes = 32 << 10
	maxNoticeLinks = 4
)

// challengeHeaders are those by which a firewall says that it answered in the site's place.
func challengeHeaders() [3]string {
	return [...]string{"X-Amzn-Waf-Action", "Cf-Mitigated", "X-Vercel-Mitigated"}
}

// challengeMarks occur in the challenge pages of common firewalls, and not in the pages that they let through.
func challengeMarks() [7]string {
	return [...]string{
		"_cf_chl_opt", "window.gokuProps", "captcha-delivery.com", "Incapsula incident ID",
		`id="px-captcha"`, `id="anubis_challenge"`, "/errors/validateCaptcha",
	}
}

// Block returns the evidence that a response is a firewall's challenge, or "" if it is
// not one. It must be asked before a browser sees the page, which might pass the challenge.
func Block(header http.Header, body []byte) string {
	for _, name := range challengeHeaders() {
		if values := header[name]; len(values) > 0 {
			return "the site's firewall answered in its place (" + name + ": " + values[0] + ")" + blockAdvice
		}
	}
	if !looksLikeNotice(body) {
		return ""
	}
	for _, mark := range challengeMarks() {
		if bytes.Contains(body, []byte(mark)) {
			return "the page is a firewall's challenge (it holds " + mark + ")" + blockAdvice
		}
	}
	return ""
}

const blockAdvice = "; trawl does not work around a block, so ask the site's owner for access"

// looksLikeNotice reports whether a page is small and has few links, whether or not the crawl would follow them.
func looksLikeNotice(body []byte) bool {
	if len(body) > maxNoticeBytes {
		return false
	}
	for range maxNoticeLinks + 1 {
		_, rest, found := bytes.Cut(body, []byte("<a "))
		if !found {
			return true
		}
		body = rest
	}
	return false
}
