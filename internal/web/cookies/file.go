package cookies

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"trawl/internal/web/weburl"
)

// lastSecond is the end of the year 9999. A later time cannot be written as JSON.
const lastSecond = 253402300799

// ParseFile reads a cookies.txt in Netscape's format, as curl and browser
// extensions write it. An error names the line, and quotes none of it.
func ParseFile(text string) ([]Cookie, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "[{") || strings.HasPrefix(start, "[\n") || strings.HasPrefix(start, "{") {
		return nil, errors.New("line 1: this is JSON; export the cookies in the Netscape cookies.txt format")
	}
	var all []Cookie
	for i, line := range strings.Split(text, "\n") {
		line, httpOnly := strings.CutPrefix(strings.TrimLeft(line, " \t"), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		c, err := parseFileLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		c.HTTPOnly = httpOnly
		all = append(all, c)
	}
	return all, nil
}

func parseFileLine(line string) (Cookie, error) {
	columns := strings.Split(line, "\t")
	if len(columns) == 1 {
		// An editor or a terminal has turned the tabs into spaces.
		columns = strings.Fields(line)
	}
	if len(columns) < 6 {
		return Cookie{}, errors.New("a cookie has seven columns between tabs: domain, subdomains, path, secure, expiry, name and value")
	}
	c := Cookie{
		HostOnly: !strings.EqualFold(columns[1], "TRUE") && !strings.HasPrefix(columns[0], "."),
		Path:     columns[2],
		Secure:   strings.EqualFold(columns[3], "TRUE"),
		Name:     trim(columns[5]),
		Value:    trim(strings.Join(columns[6:], " ")),
	}
	if !strings.HasPrefix(c.Path, "/") || !utf8.ValidString(c.Path) {
		c.Path = "/"
	}
	if !c.sendable() {
		return Cookie{}, errors.New("the cookie is empty, has a semicolon or a control character, or is larger than the limit of 4,096 bytes")
	}
	var err error
	c.Domain, err = parseFileDomain(columns[0])
	if err != nil {
		return Cookie{}, err
	}
	c.Expires, err = parseFileExpiry(trim(columns[4]))
	return c, err
}

func parseFileDomain(domain string) (string, error) {
	domain = strings.TrimPrefix(domain, ".")
	if isIP(domain) && strings.Contains(domain, ":") {
		domain = "[" + domain + "]"
	}
	// wget adds the port, and some extensions write the domain in Unicode.
	u, err := weburl.Parse("http://" + domain)
	if err != nil || u.Target() != "/" {
		return "", errors.New("the first column is not a domain")
	}
	return hostnameOf(u), nil
}

func parseFileExpiry(column string) (time.Time, error) {
	seconds, err := strconv.ParseFloat(column, 64)
	switch {
	case column != "" && (err != nil || math.IsNaN(seconds)):
		return time.Time{}, errors.New("the fifth column is not an expiry in seconds since 1970; write 0 for none")
	case seconds <= 0:
		return time.Time{}, nil
	default:
		return time.Unix(int64(min(seconds, lastSecond)), 0).UTC(), nil
	}
}
