package robots

import (
	"slices"
	"strings"
)

var browserWords = strings.Fields("mozilla applewebkit gecko chrome chromium safari firefox version mobile edg")

// productToken finds the name that a site would use for this User-Agent, in lower case.
func productToken(userAgent string) string {
	userAgent = strings.ToLower(strings.TrimSpace(userAgent))
	first := leadingToken(userAgent)
	if first != "mozilla" {
		return first
	}
	if _, rest, ok := strings.Cut(userAgent, "compatible;"); ok {
		return leadingToken(strings.TrimSpace(rest))
	}
	// Otherwise a crawler puts its name among the browser's, outside the brackets.
	depth := 0
	for word := range strings.FieldsSeq(userAgent) {
		if token := leadingToken(word); depth == 0 && token != "" && !slices.Contains(browserWords, token) {
			return token
		}
		depth += strings.Count(word, "(") - strings.Count(word, ")")
	}
	return first
}

// leadingToken returns the product name that starts s, which is in lower case. It allows digits, which the RFC leaves out and real names have.
func leadingToken(s string) string {
	return s[:len(s)-len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz0123456789-_"))]
}
