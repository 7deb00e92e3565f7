package product

import (
	"html"
	"strings"

	"trawl/internal/extract/lenient"
	"trawl/internal/extract/product/outline"
)

// Limits on the embedded data that is read from one page.
const (
	maxScriptBytes = 4 << 20
	maxObjects     = 100_000
	maxMembers     = 64
	// maxKey is the longest key that can mean anything, and the longest string that cannot hold JSON.
	maxKey = 40
	// maxQuoting is how many times JSON may be wrapped in a string.
	maxQuoting = 2
)

// object is an object literal in a script or an attribute, with only the members that
// memberKeys knows. Shops embed JSON, JavaScript and JSON inside strings, so objects are
// collected from tokens, with no grammar.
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

// get returns the member with the first of the keys that the object has, or an empty one.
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

func (o *object) add(name, token string) {
	if len(name) > maxKey || len(token) > maxValue || len(o.members) >= maxMembers {
		return
	}
	if key := bare(name); memberKeys[key].names != "" {
		o.members = append(o.members, member{key, name, html.UnescapeString(lenient.Unquote(token))})
	}
}

func (o *object) origin(m member) string {
	return "embedded JSON: " + strings.TrimPrefix(outline.Clip(o.key, maxKey)+"."+m.name, ".")
}

type collector struct {
	objects   []*object
	bytesLeft int
}

// scriptObjects reads the scripts, and the attributes that hold JSON.
func scriptObjects(page *outline.Page) []*object {
	c := collector{bytesLeft: maxScriptBytes}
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

func (c *collector) open(key string, parent *object, inList bool) *object {
	o := &object{key: bare(key), parent: parent, inList: inList}
	c.objects = append(c.objects, o)
	return o
}

// scan collects the objects of a text. The outermost ones stand under the name.
func (c *collector) scan(text, name string, quoting int) {
	// frame is an open brace or bracket. The outermost takes assignments such as: var sku = "A1".
	type frame struct {
		object *object
		isList bool
		key    string
	}
	text = text[:min(len(text), c.bytesLeft)]
	c.bytesLeft -= len(text)
	stack, tokens := []frame{{object: c.open("", nil, false), key: name}}, lenient.NewScanner(text)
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
			stack = append(stack, frame{object: c.open(under, top.object, top.isList)})
		case '[':
			stack = append(stack, frame{object: top.object, isList: true, key: under})
		case '}', ']':
			stack = stack[:max(len(stack)-1, 1)]
		case lenient.String, lenient.Scalar:
			if quoting < maxQuoting && len(token) > maxKey && strings.Contains(token, `":`) {
				c.scan(lenient.Unquote(token), under, quoting+1)
			} else if key != "" || top.isList {
				top.object.add(under, token)
			}
		}
		previous, key = token, ""
	}
}
