package weburl

import (
	"regexp"
	"strings"
)

// tokenLength is the shortest value that is taken for a visitor's session token. A shorter one may select content, as
// "session_id=12" does on a conference's site.
const tokenLength = 16

// maxNoiseName is the longest name that a tracking parameter may have. Stored keys depend on it.
const maxNoiseName = 32

// isNoise reports whether a parameter tells who is visiting or from where, and
// not what is asked for. In doubt it says no: a wrong yes loses pages.
func isNoise(param string) bool {
	name, value, _ := strings.Cut(param, "=")
	if len(name) > maxNoiseName || strings.Contains(value, ";") {
		return false
	}
	name = strings.ToLower(name)
	switch name {
	case "jsessionid", "phpsessid", "asp.net_sessionid", "cfid", "cftoken", "oscsid", "zenid", "xtcsid", "force_sid",
		"gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "gad_campaignid", "srsltid", "_ga", "_gl",
		"fbclid", "igshid", "msclkid", "yclid", "ysclid", "twclid", "ttclid", "li_fat_id",
		"mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "__hssc", "__hstc", "__hsfp", "pk_campaign", "pk_kwd":
		return true
	case "sessionid", "session_id", "sessid":
		return len(value) >= tokenLength
	}
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mtm_") || strings.HasPrefix(name, "aspsessionid")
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
