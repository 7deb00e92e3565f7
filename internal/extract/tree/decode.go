package tree

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// commonReferences are decoded without allocating.
var commonReferences = func() map[string]string {
	table := map[string]string{"&": "&"}
	for name := range strings.FieldsSeq("amp lt gt quot apos nbsp #39 #039 #x27 #160 #8217 mdash ndash hellip lsquo rsquo ldquo rdquo " +
		"laquo raquo middot bull times copy reg trade euro pound eacute egrave agrave auml ouml uuml szlig") {
		table["&"+name+";"] = html.UnescapeString("&" + name + ";")
	}
	return table
}()

// appendDecoded appends text with its character references replaced. In an
// attribute, a name counts only whole, and not before "=": "?a=1&copy=2" stays.
func appendDecoded(out []byte, text string, inAttribute bool) []byte {
	for {
		at := strings.IndexByte(text, '&')
		if at < 0 {
			return append(out, text...)
		}
		end := at + 1
		if end < len(text) && text[end] == '#' {
			end++
		}
		for end < len(text) && (isLetter(text[end]) || '0' <= text[end] && text[end] <= '9') {
			end++
		}
		if end < len(text) && text[end] == ';' {
			end++
		}
		out = append(out, text[:at]...)
		out = append(out, character(text[at:end], text[end:], inAttribute)...)
		text = text[end:]
	}
}

// character decodes one reference, which may be no more than an ampersand. After is the text that follows it.
func character(reference, after string, inAttribute bool) string {
	if decoded, ok := commonReferences[reference]; ok {
		return decoded
	}
	if !inAttribute || reference[1] == '#' {
		return html.UnescapeString(reference)
	}
	last := reference[len(reference)-1]
	if last != ';' && strings.HasPrefix(after, "=") {
		return reference
	}
	decoded := html.UnescapeString(reference)
	if decoded[len(decoded)-1] == last && utf8.RuneCountInString(decoded) > 1 {
		return reference // Only its start was a name, as in "&copyleft".
	}
	return decoded
}

// unixLines replaces CRLF and CR with LF, as HTML and XML do before anything else.
func unixLines(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
