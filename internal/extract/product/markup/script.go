package markup

import (
	"html"
	"strings"
	"unicode"

	"trawl/internal/extract/lenient"
	"trawl/internal/extract/product/outline"
)

// Limits on the embedded data that is read from one page.
const (
	maxScriptBytes = 4 << 20
	maxObjects     = 100_000
	maxMembers     = 64
	maxToken       = 2000
	// maxKey is the longest key that can mean anything, and the longest string that cannot hold JSON.
	maxKey = 40
	// maxQuoting is how many times JSON may be wrapped in a string.
	maxQuoting = 2
)

// Object is an object literal in a script or an attribute, with only the members that
// were asked for. Shops embed JSON, JavaScript and JSON inside strings, so objects are
// collected from tokens, with no grammar.
type Object struct {
	// Key is the bare name under which the object, or the list that holds it, stands.
	Key     string
	Parent  *Object
	Members []Member
	InList  bool
}

// Member is a key with a string, a number or a boolean.
type Member struct {
	// Key is bare, and Name is as written.
	Key, Name, Value string
}

// Get returns the member with the first of the keys that the object has, or an empty one.
func (o *Object) Get(keys ...string) Member {
	for _, key := range keys {
		for _, m := range o.Members {
			if m.Key == key {
				return m
			}
		}
	}
	return Member{}
}

func (c *collector) add(o *Object, name, token string) {
	if len(name) > maxKey || len(token) > maxToken || len(o.Members) >= maxMembers {
		return
	}
	if key := Bare(name); c.wants(key) {
		o.Members = append(o.Members, Member{key, name, html.UnescapeString(lenient.Unquote(token))})
	}
}

type collector struct {
	objects   []*Object
	bytesLeft int
	wants     func(key string) bool
}

// ScriptObjects reads the scripts, and the attributes that hold JSON. It keeps the members whose bare keys are wanted.
func ScriptObjects(page *outline.Page, wants func(key string) bool) []*Object {
	c := collector{bytesLeft: maxScriptBytes, wants: wants}
	for _, e := range page.Elements {
		for _, a := range e.Node.Attr {
			if !e.Foreign && (strings.HasPrefix(a.Val, `{"`) || strings.HasPrefix(a.Val, `[{"`)) {
				c.scan(a.Val, strings.TrimPrefix(a.Key, "data-"), 0)
			}
		}
	}
	for _, script := range page.Scripts {
		if kind := outline.Attr(script, "type"); !strings.Contains(kind, "template") && !strings.Contains(kind, "html") && !isJSONLD(script) && c.bytesLeft > 0 {
			c.scan(lenient.ExpandNuxt(outline.RawText(script)), outline.Attr(script, "id"), 0)
		}
	}
	return c.objects
}

func (c *collector) open(key string, parent *Object, inList bool) *Object {
	o := &Object{Key: Bare(key), Parent: parent, InList: inList}
	c.objects = append(c.objects, o)
	return o
}

// scan collects the objects of a text. The outermost ones stand under the name.
func (c *collector) scan(text, name string, quoting int) {
	// frame is an open brace or bracket. The outermost takes assignments such as: var sku = "A1".
	type frame struct {
		owner  *Object
		isList bool
		key    string
	}
	text = text[:min(len(text), c.bytesLeft)]
	c.bytesLeft -= len(text)
	stack, tokens := []frame{{owner: c.open("", nil, false), key: name}}, lenient.NewScanner(text)
	previous, key := "", ""
	for len(c.objects) < maxObjects && len(stack) < lenient.MaxNesting {
		top, under := stack[len(stack)-1], key
		if key == "" && (top.isList || len(stack) == 1) {
			under = top.key
		}
		kind, token := tokens.Next()
		switch kind {
		case lenient.End:
			return
		case ':', '=':
			key = previous
			continue
		case '{':
			stack = append(stack, frame{owner: c.open(under, top.owner, top.isList)})
		case '[':
			stack = append(stack, frame{owner: top.owner, isList: true, key: under})
		case '}', ']':
			stack = stack[:max(len(stack)-1, 1)]
		case lenient.String, lenient.Scalar:
			if quoting < maxQuoting && len(token) > maxKey && strings.Contains(token, `":`) {
				c.scan(lenient.Unquote(token), under, quoting+1)
			} else if key != "" || top.isList {
				c.add(top.owner, under, token)
			}
		}
		previous, key = token, ""
	}
}

// Bare reduces a key to lower-case letters and digits, so that product_id, productId and product-id are one.
func Bare(key string) string {
	return strings.Map(func(c rune) rune {
		if c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
			return unicode.ToLower(c)
		}
		return -1
	}, key)
}
