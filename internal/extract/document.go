package extract

import (
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/tree"
	"trawl/internal/web/weburl"
)

// document is a page while it is being read. It parses each view of the body when something first asks for it.
//
// Its strings point into Page.Body or into a Builder's memory. Whatever goes into a result must be a copy.
type document struct {
	Response
	*Extractor
	format   format
	text     string
	encoding encoding.Encoding
	// err is the first limit exceeded.
	err error

	builder *tree.Builder
	rootOf  *html.Node
	markup  *landmarks
	body    *value
	graphs  map[*html.Node]*jsonld.Graph
	// places numbers the nodes in page order.
	places map[*html.Node]int
	// embedded holds the JSON values found in each text.
	embedded map[string][]any

	records, resultBytes, jsonValues int
	// longLinks is set when a link was too long to request.
	longLinks bool
}

// landmarks is what one walk over the tree finds.
type landmarks struct {
	base  weburl.URL
	title *html.Node
	// links are the elements that are followed by default.
	links []*html.Node
	metas []*html.Node
}

func (e *Extractor) open(p Response) *document {
	contentType := p.Header.Get("Content-Type")
	d := &document{Response: p, Extractor: e, format: formatOf(contentType, p.Body)}
	text := d.format.decode(p.Body, contentType)
	d.text = unsafe.String(unsafe.SliceData(text.UTF8), len(text.UTF8))
	if d.format != formatJSON {
		d.encoding = text.Encoding()
	}
	return d
}

func (d *document) close() {
	if d.builder != nil {
		d.builder.Reset()
		d.builders.Put(d.builder)
	}
}

// root returns the page's tree, which is empty if the page is not markup or is past a limit.
func (d *document) root() *html.Node {
	if d.rootOf == nil {
		d.rootOf = d.parse()
	}
	return d.rootOf
}

func (d *document) parse() *html.Node {
	switch d.format {
	case formatHTML:
		if d.builders != nil {
			d.builder = d.builders.Get().(*tree.Builder)
			if root := d.builder.Build(d.text); root != nil {
				return root
			}
			d.builder.Reset()
		}
		return d.parseHTML(d.text)
	case formatXML, formatXHTML:
		root, err := tree.XML(d.text)
		if err == nil {
			return root
		}
		d.exceedTree(err, tree.MaxXMLNesting)
	default:
	}
	return &html.Node{Type: html.DocumentNode}
}

func (d *document) parseHTML(text string) *html.Node {
	root, err := tree.HTML(text)
	if err != nil {
		d.exceedTree(err, tree.MaxNesting)
		return &html.Node{Type: html.DocumentNode}
	}
	return root
}

func (d *document) landmarks() *landmarks {
	if d.markup != nil {
		return d.markup
	}
	m := &landmarks{links: make([]*html.Node, 0, 64)}
	root := d.root()
	for n := root.FirstChild; n != nil; n = tree.Next(n, root, !isInert(n)) {
		if n.Type != html.ElementNode {
			continue
		}
		switch {
		case n.DataAtom == atom.Meta:
			m.metas = append(m.metas, n)
		case n.DataAtom == atom.Base:
			m.noteBase(d, n)
		case m.title == nil && n.Data == "title" && (n.Namespace == "" || d.format == formatXML):
			m.title = n
		case d.isLink(n):
			m.links = append(m.links, n)
		}
	}
	if m.base.IsZero() {
		m.base = d.URL
	}
	d.markup = m
	return m
}

// noteBase takes the first base element that has an href, even a useless one.
func (m *landmarks) noteBase(d *document, n *html.Node) {
	href, ok := attribute(n, "href")
	if !ok || !m.base.IsZero() {
		return
	}
	var err error
	if m.base, err = d.URL.Resolve(strings.Clone(href), d.encoding); err != nil {
		m.base = d.URL
	}
}

// resolve reads a link as the page's browser would.
func (d *document) resolve(ref string) (weburl.URL, error) {
	// Only a reference with a scheme can become the URL without being copied.
	if strings.IndexByte(ref, ':') >= 0 {
		ref = strings.Clone(ref)
	}
	return d.landmarks().base.Resolve(ref, d.encoding)
}

// isInert is true of a template, unless the browser shows it as a shadow root.
func isInert(n *html.Node) bool {
	if n.DataAtom != atom.Template {
		return false
	}
	_, shown := attribute(n, "shadowrootmode")
	return !shown
}

// attribute takes a name in lower case, which also finds SVG's viewBox and xlink:href.
func attribute(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		a := &n.Attr[i]
		if a.Key == name || n.Namespace == "svg" && (strings.EqualFold(a.Key, name) || a.Namespace+":"+a.Key == name) {
			return a.Val, true
		}
	}
	return "", false
}

func attributeOr(n *html.Node, name string) string {
	text, _ := attribute(n, name)
	return text
}

// hasToken reports whether a list such as rel's holds a word, in any case.
func hasToken(list, word string) bool {
	for token := range strings.FieldsSeq(list) {
		if strings.EqualFold(token, word) {
			return true
		}
	}
	return false
}
