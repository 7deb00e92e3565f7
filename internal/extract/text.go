package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/tree"
)

// textWriter collects words with one space between them.
type textWriter struct {
	out []byte
	// gap is set when a space is due before the next word.
	gap bool
	// forNumber is set when the text will be read as a number. It reads the raised digits of "12<sup>99</sup>" as
	// decimals, and leaves out hidden parts.
	forNumber bool
}

// textOf returns an element's text as a reader sees it, or the value of a meta, an input or a script.
func textOf(n *html.Node, forNumber bool) string {
	switch n.DataAtom {
	case atom.Meta:
		return normalize(attributeOr(n, "content"))
	case atom.Input:
		return normalize(attributeOr(n, "value"))
	case atom.Script, atom.Style:
		return strings.TrimSpace(tree.Text(n))
	default:
		w := textWriter{forNumber: forNumber}
		w.children(n)
		return string(w.out)
	}
}

func normalize(text string) string {
	var w textWriter
	w.write(text)
	return string(w.out)
}

func (w *textWriter) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			w.write(n.Data)
		case n.Type != html.ElementNode || isUnseen(n):
		case w.forNumber && isHidden(n):
		case w.forNumber && isStruck(n):
			w.write(";")
			w.children(n)
			w.write(";")
		case separates(n):
			w.gap = true
			w.children(n)
			w.gap = true
		case w.forNumber && (n.DataAtom == atom.Sup || isCents(n)):
			w.raised(n)
		case w.forNumber && w.inNumber() && !w.gap && twoDigits.MatchString(tree.Text(n)):
			// A style sheet may show these two digits as cents. The separator keeps 19 and 99 from becoming 1999.
			w.write(";")
			w.children(n)
		default:
			w.children(n)
		}
	}
}

// raised writes a superscript within a number: two digits are cents, and other digits a footnote.
func (w *textWriter) raised(sup *html.Node) {
	text := normalize(tree.Text(sup))
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	follows := w.inNumber()
	switch {
	case follows && digits == 2:
		// This is the Arabic decimal separator. Unlike a point or a comma, it means the same in every locale.
		w.gap = false
		w.write("٫" + text)
	case !follows || digits == 0:
		w.write(text)
	}
}

func (w *textWriter) inNumber() bool {
	return len(w.out) > 0 && '0' <= w.out[len(w.out)-1] && w.out[len(w.out)-1] <= '9'
}

func (w *textWriter) write(text string) {
	for i, r := range text {
		switch {
		case r <= ' ' || r >= utf8.RuneSelf && unicode.IsSpace(r):
			w.gap = true
		case r == '\u00ad' || r == '\ufeff' || r == '\u200b' && (w.gap || len(w.out) == 0 || !startsWord(text[i+len("\u200b"):])):
			// Hints for line breaking are invisible. Only one that parts two words is kept, as Thai needs.
		default:
			if w.gap && len(w.out) > 0 {
				w.out = append(w.out, ' ')
			}
			w.out, w.gap = utf8.AppendRune(w.out, r), false
		}
	}
}

func startsWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(r)
}

var (
	centsClass  = regexp.MustCompile(`(?i)cents?(?:$|[^a-z])|decimal|fraction`)
	twoDigits   = regexp.MustCompile(`^\d\d[^\d.,]*$`)
	displayNone = regexp.MustCompile(`(?i)(?:^|[;\s])display\s*:\s*none`)
)

func isHidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" || a.Key == "style" && displayNone.MatchString(a.Val)
	})
}

// isCents reports whether an element holds two digits and has a class such as "cents".
func isCents(n *html.Node) bool {
	return centsClass.MatchString(attributeOr(n, "class")) && len(strings.TrimSpace(tree.Text(n))) == 2
}

// isStruck reports whether an element is struck out, as a former price is. Its digits must not run into the new price's.
func isStruck(n *html.Node) bool {
	return n.DataAtom == atom.Del || n.DataAtom == atom.S || n.DataAtom == atom.Strike
}

func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	case atom.Title, atom.Desc:
		return n.Namespace == "svg"
	default:
		return isInert(n)
	}
}

// separates reports whether an element's text is set apart from the text around it.
func separates(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Button, atom.Caption,
		atom.Center, atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header,
		atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.Option, atom.P,
		atom.Pre, atom.Section, atom.Select, atom.Summary, atom.Table, atom.Td, atom.Textarea, atom.Th, atom.Title,
		atom.Tr, atom.Ul:
		return true
	default:
		// XML's elements, whose names are kept in Namespace, are separate values.
		return n.Namespace != "" && strings.EqualFold(n.Namespace, n.Data)
	}
}
