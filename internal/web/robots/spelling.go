package robots

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// alwaysEscaped are compared in their escaped form: "*" and "$" because a
// pattern must escape them to mean them, the others because URLs vary.
const alwaysEscaped = "*$ \"'<>^`{|}[]"

// spell normalises the escapes of a path and query, or of a piece of a pattern, so that they can be compared. With plain it also
// decodes letters and digits, and ":" and "/" in the query.
func spell(s string, plain bool) string {
	if !strings.ContainsAny(s, "%"+alwaysEscaped) {
		return s
	}
	var out strings.Builder
	inQuery := false
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], strings.IndexByte(alwaysEscaped, s[i]) >= 0
		inQuery = inQuery || c == '?'
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
				decodes := strings.IndexByte("-._~", c) >= 0 || (plain && (isAlphanumeric(c) || (inQuery && (c == ':' || c == '/'))))
				escaped = !decodes
			}
		}
		if escaped {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// spellPattern keeps the wildcards, and escapes what a request would have escaped.
//
// The RFC has /%62az match /baz, and its authors' test suite has it not match.
// The polite reading satisfies both where it can: such a pattern forbids either
// spelling, and allows only its own.
func spellPattern(pattern string, allow bool) string {
	var ascii strings.Builder
	for i := range len(pattern) {
		if c := pattern[i]; c >= utf8.RuneSelf || c < ' ' {
			fmt.Fprintf(&ascii, "%%%02X", c)
		} else {
			ascii.WriteByte(c)
		}
	}
	pattern, anchored := strings.CutSuffix(ascii.String(), "$")
	pieces := strings.Split(pattern, "*")
	for i, piece := range pieces {
		pieces[i] = spell(piece, !allow)
	}
	if anchored {
		return strings.Join(pieces, "*") + "$"
	}
	return strings.Join(pieces, "*")
}

func isAlphanumeric(c byte) bool {
	return ('a' <= c|0x20 && c|0x20 <= 'z') || ('0' <= c && c <= '9')
}
