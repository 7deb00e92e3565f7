package css

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/regex"
	"trawl/internal/extract/tree"
)

var (
	stringOrName = regexp.MustCompile(`^(?:` + stringPattern + `|` + namePattern + `)`)
	// arguments matches the brackets after a pseudo-class that takes no selector.
	arguments = regexp.MustCompile(`^\((?:` + stringPattern + `|[^)])*\)`)
	escape    = regexp.MustCompile(escapePattern)
	// positional matches names from :first-child to :nth-last-of-type.
	positional = regexp.MustCompile(`^:(first|last|only|nth|nth-last)-(child|of-type)$`)

	errScrapy = errors.New("leave out ::text, which is the default, and write attr: NAME in place of ::attr(NAME)")
	errHas    = errors.New(":has() takes a descendant or one child, as in :has(> b); for more, use xpath, as in //dt[following-sibling::dd]")
)

// pseudoClass reads what follows the name of a pseudo-class.
func (p *parser) pseudoClass(name string) test {
	name = strings.ToLower(name)
	switch name {
	case ":scope":
		p.scopes++
		return func(d *Document, n *html.Node) bool { return n == d.item }
	case "::text", "::attr":
		p.fail(errScrapy)
		return nil
	case ":is", ":where", ":not", ":has", ":haschild", ":contains", ":matches", ":matchesown":
		p.need("(")
		t := p.inBrackets(name)
		p.take(space)
		if !p.takeText(")") {
			p.expected(")")
		}
		return t
	}
	args := p.take(arguments)
	matcher := p.delegate(name + args)
	if m := positional.FindStringSubmatch(name); m != nil {
		return position(m[1], m[2] == "of-type", args)
	}
	// The rest look at no more than an element's children or its ancestors.
	return once(func(_ *Document, n *html.Node) bool { return matcher.Match(n) }, false)
}

// inBrackets reads the argument of a pseudo-class that looks at selectors or at text.
func (p *parser) inBrackets(name string) test {
	scopes := p.scopes
	switch name {
	case ":not":
		t := p.group()
		return func(d *Document, n *html.Node) bool { return !t(d, n) }
	case ":haschild":
		t := p.group()
		return once(anyChild(t), p.scopes > scopes)
	case ":has":
		return p.has()
	case ":contains":
		written := p.take(stringOrName)
		p.delegate(":contains(" + written + ")")
		text := strings.ToLower(unquote(written))
		return once(func(d *Document, n *html.Node) bool { return strings.Contains(d.text.of(n), text) }, false)
	case ":matches", ":matchesown":
		re, err := regex.Compile(p.takeRegex())
		if err != nil {
			p.fail(err)
		}
		text := tree.Text
		if name == ":matchesown" {
			text = ownText
		}
		return once(func(d *Document, n *html.Node) bool { return re.First(d.ctx, text(n)) != nil }, false)
	}
	return p.group()
}

// ownText leaves out the text of an element's child elements.
func ownText(n *html.Node) string {
	var text strings.Builder
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
	}
	return text.String()
}

func (p *parser) has() test {
	scopes, sign := p.scopes, p.take(combinator)
	if sign == "" {
		t := p.group()
		return anyDescendant(t, p.scopes > scopes)
	}
	p.take(space)
	t := p.compound()
	p.take(space)
	if sign != ">" || !strings.HasPrefix(p.rest, ")") {
		p.fail(errHas)
	}
	return once(anyChild(t), p.scopes > scopes)
}

// unquote returns the text that a CSS string or name stands for.
func unquote(written string) string {
	if strings.HasPrefix(written, `"`) || strings.HasPrefix(written, "'") {
		written = written[1 : len(written)-1]
	}
	return escape.ReplaceAllStringFunc(written, func(sequence string) string {
		if code, err := strconv.ParseUint(strings.TrimSpace(sequence[1:]), 16, 32); err == nil {
			return string(rune(code))
		}
		return strings.Trim(sequence[1:], "\r\n\f") // An escaped line break only continues the string.
	})
}

// position returns the test of a pseudo-class such as :nth-last-child(2n+1), whose arguments cascadia has checked.
func position(which string, ofType bool, args string) test {
	step, offset := 0, 1
	if args != "" {
		step, offset = stepAndOffset(args)
	}
	return func(d *Document, n *html.Node) bool {
		p := d.place(n)
		index, fromEnd := p.index, p.indexFromEnd
		if ofType {
			index, fromEnd = p.typeIndex, p.typeIndexFromEnd
		}
		switch which {
		case "only":
			return index == 1 && fromEnd == 1
		case "last", "nth-last":
			index = fromEnd
		}
		return index == offset || step != 0 && (index-offset)%step == 0 && (index-offset)/step > 0
	}
}

var spaceOrBracket = regexp.MustCompile(`/\*(?s:.*?)\*/|[\s()]`)

// stepAndOffset reads a and b from "(an+b)".
func stepAndOffset(args string) (step, offset int) {
	formula := strings.NewReplacer("odd", "2n+1", "even", "2n").Replace(strings.ToLower(spaceOrBracket.ReplaceAllString(args, "")))
	a, b, hasStep := strings.Cut(formula, "n")
	switch {
	case !hasStep:
		a, b = "0", formula
	case a == "" || a == "+" || a == "-":
		a += "1"
	}
	step, _ = strconv.Atoi(a)
	offset, _ = strconv.Atoi(b) // Without b, the offset is zero.
	return step, offset
}
