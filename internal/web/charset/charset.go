// Package charset turns bytes into text: pages by the HTML standard's rules, sitemaps, and the files that users write.
package charset

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 is the name of the encoding that needs no decoding.
const UTF8 = "utf-8"

const windows1252 = "windows-1252"

// Text is a decoded body.
type Text struct {
	// UTF8 has no byte order mark. It shares the body's bytes when they needed no change.
	UTF8 []byte
	// Name is the encoding's name in the WHATWG Encoding standard, in lower case.
	Name string
}

// Encoding returns the encoding that the page's queries and forms use, or nil for UTF-8.
func (t Text) Encoding() encoding.Encoding {
	if t.Name == UTF8 || strings.HasPrefix(t.Name, "utf-16") {
		return nil
	}
	enc, err := htmlindex.Get(t.Name)
	if err != nil {
		return nil
	}
	return enc
}

// HTML decodes by the byte order mark, else the header, else a meta element, else an XML declaration.
func HTML(body []byte, contentType string) Text {
	return decode(body, contentType, func() string { return cmp.Or(fromMeta(body), fromXML(body)) })
}

// XML decodes by the byte order mark, else the header, else the XML declaration.
func XML(body []byte, contentType string) Text {
	return decode(body, contentType, func() string { return fromXML(body) })
}

// CSV is XML for a file that a spreadsheet may have saved. Servers call every text UTF-8, so that is not believed of one that has none.
func CSV(body []byte, contentType string) Text {
	isMultibyte := func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }
	if fromContentType(contentType) == UTF8 && !utf8.Valid(body) && !bytes.ContainsFunc(body, isMultibyte) {
		contentType = ""
	}
	return XML(body, contentType)
}

// JSON decodes as UTF-8, unless the byte order mark or the header says otherwise.
func JSON(body []byte, contentType string) Text {
	return decode(body, contentType, func() string { return UTF8 })
}

// Stream decodes XML or plain text that is too large to hold, given its first bytes. Text that declares nothing is passed on as it is.
func Stream(in io.Reader, head []byte) io.Reader {
	decoder := transform.Transformer(transform.Nop)
	if name := cmp.Or(unmarkedUTF16(head), fromXML(head)); name != "" && name != UTF8 {
		enc, _ := htmlindex.Get(name) // The name is one that htmlindex gave.
		decoder = enc.NewDecoder()
	}
	return transform.NewReader(in, unicode.BOMOverride(decoder))
}

// Narrowed turns text that is marked as UTF-16 into UTF-8 with a mark of its own, so that its first bytes show what it is.
// Any other body stays as it is.
func Narrowed(body []byte) []byte {
	name, _ := cutBOM(body)
	if name == "" || name == UTF8 {
		return body
	}
	return convert(body, name).UTF8
}

func decode(body []byte, contentType string, declared func() string) Text {
	name, body := cutBOM(body)
	if name == "" {
		name = fromContentType(contentType)
	}
	if name == "" {
		name = declared()
	}
	if (name == "" || name == UTF8) && utf8.Valid(body) {
		return Text{body, UTF8}
	}
	return convert(body, cmp.Or(name, windows1252))
}

func convert(body []byte, name string) Text {
	if enc, err := htmlindex.Get(name); err == nil {
		if text, err := enc.NewDecoder().Bytes(body); err == nil {
			return Text{text, name}
		}
	}
	return Text{bytes.ToValidUTF8(body, []byte("\uFFFD")), UTF8}
}

func cutBOM(body []byte) (name string, rest []byte) {
	for _, bom := range [...][2]string{{"\xEF\xBB\xBF", UTF8}, {"\xFF\xFE", "utf-16le"}, {"\xFE\xFF", "utf-16be"}} {
		if rest, ok := bytes.CutPrefix(body, []byte(bom[0])); ok {
			return bom[1], rest
		}
	}
	return "", body
}

// lookup returns the standard name for a label such as "latin1", or "" for an unknown one.
func lookup(label string) string {
	if strings.EqualFold(label, UTF8) {
		return UTF8
	}
	enc, err := htmlindex.Get(label)
	// The replacement encoding would turn the whole page into one U+FFFD.
	if err != nil || enc == encoding.Replacement {
		return ""
	}
	name, _ := htmlindex.Name(enc)
	return name
}

// fromContentType finds the charset in a Content-Type by HTML's algorithm, which forgives what real servers send.
func fromContentType(value string) string {
	const space = " \t\n\f\r"
	rest := strings.ToLower(value)
	for found := false; !found; {
		_, after, ok := strings.Cut(rest, "charset")
		if !ok {
			return ""
		}
		rest, found = strings.CutPrefix(strings.TrimLeft(after, space), "=")
	}
	rest = strings.TrimLeft(rest, space)
	if rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		label, _, closed := strings.Cut(rest[1:], rest[:1])
		if !closed {
			return ""
		}
		return lookup(label)
	}
	if end := strings.IndexAny(rest, space+";,"); end >= 0 {
		rest = rest[:end]
	}
	return lookup(rest)
}
