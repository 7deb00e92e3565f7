package outline

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"trawl/internal/extract/number"
)

// Past these limits the rest of a page is not read, which bounds the time.
const (
	maxElements = 100_000
	maxDepth    = 256
	maxText     = 1 << 20
)

// CentsMark stands in the text for a decimal point that only the styling shows, as in 19<sup>99</sup>.
const CentsMark = '\x1f'

type builder struct {
	page *Page
	text []byte
	// gap is what separates the next text from the last: zero for nothing, a space or a line break.
	gap byte
	// hintsByClass saves reading a class name again for each element that has it.
	hintsByClass map[string]Hint
}

// New returns the outline of a document, which it does not change.
func New(doc *html.Node) *Page {
	b := builder{page: &Page{}, hintsByClass: map[string]Hint{}}
	b.add(doc, nil, 0)
	b.page.Text = string(b.text)
	return b.page
}

func (b *builder) add(n *html.Node, parent *Element, depth int) {
	e := &Element{Node: n, Parent: parent, Index: len(b.page.Elements), Start: len(b.text), Hints: b.hintsOf(n), page: b.page}
	e.Hidden = e.Hints.Has(Hidden) || parent != nil && parent.Hidden
	b.page.Elements = append(b.page.Elements, e)
	b.separate(n)
	if n.Data == "script" {
		b.page.Scripts = append(b.page.Scripts, n)
	}
	for c := n.FirstChild; c != nil && showsContent(n) && depth < maxDepth; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode && len(b.text) < maxText:
			b.write(c.Data, e)
		case c.Type == html.ElementNode && len(b.page.Elements) < maxElements:
			b.add(c, e, depth+1)
		}
	}
	b.separate(n)
	e.End, e.Last = len(b.text), len(b.page.Elements)-1
}

func showsContent(n *html.Node) bool {
	switch n.Data {
	case "script", "style", "noscript", "template", "svg", "select", "textarea", "iframe", "title":
		return false
	}
	return true
}

// separate notes the gap that an element leaves before and after its text.
func (b *builder) separate(n *html.Node) {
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

func (b *builder) write(data string, owner *Element) {
	trimmed := strings.TrimLeftFunc(data, unicode.IsSpace)
	if b.gap == 0 && trimmed != data {
		b.gap = ' '
	}
	text := Squeeze(trimmed[:min(len(trimmed), maxText)])
	if text == "" {
		return
	}
	if joint := b.joint(text, owner); joint != 0 && len(b.text) > 0 {
		b.text = append(b.text, joint)
	}
	b.page.Runs = append(b.page.Runs, Run{len(b.text), len(b.text) + len(text), owner})
	b.text = append(b.text, text...)
	b.gap = 0
	if strings.TrimRightFunc(data, unicode.IsSpace) != data {
		b.gap = ' '
	}
}

// joint returns what goes before a text node, or zero for nothing. Shops spread one price
// over several elements, and set two numbers side by side with no space; those get a tab.
func (b *builder) joint(text string, owner *Element) byte {
	n := len(b.text)
	if n == 0 {
		return b.gap
	}
	last := b.page.Runs[len(b.page.Runs)-1]
	if b.gap == '\n' && (!isInPrice(owner) || !isInPrice(last.Element)) {
		return b.gap
	}
	afterDigit := isDigit(b.text[n-1])
	switch {
	case afterDigit && isMark(text[0]) && (len(text) == 1 || isDigit(text[1])):
		return 0
	case n > 1 && isMark(b.text[n-1]) && isDigit(b.text[n-2]) && (isCents(text) || text == "-" || text == "–"):
		return 0
	case afterDigit && owner.Parent == last.Element && len(text) == len("€99") && strings.HasPrefix(text, "€") && isCents(text[len("€"):]):
		return 0
	case afterDigit && isCents(text) && (owner.Tag() == "sup" || isInPrice(owner) || b.isBareAmount(last, owner)) && !EndsInCents(string(b.text[max(n-4, 0):])):
		return CentsMark
	case len(text) == 3 && n-last.Start <= 2 && isDigits(text+string(b.text[last.Start:])) && isInPrice(owner) && areTwins(last.Element, owner):
		// The thousands have an element of their own.
		return ' '
	case afterDigit && isDigit(text[0]) && b.gap != '\n':
		return '\t'
	}
	return b.gap
}

// isBareAmount reports whether the last text is digits alone, after a currency sign in an element
// of its own, and beside the next element. Only a price is cut up so, whatever its classes are.
func (b *builder) isBareAmount(last Run, next *Element) bool {
	runs := b.page.Runs
	if len(runs) < 2 || last.Element != next.Parent && last.Element.Parent != next.Parent {
		return false
	}
	sign := runs[len(runs)-2]
	return isDigits(strings.ReplaceAll(string(b.text[last.Start:]), ",", "")) && number.Currencies(string(b.text[sign.Start:sign.End])) != nil
}

// areTwins reports whether two elements are siblings that nothing tells apart, as it would an old price and a new one.
func areTwins(a, b *Element) bool {
	return a.Parent == b.Parent && a.Tag() == b.Tag() && a.Hints == b.Hints
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// isCents is true of two digits, alone or before a currency sign.
func isCents(text string) bool {
	if len(text) < 2 || !isDigit(text[0]) || !isDigit(text[1]) {
		return false
	}
	rest := strings.TrimSpace(text[2:])
	return number.SignAtStart(rest) == rest
}

func isInPrice(e *Element) bool {
	return e.Hints.Has(Price|Amount) || e.Parent != nil && e.Parent.NearHints().Has(Price|Amount)
}

// EndsInCents reports whether a number has two decimals already.
func EndsInCents(digits string) bool {
	n := len(digits)
	return n > 3 && (isMark(digits[n-3]) || digits[n-3] == CentsMark)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isMark(c byte) bool  { return c == '.' || c == ',' }

// Outside a number, a full-width comma is ordinary punctuation.
var (
	wideNumber  = regexp.MustCompile(`\d(?:，\d{3})*(?:．\d)?`)
	narrowMarks = strings.NewReplacer("，", ",", "．", ".")
)

// Squeeze collapses white space, drops invisible characters, and writes the digits of all scripts in ASCII.
func Squeeze(s string) string {
	s = strings.Map(func(c rune) rune {
		switch {
		case c < ' ' && c != CentsMark:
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
		return number.Digit(c)
	}, s)
	if strings.Contains(s, "，") || strings.Contains(s, "．") {
		s = wideNumber.ReplaceAllStringFunc(s, narrowMarks.Replace)
	}
	return strings.Join(strings.Fields(s), " ")
}
