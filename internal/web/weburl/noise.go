package weburl

import (
	"regexp"
	"strings"
)

// tokenLength is the shortest value taken for a session's token. A conference's
// "session_id=12" selects content.
const tokenLength = 16

// isNoise reports whether a parameter tells who is visiting or from where, and
// not what is asked for. In doubt it says no: a wrong yes loses pages.
func isNoise(param string) bool {
	name, value, _ := strings.Cut(param, "=")
	var room [32]byte
	if len(name) > len(room) || strings.Contains(value, ";") {
		return false
	}
	lower := room[:len(name)]
	for i := range lower {
		if lower[i] = name[i]; 'A' <= name[i] && name[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower) {
	case "jsessionid", "phpsessid", "asp.net_sessionid", "cfid", "cftoken", "oscsid", "zenid", "xtcsid", "force_sid",
		"gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "gad_campaignid", "srsltid", "_ga", "_gl",
		"fbclid", "igshid", "msclkid", "yclid", "ysclid", "twclid", "ttclid", "li_fat_id",
		"mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "__hssc", "__hstc", "__hsfp", "pk_campaign", "pk_kwd":
		return true
	case "sessionid", "session_id", "sessid":
		return len(value) >= tokenLength
	}
	return hasPrefix(lower, "utm_") || hasPrefix(lower, "mtm_") || hasPrefix(lower, "aspsessionid")
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// pathSession matches what Java and ASP.NET put in the path for a visitor without cookies.
var pathSession = regexp.MustCompile(`(?i:;(?:jsessionid|phpsessid)=[^;/]*)|^/\((?:[A-Z]\([\w-]+\))*S\(\w{24}\)(?:[A-Z]\([\w-]+\))*\)`)

func withoutPathSession(path string) string {
	if !strings.Contains(path, ";") && !strings.HasPrefix(path, "/(") {
		return path
	}
	path = pathSession.ReplaceAllString(path, "")
	if !strings.HasPrefix(path, "/") {
		return "/" + path
	}
	return path
}
