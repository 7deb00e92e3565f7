package extract

import (
	"context"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"trawl/internal/extract/borrow"
	"trawl/internal/extract/css"
	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/tree"
	"trawl/internal/extract/xpath"
	"trawl/internal/web/charset"
	"trawl/internal/web/weburl"
)

// document is a response while it is being read. It parses the body as markup, JSON or JSON-LD when a rule first needs that.
type document struct {
	Response
	extractor *Extractor
	// ctx ends when the caller gives up or the time limit is reached. Rule and source say what was being read then.
	ctx    context.Context
	rule   string
	source *source
	format format
	// text is the body in UTF-8. Like the tree's strings, it is borrowed through lender.
	text string
	// bytes is the same memory as text.
	bytes  []byte
	lender *borrow.Lender
	// encoding is the charset in which links write their queries; nil means UTF-8.
	encoding encoding.Encoding
	// err is the first failure, usually a limit. The page then yields nothing.
	err error

	builder *tree.Builder
	// parsed, markup, body and graphs remember the results of root, landmarks, bodyJSON and graphIn.
	parsed *html.Node
	markup *landmarks
	body   *value
	graphs map[*html.Node]*jsonld.Graph
	// css and xpath hold what their engines have learned about the tree.
	css   *css.Document
	xpath *xpath.Document
	// On a JSON page, indexed is the fragment of HTML that css and xpath are about, and lastFragment the one last parsed.
	indexed, lastFragment *html.Node
	lastFragmentText      string
	// markdown is made for the first field that needs it.
	markdown *converter.Converter
	// readings and conditions hold the outcomes of the sources that give every item the same.
	readings   map[*source]reading
	conditions map[*source]bool
	// fromParents holds each source's last reading from an item's parent, which the item's siblings share.
	fromParents map[*source]parentReading
	// longXML is set on XML that is too long for one tree. root then gives the tree of its beginning.
	longXML *tree.Feed
	// table remembers the result of csvTable.
	table *csvTable
	// embedded holds the JSON values found in each text.
	embedded map[string][]any

	// These count towards the limits of the page.
	records, resultBytes, filteredBytes, jsonValues int
	// longLinks is set when a link was too long to request.
	longLinks bool
	// itemLinks is set when a follow rule's each has led to a link other than a next page.
	itemLinks bool
	// These become the Result's LinkProblems and PagingWithheld.
	linkProblems   map[string]int
	pagingWithheld bool
}

// landmarks are the elements that nearly every page is asked for, found in one walk over its tree.
type landmarks struct {
	base  weburl.URL
	title *html.Node
	// links are the elements that are followed by default.
	links []*html.Node
	metas []*html.Node
}

// withDocument is the only way to read a response. What read returns refers to neither the
// body nor the tree, whose memory is used again. If the page fails, the result is zero.
func withDocument[T any](ctx context.Context, e *Extractor, response Response, read func(*document) T) (T, error) {
	contentType := response.Header.Get("Content-Type")
	response.Body = charset.Narrowed(response.Body)
	d := &document{Response: response, extractor: e, format: e.formatOf(&response)}
	var cancel context.CancelFunc
	d.ctx, cancel = context.WithTimeoutCause(ctx, d.timeLimit(), errTimeLimit)
	defer cancel()
	text := d.format.decode(response.Body, contentType)
	if d.format != formatJSON {
		d.encoding = text.Encoding()
	}
	type outcome struct {
		value T
		err   error
	}
	out := borrow.Run(func(lender *borrow.Lender) outcome {
		d.lender, d.text, d.bytes = lender, lender.String(text.UTF8, 0), text.UTF8
		value := read(d)
		if err := d.failure(); err != nil {
			return outcome{err: err}
		}
		return outcome{value: value}
	})
	if d.builder != nil {
		d.builder.Reset()
		e.builders.Put(d.builder)
	}
	return out.value, out.err
}

// root returns the page's tree, which is empty if the page is not markup or is past a limit.
func (d *document) root() *html.Node {
	if d.parsed == nil {
		d.parsed = d.parse()
	}
	return d.parsed
}

func (d *document) parse() *html.Node {
	switch d.format {
	case formatHTML:
		if d.extractor.builders != nil {
			d.builder = d.extractor.builders.Get().(*tree.Builder)
			if root := d.builder.Build(d.text, d.lender); root != nil {
				return root
			}
			d.builder.Reset()
		}
		return d.parseHTML(d.text)
	case formatXML, formatXHTML:
		root, err := d.parseXML()
		if err == nil {
			return root
		}
		d.exceedTree(err, tree.MaxXMLNesting)
	default:
	}
	return &html.Node{Type: html.DocumentNode}
}

func (d *document) parseHTML(text string) *html.Node {
	root, err := tree.HTML(d.ctx, text)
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

// noteBase sets the base URL from the first base element that has an href. As in a browser, an invalid one still counts as the first.
func (m *landmarks) noteBase(d *document, n *html.Node) {
	href, ok := attribute(n, "href")
	if !ok || !m.base.IsZero() {
		return
	}
	var err error
	m.base, err = d.URL.Resolve(href, d.encoding)
	if err != nil {
		m.base = d.URL
	}
}

// resolve reads a link as the page's browser would.
func (d *document) resolve(ref string) (weburl.URL, error) {
	return d.landmarks().base.Resolve(ref, d.encoding)
}

// isInert reports whether an element is a template whose content a browser does not show. It does show a shadow root.
func isInert(n *html.Node) bool {
	if n.DataAtom != atom.Template {
		return false
	}
	_, shown := attribute(n, "shadowrootmode")
	return !shown
}

// attribute returns an attribute's value. The name is in lower case, also for SVG's viewBox and xlink:href.
func attribute(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		a := &n.Attr[i]
		if a.Key == name || n.Namespace == "svg" && (strings.EqualFold(a.Key, name) || a.Namespace+":"+a.Key == name) {
			return a.Val, true
		}
	}
	return "", false
}

// attributeOr returns an attribute's value, or nothing if it is absent.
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
