package tree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// dump writes out everything in a tree that a rule could read.
func dump(root *html.Node) string {
	var out strings.Builder
	var write func(n *html.Node, depth int)
	write = func(n *html.Node, depth int) {
		fmt.Fprintf(&out, "%*s%d %s:%q(%s) %q\n", depth, "", n.Type, n.Namespace, n.Data, n.DataAtom, n.Attr)
		var previous *html.Node
		for child := range n.ChildNodes() {
			if child.Parent != n || child.PrevSibling != previous {
				out.WriteString("broken links\n")
			}
			write(child, depth+1)
			previous = child
		}
		if n.LastChild != previous {
			out.WriteString("broken last child\n")
		}
	}
	write(root, 0)
	return out.String()
}

// compare reports whether the Builder took the page, and fails if its tree is not HTML's.
func compare(t *testing.T, b *Builder, page string) bool {
	t.Helper()
	defer b.Reset()
	fast := b.Build(page, nil)
	if fast == nil {
		return false
	}
	plain, err := HTML(t.Context(), page)
	if err != nil {
		t.Fatalf("only the plain path refuses %q: %v", page, err)
	}
	if got, want := dump(fast), dump(plain); got != want {
		t.Fatalf("trees differ for %q\nfast:\n%splain:\n%s", page, got, want)
	}
	return true
}

var ordinaryPages = []string{
	"",
	"just text",
	"<script><!--\nwrite('<script></scr' + 'ipt>')\n//--></script>",
	`<!DOCTYPE html><html lang=en><head><meta charset=utf-8><title>A &amp; B</title><style>p>a{}</style>` +
		`<script>if (a<b) x("</p>")</script></head><body><nav><ul><li><a href=/a>A<li-x></a><li>B</ul></nav></body></html>`,
	"<p>one<p>two &copy 2026 &notit; &#x41;<div>three</div></p>\r\n<dl><dt>a<dd>b<dt>c</dl>",
	`<table><caption>c<col><tr><th>a<td><b>b<tr><td><table><td>inner</table></table>`,
	`<a HREF="?a=1&copy=2&amp;b&lt" class=x class=y/>z</a><br/><input disabled>`,
	`<svg viewbox="0 0 1 1"><title>t</title><lineargradient/><use xlink:href="#a"/></svg>`,
	`<head><noscript><img src=pixel></noscript><meta name=a></head><noscript><a href=/b>b</a></noscript>`,
	"<form><select><optgroup><option>a<option>b<optgroup></select><textarea>\nx</textarea></form><pre>\n\ny</pre>",
	`<?xml version="1.0"?><!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN"><p><table></table></body><!--a--></html><!--b-->`,
}

func TestBuilderTakesOrdinaryPages(t *testing.T) {
	var b Builder
	for _, page := range ordinaryPages {
		if !compare(t, &b, page) {
			t.Errorf("declined %q", page)
		}
	}
}

func TestBuilderDeclinesWhatHTMLWouldRearrange(t *testing.T) {
	var b Builder
	for _, page := range []string{
		"<b><p>x</b>y", "<p><b>x<p>y", "<table>text</table>", "<a>1<a>2", "a\x00b", "<svg><p>", "<frameset>",
		"<script><!--<script></script>--></script>", "<template><td>", strings.Repeat("<div>", 300),
	} {
		if compare(t, &b, page) {
			t.Errorf("took %q", page)
		}
	}
}

var (
	messyTags = strings.Fields(`a a b i font nobr p p p div div span span ul ol li li dl dd dt h1 h2 table table tr tr td td th tbody thead
		caption col colgroup form button select option optgroup input hr br img pre textarea title script style noscript iframe
		meta link head body html svg svg path clipPath desc foreignObject object dialog address x-y DIV frame source label`)
	messyAttributes = []string{"", "", "", "", " class=a", ` z=1 href='/x?a&amp;b&reg=1'`, " type=hidden", "/", " a a=b", ` viewBox="1"/`, " =x", " k = v/"}
	messyText       = []string{"x", " ", "\n", "\r\n", "a &amp; b", "&lt", "&#10;", "&#13;", "&#x;", "&notin", "<", "< ", "<!--c-->", "<!-->", "</>", "<?p>", "<!doctype html>", "é", "<!--", "-->", "<script><!--<script>"}
)

// messyPage is mostly well nested, so that it gets past the Builder's first objection.
func messyPage(r *rand.Rand) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	var page strings.Builder
	var open []string
	if r.IntN(2) == 0 {
		page.WriteString("<!DOCTYPE html>")
	}
	for range r.IntN(24) {
		switch roll := r.IntN(20); {
		case roll < 8:
			open = append(open, pick(messyTags))
			page.WriteString("<" + open[len(open)-1] + pick(messyAttributes) + ">")
		case roll < 9:
			page.WriteString("<table><tr><td>")
			open = append(open, "table", "tr", "td")
		case roll < 14 && len(open) > 0:
			if r.IntN(5) > 0 {
				page.WriteString("</" + open[len(open)-1] + ">")
			}
			open = open[:len(open)-1]
		case roll < 16:
			page.WriteString("</" + pick(messyTags) + ">")
		default:
			page.WriteString(pick(messyText))
		}
	}
	return page.String()
}

func TestBuilderAgreesWithHTMLOnMessyPages(t *testing.T) {
	const pages = 20_000
	r := rand.New(rand.NewPCG(1, 2))
	var b Builder
	taken := 0
	for range pages {
		if compare(t, &b, messyPage(r)) {
			taken++
		}
	}
	if taken < pages/3 {
		t.Errorf("only %d of %d pages were compared", taken, pages)
	}
}

func FuzzBuilderAgreesWithHTML(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, page := range ordinaryPages {
		f.Add(page)
		f.Add(messyPage(r))
	}
	f.Fuzz(func(t *testing.T, page string) {
		page = strings.ToValidUTF8(page, "?")
		if !compare(t, new(Builder), page) {
			// The guard and the flattener must survive whatever is left to them.
			_, _ = HTML(t.Context(), page)
		}
		_, _ = flatten(page)
		_, _ = XML(page)
	})
}
