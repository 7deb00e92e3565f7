package tree

import "golang.org/x/net/html/atom"

// class is what HTML's tree construction needs to know about a tag.
type class uint16

const (
	// special elements stop the search for an end tag's element.
	special class = 1 << iota
	// void elements have no content and no end tag.
	void
	// formatting elements are reopened when something else closes them.
	formatting
	// block elements close an open paragraph.
	block
	heading
	// boundary elements hide those outside them from an end tag.
	boundary
	// impliedEnd elements may leave their end tag out.
	impliedEnd
	// tablePart elements are rows, cells and the groups of them.
	tablePart
	// rawText elements hold no tags.
	rawText
	// metadata elements belong in the head.
	metadata
)

func classOf(a atom.Atom) class {
	switch a {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dir, atom.Div,
		atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup, atom.Main,
		atom.Menu, atom.Nav, atom.Ol, atom.Section, atom.Summary, atom.Ul, atom.Pre, atom.Listing:
		return special | block
	case atom.Dialog, atom.Search:
		return block
	case atom.P:
		return special | block | impliedEnd
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return special | heading
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small,
		atom.Strike, atom.Strong, atom.Tt, atom.U:
		return formatting
	case atom.Li, atom.Dd, atom.Dt:
		return special | impliedEnd
	case atom.Option, atom.Optgroup, atom.Rb, atom.Rp, atom.Rt, atom.Rtc:
		return impliedEnd
	case atom.Area, atom.Br, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Keygen, atom.Param, atom.Source,
		atom.Track, atom.Wbr, atom.Frame:
		return special | void
	case atom.Base, atom.Basefont, atom.Bgsound, atom.Link, atom.Meta:
		return special | void | metadata
	case atom.Script, atom.Style, atom.Title, atom.Noframes:
		return special | rawText | metadata
	case atom.Iframe, atom.Noembed, atom.Noscript, atom.Textarea, atom.Xmp, atom.Plaintext:
		return special | rawText
	case atom.Applet, atom.Html, atom.Marquee, atom.Object, atom.Select, atom.Table, atom.Template:
		return special | boundary
	case atom.Caption, atom.Td, atom.Th:
		return special | boundary | tablePart
	case atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead, atom.Tr:
		return special | tablePart
	case atom.Col:
		return special | tablePart | void
	case atom.Body, atom.Button, atom.Form, atom.Frameset, atom.Head:
		return special
	default:
		return 0
	}
}

func (c class) is(anyOf class) bool { return c&anyOf != 0 }
