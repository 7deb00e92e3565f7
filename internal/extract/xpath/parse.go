package xpath

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxTokens bounds the recursion of parsing and evaluating.
const maxTokens = 10_000

const namePattern = `[\pL_][\pL\pN\pM_.\-·]*`

var (
	tokenPattern = regexp.MustCompile(`"[^"]*"|'[^']*'|\d+(?:\.\d*)?|\.\d+|` + namePattern + `(?::\*|:` + namePattern + `)?|\.\.|::|//|[!<>]=|\S`)
	isName       = regexp.MustCompile(`^` + namePattern).MatchString
	isNumber     = regexp.MustCompile(`^\.?\d`).MatchString

	// operators lists the binary operators by how loosely they bind, apart from "|".
	operators = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "div", "mod"}}
	// No tree has a RawNode, as none has a processing instruction.
	nodeTypes = map[string]html.NodeType{"node": 0, "text": html.TextNode, "comment": html.CommentNode, "processing-instruction": html.RawNode}
)

// parser descends through the grammar of XPath 1.0. After the first error it sees no more tokens, so every loop ends.
type parser struct {
	tokens []string
	err    error
	// wholePage is set in a query that starts with a single "/". Its "//" searches the page, not the item.
	wholePage bool
}

// Compile reads an expression.
func Compile(text string) (*Query, error) {
	p := parser{tokens: tokenPattern.FindAllString(text, -1)}
	if len(p.tokens) > maxTokens {
		return nil, fmt.Errorf("it has more than %d parts", maxTokens)
	}
	first := slices.IndexFunc(p.tokens, func(token string) bool { return token != "(" })
	p.wholePage = first >= 0 && p.tokens[first] == "/"
	e := p.expr(0)
	if len(p.tokens) > 0 {
		p.expected("an operator or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Query{e}, nil
}

func (p *parser) fail(err error) { p.err, p.tokens = cmp.Or(p.err, err), nil }

func (p *parser) expected(what string) {
	if len(p.tokens) == 0 {
		p.fail(fmt.Errorf("expected %s at the end", what))
		return
	}
	p.fail(fmt.Errorf("expected %s, not %s", what, p.tokens[0]))
}

// peek returns the token so many places ahead, or nothing past the end.
func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

func (p *parser) next() string {
	token := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

// take consumes the next token if it is the given one.
func (p *parser) take(token string) bool { return p.peek(0) == token && p.next() != "" }

func (p *parser) need(token string) {
	if !p.take(token) {
		p.expected(token)
	}
}

func (p *parser) needNodes(e *expr, after string) {
	if e.kind != nodesKind {
		p.fail(fmt.Errorf("%s needs nodes, not a string, a number or a boolean", after))
	}
}

// expr reads operands joined by the operators of a level and the levels after it.
func (p *parser) expr(level int) *expr {
	if level == len(operators) {
		return p.unary()
	}
	e := p.expr(level + 1)
	for slices.Contains(operators[level], p.peek(0)) {
		operator := p.next()
		e = binary(operator, e, p.expr(level+1))
	}
	return e
}

func (p *parser) unary() *expr {
	if p.take("-") {
		return binary("*", constant(numberKind, -1.0), p.unary())
	}
	e := p.path()
	for p.take("|") {
		other := p.path()
		p.needNodes(e, "|")
		p.needNodes(other, "|")
		e = binary("|", e, other)
	}
	return e
}

func (p *parser) path() *expr {
	token := p.peek(0)
	_, isNodeType := nodeTypes[token]
	root := origin(0, func(focus) id { return 0 })
	switch {
	case token == "/" && !startsStep(p.peek(1)):
		p.next()
		return root
	case token == "/", token == "//" && p.wholePage:
		return newPath(root, p.laterSteps(nil), true)
	case token == "//":
		return newPath(origin(usesItem, func(f focus) id { return f.item }), p.laterSteps(nil), true)
	case token != "(" && startsStep(token) && (!isName(token) || isNodeType || p.peek(1) != "("):
		return newPath(contextNode(), p.laterSteps([]*step{p.step()}), false)
	}
	e := p.filtered(p.primary())
	steps := p.laterSteps(nil)
	if steps == nil {
		return e
	}
	p.needNodes(e, "/")
	return newPath(e, steps, false)
}

func startsStep(token string) bool {
	return isName(token) || slices.Contains([]string{".", "..", "@", "*", "("}, token)
}

// laterSteps appends the steps that each follow a "/" or "//".
func (p *parser) laterSteps(steps []*step) []*step {
	for p.peek(0) == "/" || p.peek(0) == "//" {
		if p.next() == "//" {
			steps = append(steps, &step{axis: descendantOrSelf})
		}
		steps = append(steps, p.step())
	}
	return steps
}

func (p *parser) step() *step {
	s := &step{axis: child}
	switch {
	case p.take("("):
		s = &step{alternatives: []*step{p.step()}}
		for p.take(",") {
			s.alternatives = append(s.alternatives, p.step())
		}
		p.need(")")
		return s
	case p.take("."):
		return &step{axis: self, predicates: p.predicates()}
	case p.take(".."):
		return &step{axis: parent, predicates: p.predicates()}
	case p.take("@"):
		s.axis = attribute
	case p.peek(1) == "::":
		named, ok := axes[p.peek(0)]
		if !ok {
			p.expected("an axis such as following-sibling")
		}
		s.axis = named
		p.next()
		p.next()
	}
	s.nodeType, s.name = p.nodeTest()
	s.predicates = p.predicates()
	return s
}

func (p *parser) nodeTest() (nodeType html.NodeType, name string) {
	nodeType, isNodeType := nodeTypes[p.peek(0)]
	switch {
	case isNodeType && p.peek(1) == "(":
		p.next()
		p.next()
		if nodeType == html.RawNode && isString(p.peek(0)) {
			p.next()
		}
		p.need(")")
		return nodeType, ""
	case p.take("*"):
		return html.ElementNode, ""
	case !isName(p.peek(0)):
		p.expected("a name")
	}
	return html.ElementNode, p.next()
}

func (p *parser) predicates() (predicates []*expr) {
	for p.take("[") {
		e := p.expr(0)
		if e.kind == numberKind {
			e = binary("=", position(), e)
		}
		predicates = append(predicates, e)
		p.need("]")
	}
	return predicates
}

// filtered reads the predicates that may follow an expression, as in "(//a)[1]".
func (p *parser) filtered(e *expr) *expr {
	predicates := p.predicates()
	if predicates == nil {
		return e
	}
	p.needNodes(e, "[")
	uses := e.uses
	for _, predicate := range predicates {
		uses |= predicate.uses & usesItem
	}
	return &expr{kind: nodesKind, uses: uses, eval: func(f focus) any { return filter(f, e.nodes(f), predicates, false) }}
}

func (p *parser) primary() *expr {
	token := p.peek(0)
	switch {
	case p.take("("):
		defer p.need(")")
		return p.expr(0)
	case isString(token):
		return constant(stringKind, strings.Trim(p.next(), token[:1]))
	case isNumber(token):
		return constant(numberKind, parseNumber(p.next()))
	case isName(token):
		return p.call()
	case token == `"` || token == "'":
		p.fail(fmt.Errorf("a string lacks its closing %s", token))
	}
	p.expected("a path, a function, a string or a number")
	return contextNode()
}

func isString(token string) bool { return len(token) > 1 && (token[0] == '"' || token[0] == '\'') }

func (p *parser) call() *expr {
	name := p.next()
	p.need("(")
	var args []*expr
	for more := p.peek(0) != ")"; more; more = p.take(",") {
		args = append(args, p.expr(0))
	}
	p.need(")")
	if p.err != nil {
		return contextNode()
	}
	e, err := call(name, args)
	if err != nil {
		p.fail(err)
		return contextNode()
	}
	return e
}
