package seedfile

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"trawl/internal/web/weburl"
)

var (
	// A colon and digits is a port, so "localhost:8080" has no scheme.
	schemePrefix = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+-]*:(\D|$)`)
	portSuffix   = regexp.MustCompile(`:\d+$`)
	domainName   = regexp.MustCompile(`^([\pL\pM\pN_-]+\.)+(\pL[\pL\pM]+|xn--[a-z0-9-]+)\.?$`)
	hostLabel    = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

	// fileEndings tell "index.html" from a host. None is a top-level domain.
	fileEndings = []string{"asp", "aspx", "csv", "gif", "htm", "html", "jpeg", "jpg", "json", "jsp", "pdf", "php", "png", "tsv", "txt", "webp", "xls", "xlsx", "xml", "yaml"}

	errCredentials = errors.New("the URL holds a user name or password; remove it, and send it as headers: {Authorization: {secret: env:NAME}}")
)

// ParseURL reads a URL as a person types it: without a scheme it gets https.
// An error never repeats credentials.
func ParseURL(text string) (weburl.URL, error) {
	text = trim(text)
	full, ok := withScheme(text)
	host := authority(full)
	switch {
	case text == "":
		return weburl.URL{}, errors.New("the URL is empty")
	case strings.Contains(host, "@") && (hasWebScheme(text) || strings.Contains(text, "/")):
		return weburl.URL{}, errCredentials
	case strings.ContainsRune(text, unicode.ReplacementChar):
		return weburl.URL{}, fmt.Errorf("%s holds a damaged character", shown(text))
	case !ok || strings.ContainsAny(host, ",;|\"' \t") || strings.Contains(text, "\n"):
		return weburl.URL{}, fmt.Errorf("%s is not an http or https URL", shown(text))
	}
	u, err := weburl.Parse(full)
	switch {
	case err == nil:
		return u, nil
	case strings.Contains(text, "@"):
		// A password with a slash or # in it fails here, and the cause would quote it.
		return weburl.URL{}, fmt.Errorf("%s is not a valid URL", shown(text))
	default:
		return weburl.URL{}, fmt.Errorf("%s is not a valid URL: %w", shown(text), err)
	}
}

// withScheme reports false when text cannot be a web address.
func withScheme(text string) (string, bool) {
	if hasWebScheme(text) {
		return text, true
	}
	full := "https://" + strings.TrimPrefix(text, "//")
	return full, !schemePrefix.MatchString(text) && isHost(authority(full))
}

func hasWebScheme(text string) bool {
	scheme, _, found := strings.Cut(text, ":")
	return found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// authority returns what stands between the scheme and the path.
func authority(full string) string {
	_, rest, _ := strings.Cut(full, ":")
	rest = strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		return rest[:end]
	}
	return rest
}

// isHost is stricter than a browser, for which "Total" and "12.50" are hosts.
func isHost(hostPort string) bool {
	hostPort = strings.ToLower(hostPort)
	host := portSuffix.ReplaceAllString(hostPort, "")
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || host == "localhost" {
		return true
	}
	if host != hostPort && hostLabel.MatchString(host) {
		return true
	}
	return domainName.MatchString(host) && !slices.Contains(fileEndings, host[strings.LastIndex(host, ".")+1:])
}

// looksLikeURL is the quick test that tells a file's layout.
func looksLikeURL(text string) bool {
	_, ok := withScheme(text)
	return ok
}

// shown quotes text for a message, without anything that may be a password.
func shown(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		text = "…" + text[at:]
	}
	if runes := []rune(text); len(runes) > 80 {
		text = string(runes[:80]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

// trim also removes the invisible marks that come along with pasted text.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
