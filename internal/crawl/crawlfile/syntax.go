package crawlfile

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"trawl/internal/web/charset"
)

const (
	maxFileBytes = 10 << 20
	maxNesting   = 100
)

// pastedSpace finds the no-break spaces that text copied from a web page has in
// its indentation and after its first colon.
var pastedSpace = regexp.MustCompile(`^[ \x{a0}-]*([\w-]+:[ \x{a0}]+)?`)

// document parses the file's one YAML document.
func (r *reader) document(data []byte) *node {
	if len(data) > maxFileBytes {
		r.failAt(0, "a crawl file may be at most 10 MB; put long lists of URLs in a seeds_file")
		return nil
	}
	text, assumed, err := charset.File(data)
	if err != nil {
		r.failAt(0, "the file is %v; a crawl file is YAML, best saved as UTF-8", err)
		return nil
	}
	if assumed > 0 {
		r.warn(&node{line: assumed}, "%s", charset.Assumption)
	}
	lines := tidyLines(text)
	tokens := lexer.Tokenize(strings.Join(lines, "\n"))
	r.checkTokens(tokens)
	if r.err != nil {
		return nil
	}
	file, err := parser.Parse(fillBlankEntries(tokens), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(err, lines)
		return nil
	}
	var root *node
	b := builder{reader: r, lines: lines, anchors: map[string]*node{}}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			root = b.build(doc.Body)
		}
	}
	if root.absent() {
		r.failAt(0, "the file is empty; the smallest crawl has a name and seeds")
	}
	return root
}

func tidyLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		// The parser refuses a tab even on a line that holds nothing.
		if rest := strings.TrimSpace(line); rest == "" || rest[0] == '#' && line[0] == '\t' {
			lines[i] = rest
		} else if strings.HasPrefix(line, "```") {
			lines[i] = "" // The fence came along from a README.
		} else if strings.Contains(line, "\u00a0") {
			lead := pastedSpace.FindString(line)
			lines[i] = strings.TrimRight(strings.ReplaceAll(lead, "\u00a0", " ")+line[len(lead):], "\u00a0")
		}
	}
	return lines
}

// checkTokens refuses what the parser would be slow on or would silently misread.
func (r *reader) checkTokens(tokens token.Tokens) {
	depth, begun, ended := 0, false, false
	for _, t := range tokens {
		switch t.Type {
		case token.CommentType:
			continue
		case token.DirectiveType:
			begun = false
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = begun
			continue
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		switch {
		case ended:
			r.failAt(t.Position.Line, `a second YAML document starts here; remove the "---" above, or give each crawl its own file`)
		case depth > maxNesting:
			r.failAt(t.Position.Line, "brackets are nested more than %d deep", maxNesting)
		case strings.Contains(t.Value, "\ufffd"):
			r.failAt(t.Position.Line, "the line holds a damaged character; retype it, and save the file as UTF-8")
		case t.Type == token.StringType && startsCurly(t):
			r.failAt(t.Position.Line, `YAML does not read curly quotes (“ ” ‘ ’) as quotes; retype them as ' or "`)
		}
		begun = begun || !inDirective(t)
	}
}

// fillBlankEntries spells out the null of a bare "-". The parser would take a
// key on the next line, in the dash's own column, for the entry's value.
func fillBlankEntries(tokens token.Tokens) token.Tokens {
	filled := make(token.Tokens, 0, len(tokens))
	for _, t := range tokens {
		filled = append(filled, t)
		if t.Type != token.SequenceEntryType {
			continue
		}
		next := t.Next
		for next != nil && next.Type == token.CommentType {
			next = next.Next
		}
		if next != nil && next.Position.Line > t.Position.Line && next.Position.Column <= t.Position.Column {
			filled = append(filled, token.New("null", "null", &token.Position{Line: t.Position.Line, Column: t.Position.Column + 2}))
		}
	}
	return filled
}

func startsCurly(t *token.Token) bool {
	inBlock := t.Prev != nil && (t.Prev.Type == token.LiteralType || t.Prev.Type == token.FoldedType)
	return !inBlock && strings.IndexAny(t.Value, "“”„‘’‚") == 0
}

// inDirective reports whether t is part of a line such as "%YAML 1.2".
func inDirective(t *token.Token) bool {
	for prev := t.Prev; prev != nil && prev.Position.Line == t.Position.Line; prev = prev.Prev {
		if prev.Type == token.DirectiveType {
			return true
		}
	}
	return false
}

// syntaxError adds the likely cause to the parser's words. It leaves out the
// excerpt that the parser would print, which may hold a password.
func (r *reader) syntaxError(err error, lines []string) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		r.failAt(0, "this is not valid YAML")
		return
	}
	number := min(max(syntax.GetToken().Position.Line, 1), len(lines))
	message := syntax.GetMessage()
	// A wrongly indented line is often blamed on the one before it.
	for i := number - 1; i < min(number+1, len(lines)); i++ {
		if strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t") {
			r.failAt(i+1, "the line is indented with a tab; YAML needs spaces")
		}
	}
	r.failAt(number, "not valid YAML: %s; %s", message, syntaxHint(message, lines[number-1]))
}

func syntaxHint(message, line string) string {
	switch {
	case strings.Contains(message, "escape"):
		return `put text that holds a backslash in single quotes, as in '\d+'`
	case strings.ContainsAny(line, "“”‘’"):
		return `retype curly quotes as ' or "`
	case strings.Contains(message, "quoted text"):
		return "close the quote that opens here"
	case strings.Contains(message, "must be specified"), strings.Contains(message, "flow"), strings.Contains(message, "end token"):
		return "close every bracket, and put a value that holds [ ] { } , or # in quotes, as in 'a[href]'"
	case strings.Contains(message, "reserved"):
		return "put the value in quotes"
	}
	return `check the indentation here and on the next line, put a space after each key's colon, and quote a value that holds ": " or starts with [ or {`
}
