package tree

import (
	"strings"

	"golang.org/x/net/html/atom"
)

type kind uint8

const (
	endOfText kind = iota
	textToken
	startTag
	endTag
	comment
	// declaration is a doctype, a processing instruction, or anything else that HTML reads as a comment.
	declaration
)

// scanner splits markup into tokens without copying or decoding it. Its fields describe the last token.
type scanner struct {
	src        string
	start, pos int

	kind kind
	// data is a tag's name, or the content of any other token.
	data        string
	atom        atom.Atom
	class       class
	attrs       []attribute
	selfClosing bool

	// ampersand is the offset just after the next one in src, once that has been looked for.
	ampersand int
	tags      [64]knownTag
}

type knownTag struct {
	name  string
	atom  atom.Atom
	class class
}

type attribute struct{ key, value string }

// The bits of byteClass.
const (
	spaceByte = 1 << iota
	// nameEnd ends a tag's name; keyEnd an attribute's, and valueEnd an unquoted value.
	nameEnd
	keyEnd
	valueEnd
	upperByte
)

var byteClass = func() (table [256]uint8) {
	for _, c := range []byte(whitespace) {
		table[c] = spaceByte | nameEnd | keyEnd | valueEnd
	}
	table['>'], table['/'], table['='] = nameEnd|keyEnd|valueEnd, nameEnd|keyEnd, keyEnd
	for c := 'A'; c <= 'Z'; c++ {
		table[c] = upperByte
	}
	return table
}()

const whitespace = " \t\n\f\r"

// raw returns the last token as it is written.
func (s *scanner) raw() string { return s.src[s.start:s.pos] }

func (s *scanner) next() kind {
	s.start = s.pos
	rest := s.src[s.pos:]
	switch {
	case rest == "":
		s.kind = endOfText
	case !s.opensMarkup(rest):
		s.text()
	case rest[1] == '/' && isLetter(rest[2]):
		s.tag(endTag, s.pos+2)
	case isLetter(rest[1]):
		s.tag(startTag, s.pos+1)
	case strings.HasPrefix(rest, "<!--"):
		s.comment()
	default:
		data, after, _ := strings.Cut(rest[1:], ">")
		s.kind, s.data, s.pos = declaration, data, len(s.src)-len(after)
	}
	return s.kind
}

func (s *scanner) opensMarkup(rest string) bool {
	if len(rest) < 2 || rest[0] != '<' {
		return false
	}
	c := rest[1]
	return isLetter(c) || c == '/' && len(rest) > 2 || c == '!' || c == '?'
}

func (s *scanner) text() {
	for s.pos++; s.pos < len(s.src); s.pos++ {
		skip := strings.IndexByte(s.src[s.pos:], '<')
		if skip < 0 {
			s.pos = len(s.src)
			break
		}
		s.pos += skip
		if s.opensMarkup(s.src[s.pos:]) {
			break
		}
	}
	s.kind, s.data = textToken, s.raw()
}

// comment reads up to "-->" or "--!>". As the standard says, "<!-->" and "<!--->" are whole comments too.
func (s *scanner) comment() {
	from := s.pos + len("<!--")
	s.kind = comment
	for at := from; ; at++ {
		skip := strings.IndexByte(s.src[at:], '>')
		if skip < 0 {
			s.data, s.pos = s.src[from:], len(s.src)
			return
		}
		at += skip
		body := s.src[from:at]
		data, closed := strings.CutSuffix(body, "--")
		if !closed {
			data, closed = strings.CutSuffix(body, "--!")
		}
		if body == "" || body == "-" {
			data, closed = "", true
		}
		if closed {
			s.data, s.pos = data, at+1
			return
		}
	}
}

// tag reads the tag whose name starts at an offset. It keeps at most MaxAttributes+1 attributes,
// enough for the caller to see that there are too many. A tag that never ends is dropped.
func (s *scanner) tag(k kind, at int) {
	src := s.src
	s.kind, s.attrs, s.selfClosing = k, s.attrs[:0], false
	s.data, at = s.name(at, nameEnd)
	s.classify()
	for at = skipSpace(src, at); at < len(src); at = skipSpace(src, at) {
		switch src[at] {
		case '>':
			s.pos = at + 1
			return
		case '/':
			at++
			s.selfClosing = at < len(src) && src[at] == '>'
		default:
			var a attribute
			a.key, at = s.name(at, keyEnd)
			a.value, at = attributeValue(src, at)
			if len(s.attrs) <= MaxAttributes {
				s.attrs = append(s.attrs, a)
			}
		}
	}
	s.kind, s.pos = endOfText, len(src)
}

// classify looks up the tag's name. A page uses few names many times, so each answer is kept.
func (s *scanner) classify() {
	name := s.data
	known := &s.tags[(int(name[0])*7+int(name[len(name)-1])*3+len(name))%len(s.tags)]
	if known.name != name {
		a := atom.Lookup([]byte(name))
		*known = knownTag{name, a, classOf(a)}
	}
	s.atom, s.class = known.atom, known.class
}

// mayHaveReference reports whether the last token has an ampersand. Most have none, and one search serves all of them.
func (s *scanner) mayHaveReference() bool {
	if s.ampersand <= s.start {
		s.ampersand = len(s.src) + 1
		if at := strings.IndexByte(s.src[s.start:], '&'); at >= 0 {
			s.ampersand = s.start + at + 1
		}
	}
	return s.ampersand <= s.pos
}

// name reads up to a byte of the stop class. The first byte always belongs to the name, even "=".
func (s *scanner) name(from int, stop uint8) (name string, end int) {
	src := s.src
	seen := byteClass[src[from]]
	for end = from + 1; end < len(src) && byteClass[src[end]]&stop == 0; end++ {
		seen |= byteClass[src[end]]
	}
	if seen&upperByte != 0 {
		return lowerASCII(src[from:end]), end
	}
	return src[from:end], end
}

func attributeValue(src string, at int) (value string, end int) {
	at = skipSpace(src, at)
	if at == len(src) || src[at] != '=' {
		return "", at
	}
	at = skipSpace(src, at+1)
	if at == len(src) {
		return "", at
	}
	if quote := src[at]; quote == '"' || quote == '\'' {
		length := strings.IndexByte(src[at+1:], quote)
		if length < 0 {
			return "", len(src)
		}
		return src[at+1 : at+1+length], at + length + 2
	}
	end = at
	for end < len(src) && byteClass[src[end]]&valueEnd == 0 {
		end++
	}
	return src[at:end], end
}

// rawText reads the content of the element just opened, up to its end tag.
func (s *scanner) rawText() string {
	from, name := s.pos, s.data
	for {
		skip := strings.Index(s.src[s.pos:], "</")
		if skip < 0 {
			s.pos = len(s.src)
			return s.src[from:]
		}
		s.pos += skip
		if end := s.pos + 2 + len(name); end < len(s.src) && byteClass[s.src[end]]&nameEnd != 0 &&
			strings.EqualFold(s.src[s.pos+2:end], name) {
			return s.src[from:s.pos]
		}
		s.pos += 2
	}
}

func skipSpace(src string, at int) int {
	for at < len(src) && byteClass[src[at]]&spaceByte != 0 {
		at++
	}
	return at
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if byteClass[c]&upperByte != 0 {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}
