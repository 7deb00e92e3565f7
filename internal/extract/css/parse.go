package css

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

const (
	// maxNesting bounds the recursion of parsing and matching.
	maxNesting = 1000

	escapePattern = `\\(?:[0-9a-fA-F]{1,6}(?:\r\n|\s)?|(?s:.))`
	namePattern   = `(?:[\w-]|[^\x00-\x7f]|` + escapePattern + `)+`
	stringPattern = `"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\(?s:.))*'`
)

var (
	space      = regexp.MustCompile(`^(?:\s|/\*(?s:.*?)\*/)+`)
	combinator = regexp.MustCompile(`^[>+~]`)
	tagName    = regexp.MustCompile(`^(?:\*(?:\|\*)?|` + namePattern + `)`)
	classOrID  = regexp.MustCompile(`^[.#]` + namePattern)
	// The value of the operator #= is a bare regular expression, so regexAttribute matches only its start.
	regexAttribute = regexp.MustCompile(`^\[[^=\]]*#=`)
	attribute      = regexp.MustCompile(`^\[(?:` + stringPattern + `|` + escapePattern + `|[^\]])*\]`)
	pseudoName     = regexp.MustCompile(`^::?` + namePattern)
	plainName      = regexp.MustCompile(`^[\w-]+$`)
)

// parser finds the structure of a selector, and hands its simple parts to cascadia.
// After the first error it has no text left, so every loop ends.
type parser struct {
	rest  string
	err   error
	depth int
	// scopes counts the mentions of the item so far. A part depends on the item if reading it raised the count.
	scopes int
}

// Compile reads a selector, or several with commas between them.
func Compile(text string) (*Selector, error) {
	p, s := parser{rest: text}, &Selector{anyLaterSibling: true}
	var alternatives []test
	for more := true; more; more = p.takeText(",") {
		p.take(space)
		if combinator.MatchString(p.rest) {
			p.rest = ":scope " + p.rest
		}
		scopes := p.scopes
		t, siblings := p.chain()
		alternatives = append(alternatives, t)
		s.anyLaterSibling = s.anyLaterSibling && strings.HasPrefix(siblings, "~") && p.scopes == scopes+1
		s.reach = max(s.reach, len(siblings))
		if strings.Contains(siblings, "~") {
			s.reach = math.MaxInt
		}
	}
	if p.rest != "" {
		p.expected("a combinator, a comma or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	s.test, s.scoped = anyOf(alternatives), p.scopes > 0
	return s, nil
}

func (p *parser) fail(err error) { p.err, p.rest = cmp.Or(p.err, err), "" }

func (p *parser) expected(what string) {
	if p.rest == "" {
		p.fail(fmt.Errorf("expected %s at the end", what))
		return
	}
	p.fail(fmt.Errorf("expected %s, not %.20q", what, p.rest))
}

// take consumes what a pattern matches, which may be nothing.
func (p *parser) take(pattern *regexp.Regexp) string {
	taken := pattern.FindString(p.rest)
	p.rest = p.rest[len(taken):]
	return taken
}

func (p *parser) takeText(text string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

func (p *parser) need(text string) {
	p.take(space)
	if !p.takeText(text) {
		p.expected(text)
	}
	p.take(space)
}

// takeRegex consumes a bare regular expression, which ends at the first bracket that it did not open.
func (p *parser) takeRegex() string {
	end := 0
	for open := 0; end < len(p.rest); end++ {
		switch p.rest[end] {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		if open < 0 {
			break
		}
	}
	taken := p.rest[:end]
	p.rest = p.rest[end:]
	return taken
}

// group reads the selectors in the brackets of :not, :is or :has.
func (p *parser) group() test {
	p.depth++
	if p.depth > maxNesting {
		p.fail(errors.New("its brackets are nested too deeply"))
	}
	var alternatives []test
	for more := true; more; more = p.takeText(",") {
		p.take(space)
		t, _ := p.chain()
		alternatives = append(alternatives, t)
	}
	p.depth--
	return anyOf(alternatives)
}

// chain reads compound selectors joined by combinators. If the first is a bare :scope,
// it also returns the sibling combinators that come right after it, such as "+~".
func (p *parser) chain() (t test, siblings string) {
	scopes, start := p.scopes, p.rest
	t = p.compound()
	besideItem := strings.TrimSuffix(start, p.rest) == ":scope"
	for {
		spaced := p.take(space) != ""
		sign := p.take(combinator)
		if sign == "" && (!spaced || p.rest == "" || p.rest[0] == ',' || p.rest[0] == ')') {
			return t, siblings
		}
		scoped := p.scopes > scopes
		switch {
		case sign == "~" && besideItem && siblings == "":
			t = func(d *Document, n *html.Node) bool { return d.isBefore(d.item, n) }
		case sign == "~":
			t = anyAlong(previousElement, t, scoped)
		case sign == "+":
			t = oneStep(previousElement, t)
		case sign == ">":
			t, besideItem = oneStep(parentElement, t), false
		default:
			t, besideItem = anyAlong(parentElement, t, scoped), false
		}
		if besideItem {
			siblings += sign
		}
		p.take(space)
		t = both(p.compound(), t)
	}
}

// compound reads what describes one element, such as "li.item:not(.ad)".
func (p *parser) compound() test {
	simple, tag, class := p.take(tagName), "", ""
	if plainName.MatchString(simple) {
		tag = strings.ToLower(simple)
	}
	var pseudos []test
	for {
		if name := p.take(pseudoName); name != "" {
			pseudos = append(pseudos, p.pseudoClass(name))
			continue
		}
		part := p.simplePart()
		if part == "" {
			break
		}
		if part[0] == '.' && plainName.MatchString(part[1:]) {
			class = part[1:]
		}
		simple += part
	}
	if simple == "" && pseudos == nil {
		p.expected("a selector")
	}
	matcher := p.delegate(cmp.Or(simple, "*"))
	// The tag and a class rule most elements out more cheaply than cascadia does.
	t := func(d *Document, n *html.Node) bool {
		return (tag == "" || n.Data == tag) && (class == "" || mayHaveClass(n, class)) && !d.stopped() && matcher.Match(n)
	}
	for _, pseudo := range pseudos {
		t = both(t, pseudo)
	}
	return t
}

// simplePart consumes a class, an ID or a test of an attribute, if one is next.
func (p *parser) simplePart() string {
	if start := p.take(regexAttribute); start != "" {
		start += p.takeRegex()
		if !p.takeText("]") {
			p.expected("]")
		}
		return start + "]"
	}
	if part := p.take(attribute); part != "" {
		return part
	}
	if strings.HasPrefix(p.rest, "[") {
		p.fail(errors.New("a [ is not closed"))
	}
	return p.take(classOrID)
}

// delegate has cascadia compile a part of the selector.
func (p *parser) delegate(text string) cascadia.Matcher {
	matcher, err := cascadia.Parse(text)
	if err != nil {
		p.fail(err)
	}
	return matcher
}

func mayHaveClass(n *html.Node, class string) bool {
	for i := range n.Attr {
		if n.Attr[i].Key == "class" && strings.Contains(n.Attr[i].Val, class) {
			return true
		}
	}
	return false
}

func both(a, b test) test {
	return func(d *Document, n *html.Node) bool { return a(d, n) && b(d, n) }
}

func anyOf(tests []test) test {
	if len(tests) == 1 {
		return tests[0]
	}
	first, others := tests[0], anyOf(tests[1:])
	return func(d *Document, n *html.Node) bool { return first(d, n) || others(d, n) }
}
