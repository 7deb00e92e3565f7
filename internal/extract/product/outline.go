package product

import (
	"regexp"
	"sort"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// Past these limits the rest of a page is not read, which bounds the time.
const (
	maxElements = 100_000
	maxDepth    = 256
	maxText     = 1 << 20
)

// none is the index of no element.
const none = -1

// centsMark stands in the text for a decimal point that only the styling shows,
// as in 19<sup>99</sup>.
const centsMark = '\x1f'

// outline is a page laid flat: its elements in document order, and its text.
// An element's text and descendants are ranges, so that they cost nothing to ask for.
type outline struct {
	elements []element
	// text has a line for each block.
	text string
	// runs are the text nodes, in order.
	runs []run
	// scripts holds the script elements.
	scripts []*html.Node
}

type element struct {
	node   *html.Node
	parent int
	// last is the index of the last descendant, or the element's own.
	last       int
	start, end int
	hints      hint
	// hidden and foreign hold for all descendants too.
	hidden, foreign bool
}

type run struct{ start, end, element int }

type outliner struct {
	outline
	buf []byte
	// gap is what separates the next text from the last: nothing, a space or a line break.
	gap   byte
	known map[string]hint
}

func newOutline(doc *html.Node) *outline {
	b := outliner{known: map[string]hint{}}
	b.add(doc, none, 0)
	b.text = string(b.buf)
	return &b.outline
}

func (b *outliner) add(n *html.Node, parent, depth int) {
	i := len(b.elements)
	e := element{node: n, parent: parent, start: len(b.buf), hints: b.hintsOf(n)}
	e.hidden = e.hints.has(hintHidden) || parent != none && b.elements[parent].hidden
	b.elements = append(b.elements, e)
	b.separate(n)
	if n.Data == "script" {
		b.scripts = append(b.scripts, n)
	}
	for c := n.FirstChild; c != nil && showsContent(n) && depth < maxDepth; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode && len(b.buf) < maxText:
			b.write(c.Data, i)
		case c.Type == html.ElementNode && len(b.elements) < maxElements:
			b.add(c, i, depth+1)
		}
	}
	b.separate(n)
	b.elements[i].end, b.elements[i].last = len(b.buf), len(b.elements)-1
}

func showsContent(n *html.Node) bool {
	switch n.Data {
	case "script", "style", "noscript", "template", "svg", "select", "textarea", "iframe", "title":
		return false
	}
	return true
}

func (b *outliner) separate(n *html.Node) {
	switch n.Data {
	case "b", "i", "em", "strong", "u", "mark", "wbr":
	case "span", "a", "sup", "sub", "small", "big", "font", "bdi", "abbr", "s", "del", "ins", "strike", "label", "meta", "link", "img", "data":
		if b.gap == 0 {
			b.gap = ' '
		}
	default:
		b.gap = '\n'
	}
}

func (b *outliner) write(data string, owner int) {
	if b.gap == 0 && strings.TrimLeftFunc(data, unicode.IsSpace) != data {
		b.gap = ' '
	}
	text := squeeze(data[:min(len(data), maxText)])
	if text == "" {
		return
	}
	if gap := b.joint(text, owner); gap != 0 && len(b.buf) > 0 {
		b.buf = append(b.buf, gap)
	}
	b.runs = append(b.runs, run{len(b.buf), len(b.buf) + len(text), owner})
	b.buf = append(b.buf, text...)
	b.gap = 0
	if strings.TrimRightFunc(data, unicode.IsSpace) != data {
		b.gap = ' '
	}
}

// joint returns what goes before a text node. Shops spread one price over
// several elements, and set two numbers side by side with no space.
func (b *outliner) joint(text string, owner int) byte {
	n := len(b.buf)
	if n == 0 || b.gap == '\n' && !b.inPrice(owner) {
		return b.gap
	}
	afterDigit := isDigit(b.buf[n-1])
	twoDigits := len(text) >= 2 && isDigit(text[0]) && isDigit(text[1]) &&
		(len(text) == 2 || currencyAt(strings.TrimSpace(text[2:])) == strings.TrimSpace(text[2:]))
	switch {
	case afterDigit && isMark(text[0]) && (len(text) == 1 || isDigit(text[1])):
		return 0
	case n > 1 && isMark(b.buf[n-1]) && isDigit(b.buf[n-2]) && twoDigits:
		return 0
	case afterDigit && twoDigits && (b.elements[owner].node.Data == "sup" || b.inPrice(owner)) && !endsInCents(b.buf):
		return centsMark
	case afterDigit && isDigit(text[0]) && b.gap != '\n':
		return '\t'
	}
	return b.gap
}

func (b *outliner) inPrice(i int) bool {
	for range 3 {
		if i == none {
			break
		}
		if b.elements[i].hints.has(hintPrice) {
			return true
		}
		i = b.elements[i].parent
	}
	return false
}

func endsInCents(text []byte) bool {
	n := len(text)
	return n > 3 && (isMark(text[n-3]) || text[n-3] == centsMark)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isMark(c byte) bool  { return c == '.' || c == ',' }

// squeeze collapses white space, drops invisible characters, and turns Arabic
// and full-width digits into ASCII.
func squeeze(s string) string {
	s = strings.Map(func(c rune) rune {
		switch {
		case c < ' ' && c != centsMark:
			return ' '
		case c < unicode.MaxASCII:
			return c
		case c == '٫':
			return '.'
		case c == '٬':
			return ','
		case c != '\u200c' && c != '\u200d' && unicode.Is(unicode.Cf, c):
			return -1
		}
		for _, zero := range [...]rune{'٠', '۰', '０'} {
			if zero <= c && c <= zero+9 {
				return '0' + c - zero
			}
		}
		return c
	}, s)
	if strings.Contains(s, "，") || strings.Contains(s, "．") {
		s = wideNumber.ReplaceAllStringFunc(s, narrowMarks.Replace)
	}
	return strings.Join(strings.Fields(s), " ")
}

// Outside a number, a full-width comma is ordinary punctuation.
var (
	wideNumber  = regexp.MustCompile(`\d(?:，\d{3})*(?:．\d)?`)
	narrowMarks = strings.NewReplacer("，", ",", "．", ".")
)

func (o *outline) textOf(i int) string {
	return strings.TrimSpace(o.text[o.elements[i].start:o.elements[i].end])
}

func (o *outline) size(i int) int { return o.elements[i].end - o.elements[i].start }

func (o *outline) tag(i int) string { return o.elements[i].node.Data }

func (o *outline) attr(i int, name string) string { return attr(o.elements[i].node, name) }

func (o *outline) contains(outer, inner int) bool {
	return outer <= inner && inner <= o.elements[outer].last
}

// runAt returns the text node that holds an offset, or the one before it.
func (o *outline) runAt(offset int) run {
	i := sort.Search(len(o.runs), func(i int) bool { return o.runs[i].start > offset })
	return o.runs[max(i-1, 0)]
}

// common returns the nearest element that contains both.
func (o *outline) common(a, b int) int {
	for !o.contains(a, b) {
		a = o.elements[a].parent
	}
	return a
}

// describe names an element for people, in the manner of a CSS selector.
func (o *outline) describe(i int) string {
	for at, up := i, 0; at > 0 && up < 3; at, up = o.elements[at].parent, up+1 {
		name := ""
		if classes := strings.Fields(o.attr(at, "class")); len(classes) > 0 {
			name = o.tag(at) + "." + clip(classes[0], 40)
		} else if id := o.attr(at, "id"); id != "" {
			name = o.tag(at) + "#" + clip(id, 40)
		}
		switch {
		case name != "" && at == i:
			return name
		case name != "":
			return name + " " + o.tag(i)
		}
	}
	return o.tag(i)
}

func attr(n *html.Node, name string) string {
	value, _ := lookupAttr(n, name)
	return strings.TrimSpace(value)
}

func lookupAttr(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// rawText returns the text of a script or a title.
func rawText(n *html.Node) string {
	if n.FirstChild == nil || n.FirstChild.Type != html.TextNode {
		return ""
	}
	return n.FirstChild.Data
}

// clip keeps at most the first n bytes, and whole characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "")
}
