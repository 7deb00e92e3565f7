package charset

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

const (
	// prescanBytes is how much of a page the HTML standard searches for its encoding before parsing it.
	prescanBytes = 1024
	// lateMetaBytes bounds the search for a later meta element, which runs before the parser's own limits apply.
	lateMetaBytes = 256 << 10
)

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"'>]+)["']`)

// fromMeta returns the first known encoding that a meta element declares. HTML's
// prescan reads the start of the page, scripts included. A browser that meets
// a meta element later starts over, so that counts too.
func fromMeta(body []byte) string {
	if name := firstMeta(body[:min(len(body), prescanBytes)], true); name != "" || len(body) <= prescanBytes {
		return name
	}
	return firstMeta(body[:min(len(body), lateMetaBytes)], false)
}

func firstMeta(body []byte, prescan bool) string {
	// Tokenising stops after the last "charset", so a page that never has the word costs almost nothing.
	end := max(lastCharset(body, 'h'), lastCharset(body, 'H'))
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for read := 0; read < end; {
		kind := tokens.Next()
		read += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return ""
		case html.StartTagToken, html.SelfClosingTagToken:
			tag, _ := tokens.TagName()
			if prescan {
				tokens.NextIsNotRawText()
			}
			if string(tag) == "meta" {
				if name := declaredBy(tokens); name != "" {
					return selfDeclared(name)
				}
			}
		default:
		}
	}
	return ""
}

// lastCharset returns where the last "charset" ends, in any case, or zero. It searches for the given "h" or "H", which is faster
// than folding the whole text.
func lastCharset(body []byte, h byte) int {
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

// unmarkedUTF16 recognises UTF-16 without a byte order mark, by the zero beside each Latin letter. Otherwise it returns "".
func unmarkedUTF16(text []byte) string {
	head := text[:min(len(text), prescanBytes)]
	var zeros [2]int // At even and at odd offsets.
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(head) / 4; {
	case zeros[1] > many && zeros[0] <= many/4:
		return "utf-16le"
	case zeros[0] > many && zeros[1] <= many/4:
		return "utf-16be"
	}
	return ""
}

// selfDeclared corrects an encoding that a page names in its own text, as the HTML standard says. If the name could be read as
// ASCII, the page is not in UTF-16.
func selfDeclared(name string) string {
	switch {
	case strings.HasPrefix(name, "utf-16"):
		return UTF8
	case name == "x-user-defined":
		return windows1252
	}
	return name
}
