package charset

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// maxPrescan bounds the search for a meta element, which runs before any limit on the page's markup.
const maxPrescan = 256 << 10

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"'>]+)["']`)

// fromMeta returns the first known encoding that a meta element declares. A
// browser that meets one after its first 1,024 bytes starts over, so a late one counts.
func fromMeta(body []byte) string {
	body = body[:min(len(body), maxPrescan)]
	end := afterLastMention(body)
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for read := 0; read < end; {
		kind := tokens.Next()
		read += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return ""
		case html.StartTagToken, html.SelfClosingTagToken:
			switch tag, _ := tokens.TagName(); string(tag) {
			case "noscript":
				tokens.NextIsNotRawText()
			case "meta":
				if name := declaredBy(tokens); name != "" {
					return selfDeclared(name)
				}
			}
		default:
		}
	}
	return ""
}

// afterLastMention spares a page that never says "charset" the cost of being tokenised.
func afterLastMention(body []byte) int {
	const head = 1024
	if mentions(body[:min(head, len(body))], 'h') > 0 {
		return len(body)
	}
	return max(mentions(body, 'h'), mentions(body, 'H'))
}

// mentions returns the end of the last "charset" that is spelled with this h.
func mentions(body []byte, h byte) int {
	const word = "charset"
	last := 0
	for at := 1; at < len(body); at++ {
		skip := bytes.IndexByte(body[at:], h)
		if skip < 0 {
			break
		}
		at += skip
		if end := at - 1 + len(word); body[at-1]|0x20 == 'c' && end <= len(body) && bytes.EqualFold(body[at-1:end], []byte(word)) {
			last = end
		}
	}
	return last
}

func declaredBy(meta *html.Tokenizer) string {
	var direct, content string
	pragma := false
	for more := true; more; {
		var key, value []byte
		key, value, more = meta.TagAttr()
		switch string(key) {
		case "charset":
			direct = lookup(string(value))
		case "content":
			content = fromContentType(string(value))
		case "http-equiv":
			pragma = bytes.EqualFold(value, []byte("content-type"))
		}
	}
	if direct == "" && pragma {
		return content
	}
	return direct
}

func fromXML(body []byte) string {
	switch {
	case bytes.HasPrefix(body, []byte("<\x00?\x00x\x00")):
		return "utf-16le"
	case bytes.HasPrefix(body, []byte("\x00<\x00?\x00x")):
		return "utf-16be"
	}
	if m := xmlDeclaration.FindSubmatch(body[:min(len(body), 256)]); m != nil {
		return selfDeclared(lookup(string(m[1])))
	}
	return ""
}

// selfDeclared corrects a declaration that was itself readable as ASCII.
func selfDeclared(name string) string {
	switch {
	case strings.HasPrefix(name, "utf-16"):
		return UTF8
	case name == "x-user-defined":
		return windows1252
	}
	return name
}
