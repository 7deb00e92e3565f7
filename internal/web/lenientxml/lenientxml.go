// Package lenientxml reads XML as real sitemaps and feeds write it. encoding/xml stops at their control characters,
// stray bytes, bare ampersands and tags that do not match. This reader never expands a declared entity.
package lenientxml

import (
	"bufio"
	"io"
	"strings"
)

const (
	// readBytes is the least that is read from the input at a time.
	readBytes = 32 << 10
	// maxAttrs bounds the memory of one tag. Further attributes are dropped.
	maxAttrs = 10_000
	space    = " \t\n\f\r"
)

// Kind says what a token is.
type Kind int

const (
	// skipped is a comment, a doctype or a processing instruction. Next never returns one.
	skipped Kind = iota
	// Start opens an element.
	Start
	// End closes an element, and all that were left open inside it. An end tag that matches nothing is skipped.
	End
	// Text is as written, character references included.
	Text
	// CDATA is the content of a CDATA section.
	CDATA
)

// Attr is an attribute as written, character references included.
type Attr struct{ Name, Value string }

// Reader streams tokens. Its exported fields describe the last one.
type Reader struct {
	Kind Kind
	// Data is a tag's name, with its prefix and case, or the content of Text and CDATA.
	Data  string
	Attrs []Attr

	in       io.Reader
	maxToken int
	unread   string
	err      error
	// open holds the names of the open elements in lower case, outermost first.
	open        []string
	selfClosing bool
}

// NewReader reads UTF-8. A token of more than maxToken bytes ends the reading with bufio.ErrTooLong.
func NewReader(in io.Reader, maxToken int) *Reader { return &Reader{in: in, maxToken: maxToken} }

// Depth is the number of open elements. The caller bounds it, since each end tag searches them.
func (r *Reader) Depth() int { return len(r.open) }

// Forget treats the element that has just started as closed. No End follows for it.
func (r *Reader) Forget() { r.open, r.selfClosing = r.open[:len(r.open)-1], false }

// Next moves to the next token. After the last it returns io.EOF, or the input's error.
func (r *Reader) Next() error {
	if r.selfClosing {
		r.Forget()
		r.Kind = End
		return nil
	}
	for r.unread != "" || r.err == nil {
		rest, whole := r.scan(r.unread)
		if !whole && r.err == nil {
			r.readMore()
			continue
		}
		r.unread = rest
		if r.Kind == Start {
			r.open = append(r.open, strings.ToLower(r.Data))
		}
		if r.Kind != skipped && (r.Kind != End || r.close(strings.ToLower(r.Data))) {
			return nil
		}
	}
	return r.err
}

// close reports whether an element of this name was open.
func (r *Reader) close(name string) bool {
	for i := len(r.open) - 1; i >= 0; i-- {
		if r.open[i] == name {
			r.open = r.open[:i]
			return true
		}
	}
	return false
}

// readMore at least doubles the unread text, so that scanning a long token afresh each time stays linear.
func (r *Reader) readMore() {
	if len(r.unread) > r.maxToken {
		r.unread, r.err = "", bufio.ErrTooLong
		return
	}
	var text strings.Builder
	more := max(min(len(r.unread), r.maxToken+1-len(r.unread)), readBytes)
	text.Grow(len(r.unread) + more)
	text.WriteString(r.unread)
	_, r.err = io.CopyN(&text, r.in, int64(more))
	r.unread = text.String()
}

// scan reads the token that starts s, and returns what follows it. If the token is not whole, s may have cut it short.
func (r *Reader) scan(s string) (rest string, whole bool) {
	r.Kind, r.selfClosing = skipped, false
	switch {
	case !startsMarkup(s):
		end := min(1, len(s))
		for end < len(s) && (s[end] != '<' || !startsMarkup(s[end:])) {
			end++
		}
		r.Kind, r.Data = Text, s[:end]
		return s[end:], end < len(s)
	case startsName(s[1]):
		return r.scanTag(Start, s[1:])
	case s[1] == '/' && startsName(s[2]):
		return r.scanTag(End, s[2:])
	case strings.HasPrefix(s, "<![CDATA["):
		r.Kind = CDATA
		r.Data, rest, whole = strings.Cut(s[len("<![CDATA["):], "]]>")
	case strings.HasPrefix(s, "<!--"):
		_, rest, whole = strings.Cut(s[len("<!"):], "-->")
	default:
		_, rest, whole = strings.Cut(s, ">")
	}
	return rest, whole
}

// scanTag reads from a tag's name to its ">". A tag that never ends is skipped.
func (r *Reader) scanTag(kind Kind, s string) (rest string, whole bool) {
	r.Data, s = cutBefore(s, space+"/>")
	r.Attrs = r.Attrs[:0]
	for selfClosing := false; s != ""; {
		switch {
		case s[0] == '>':
			r.Kind, r.selfClosing = kind, selfClosing && kind == Start
			return s[1:], true
		case strings.IndexByte(space+"/", s[0]) >= 0:
			selfClosing, s = s[0] == '/', s[1:]
		default:
			var attr Attr
			attr, s = cutAttr(s)
			selfClosing = false
			if len(r.Attrs) < maxAttrs {
				r.Attrs = append(r.Attrs, attr)
			}
		}
	}
	return "", false
}

// cutAttr reads name="value", name='value', name=value or a bare name.
func cutAttr(s string) (attr Attr, rest string) {
	attr.Name, rest = cutBefore(s, space+"/>=")
	rest, hasValue := strings.CutPrefix(strings.TrimLeft(rest, space), "=")
	rest = strings.TrimLeft(rest, space)
	switch {
	case !hasValue || rest == "":
	case rest[0] == '"' || rest[0] == '\'':
		attr.Value, rest, _ = strings.Cut(rest[1:], rest[:1])
	default:
		attr.Value, rest = cutBefore(rest, space+">")
	}
	return attr, rest
}

func cutBefore(s, stops string) (before, rest string) {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// startsMarkup tells a tag or a comment from the "<" of "a < b".
func startsMarkup(s string) bool {
	return len(s) > 2 && s[0] == '<' && (startsName(s[1]) || s[1] == '/' || s[1] == '!' || s[1] == '?')
}

func startsName(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
