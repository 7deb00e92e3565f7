package product

import (
	"encoding/json"
	"html"
	"strings"
)

// Limits on the embedded data that is read from one page.
const (
	maxScriptBytes = 4 << 20
	maxObjects     = 100_000
)

// object is an object literal in a script or an attribute, with only the
// members that could describe a product. Shops embed JSON, JavaScript and JSON
// inside strings, so this reads tokens and does not insist on a grammar.
type object struct {
	// key is the bare name under which the object, or the list that holds it, stands.
	key     string
	parent  *object
	members []member
	inList  bool
}

type member struct {
	// key is bare, and name is as written.
	key, name, value string
}

func (o *object) get(keys ...string) member {
	for _, key := range keys {
		for _, m := range o.members {
			if m.key == key {
				return m
			}
		}
	}
	return member{}
}

type scanner struct {
	objects []*object
	budget  int
}

// scriptObjects reads the scripts, and the attributes that hold JSON.
func (r *reading) scriptObjects() []*object {
	s := scanner{budget: maxScriptBytes}
	for _, e := range r.elements {
		for _, a := range e.node.Attr {
			if !e.foreign && (strings.HasPrefix(a.Val, `{"`) || strings.HasPrefix(a.Val, `[{"`)) {
				s.scan(a.Val, bare(strings.TrimPrefix(a.Key, "data-")), 0)
			}
		}
	}
	for _, script := range r.scripts {
		if kind := attr(script, "type"); !strings.Contains(kind, "template") && !strings.Contains(kind, "html") && !isJSONLD(kind) {
			s.scan(rawText(script), bare(attr(script, "id")), 0)
		}
	}
	return s.objects
}

// frame is an open brace or bracket.
type frame struct {
	object *object
	list   bool
	key    string
}

func (s *scanner) open(key string, parent *object, inList bool) *object {
	o := &object{key: key, parent: parent, inList: inList}
	s.objects = append(s.objects, o)
	return o
}

func (s *scanner) scan(text, name string, nesting int) {
	text = text[:min(len(text), s.budget)]
	s.budget -= len(text)
	// The outermost frame takes assignments such as: var sku = "A1".
	stack := []frame{{object: s.open("", nil, false), key: name}}
	last, key := "", ""
	for i := 0; i < len(text) && len(s.objects) < maxObjects && len(stack) < maxDepth; {
		top := stack[len(stack)-1]
		token, kind, end := nextToken(text, i)
		i = end
		under := key
		if under == "" && (top.list || len(stack) == 1) {
			under = top.key
		}
		switch kind {
		case ' ':
			continue
		case ':', '=':
			key = last
			continue
		case '{':
			stack = append(stack, frame{object: s.open(bare(under), top.object, top.list)})
		case '[':
			stack = append(stack, frame{object: top.object, list: true, key: under})
		case '}', ']':
			stack = stack[:max(len(stack)-1, 1)]
		case '"', '0':
			if nesting < 2 && len(token) > 40 && strings.Contains(token, `":`) {
				s.scan(unquote(token), under, nesting+1)
			} else if key != "" || top.list {
				top.object.add(under, token)
			}
		}
		last, key = token, ""
	}
}

func (o *object) add(name, token string) {
	if len(name) > 40 || len(token) > 2*maxName || len(o.members) >= 64 {
		return
	}
	if key := bare(name); memberFields[key].field != "" || contextKeys[key] {
		o.members = append(o.members, member{key, name, html.UnescapeString(unquote(token))})
	}
}

// nextToken returns a token and its kind: '"' for a string, '0' for a number or
// a boolean, 'a' for a name, ' ' for space or a comment, else the character.
func nextToken(text string, i int) (token string, kind byte, end int) {
	c := text[i]
	switch {
	case c <= ' ':
		return "", ' ', i + 1
	case c == '"' || c == '\'':
		// A string ends with its line, so that a quote in a regular expression spoils no more than that.
		for end = i + 1; end < len(text) && text[end] != c && text[end] != '\n'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end = min(end, len(text))
		return text[i+1 : end], '"', end + 1
	case strings.HasPrefix(text[i:], "//"):
		return "", ' ', skipPast(text, i, "\n")
	case strings.HasPrefix(text[i:], "/*"):
		return "", ' ', skipPast(text, i, "*/")
	case !isNameByte(c):
		return "", c, i + 1
	}
	for end = i; end < len(text) && (isNameByte(text[end]) || isDigit(c) && text[end] == '.'); {
		end++
	}
	if token = text[i:end]; isDigit(c) || token == "true" || token == "false" {
		return token, '0', end
	}
	return token, 'a', end
}

func isNameByte(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c == '$' }

func skipPast(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

func unquote(token string) string {
	if !strings.Contains(token, `\`) {
		return token
	}
	var text string
	if json.Unmarshal([]byte(`"`+strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\x`, `\u00`).Replace(token)+`"`), &text) != nil {
		return token
	}
	return text
}
