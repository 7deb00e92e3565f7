package robots

import "strings"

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
		if token := leadingToken(word); depth == 0 && token != "" && !isBrowserWord(token) {
			return token
		}
		depth += strings.Count(word, "(") - strings.Count(word, ")")
	}
	return first
}

func isBrowserWord(token string) bool {
	switch token {
	case "mozilla", "applewebkit", "gecko", "chrome", "chromium", "safari", "firefox", "version", "mobile", "edg":
		return true
	}
	return false
}

// leadingToken admits digits too, which the RFC leaves out and real names have.
func leadingToken(s string) string {
	n := 0
	for n < len(s) && (isAlphanumeric(s[n]) || s[n] == '-' || s[n] == '_') {
		n++
	}
	return s[:n]
}
