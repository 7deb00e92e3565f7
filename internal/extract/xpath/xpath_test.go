package xpath

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

func parse(t *testing.T, page string) (*Document, *html.Node) {
	t.Helper()
	root, err := tree.XML(page)
	if err != nil {
		t.Fatal(err)
	}
	return NewDocument(t.Context(), root, true), root
}

func compile(t *testing.T, text string) *Query {
	t.Helper()
	q, err := Compile(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return q
}

// written gives a result as text, with a space between nodes.
func written(result any) string {
	nodes, ok := result.(iter.Seq[Node])
	if !ok {
		return fmt.Sprint(result)
	}
	var texts []string
	for n := range nodes {
		switch {
		case n.Attr != nil:
			texts = append(texts, n.Attr.Val)
		case n.HTML.Type == html.TextNode:
			texts = append(texts, n.HTML.Data)
		default:
			texts = append(texts, tree.Text(n.HTML))
		}
	}
	return strings.Join(texts, " ")
}

func TestExpressionsGiveTheirValues(t *testing.T) {
	d, root := parse(t, `<r><div><a>1</a><a k="x">2</a></div><div id="item"><a>3</a><B>4</B><a k="y">5</a></div><dc:t> é  f </dc:t></r>`)
	item := root.FirstChild.FirstChild.NextSibling
	for text, want := range map[string]string{
		"a": "3 5", "//a": "3 5", "b": "", "B/text()": "4", "@*": "item", "/r//a[1]": "1 3", "(/r//a)[last()]": "5", "*[last()-1]": "4",
		"/r//a[@k][1]": "2 5", "/r//a[1][@k]": "", "*[position()>1 and position()<=2.5]": "4", "*[@k or . = 3][position()=last()]": "5", "*[0]": "",
		"B|a": "3 4 5", "./(B, a)": "3 4 5", "../dc:*": " é  f ", "/r/div[//a = 1]/@id": "item", "count(../*[//a = 1])": "0", "a/@k/..": "5",
		"preceding::a": "2 1", "preceding-sibling::div/a": "1 2", "string(a[2]/preceding-sibling::*)": "4", "(preceding::a)[1]": "1",
		"name(ancestor-or-self::*[last()])": "r", "local-name(following::*)": "t", "reverse(a)": "5 3", "count(node()) div 2": "1.5", "7 mod -4 * -a": "-9",
		"a = 5": "true", "a != 5": "true", "'5' = a": "true", "4 < a": "true", "a = B": "false", "b = false()": "true", "'1.0' = 1": "true", "not('')": "true",
		"boolean(0 div 0)": "false", "sum(*|../dc:t)": "12", "round(-2.5)": "-2", "string(round(-0.2))": "0", "concat(1 div 0, -1 div 0, true())": "Infinity-Infinitytrue",
		"normalize-space(../dc:t)": "é f", "string-length()": "3", "substring('é2345', 1.5, 2.6)": "234", "substring('abc', 0 div 0)": "", "substring('abc', -1)": "abc",
		"substring-before('a-b', '-')": "a", "substring-after('a-b', '+')": "", "translate('a-b-a', 'aa-', 'xy')": "xbx", "lower-case(\"A'\")": "a'",
		"string-join(a, ', ')": "3, 5", "matches(B, '^\\d$')": "true", "matches(., B)": "true", "replace('a1 b2', '(\\d)', '$1x')": "a1x b2x",
		"starts-with(., a) and ends-with(., 5) and contains(., B)": "true",
	} {
		if got := written(d.Evaluate(compile(t, text), item)); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestBadExpressionSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"": "expected a path", "//": "expected a name", "a[1": "expected ]", "a)": "an operator", "a b": "an operator", "a['x]": "closing", "up::a": "an axis",
		"nope()": "no function", "contains(a)": "number of arguments", "count(1)": "needs nodes", "1|a": "needs nodes", "'a'[1]": "needs nodes",
		"matches(., '(')": "missing closing", "$x": "expected a path", strings.Repeat("(", 20_000): "parts",
	} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomPage(r *rand.Rand) string {
	page := "<r>"
	for i := range 40 {
		page += pick(r, "<a>", "<b>", fmt.Sprintf(`<a k="%d">`, i%3), "<b/>", "<a/>", "</a>", "</a>", "</b>", "</b>", fmt.Sprint(i%3))
	}
	return page
}

// randomPath has a "§" after each node test, and a "¶" at the start of each predicate on positions.
func randomPath(r *rand.Rand, depth int) string {
	path := pick(r, "self::", "", "", "descendant::", "descendant-or-self::", "following-sibling::", "following::", "preceding-sibling::",
		"preceding::", "ancestor::", "ancestor-or-self::", "parent::") + pick(r, "a", "b", "*", "node()") + "§"
	for range r.IntN(3) {
		if depth < 2 && r.IntN(3) == 0 {
			path += "[" + pick(r, "", "", "/r/", "//") + randomPath(r, depth+1) + pick(r, "]", " = 1]")
		} else {
			path += pick(r, "[@k]", "[¶position()=1]", "[¶position()=last()]", "[¶position()>1]", "[¶position()<3]", "[not(@k=1)]")
		}
	}
	if r.IntN(2) == 0 {
		return path + pick(r, "", "", "/@k")
	}
	return path + pick(r, "/", "/", "//") + randomPath(r, depth)
}

// The slow form of a path counts positions at every step, which rules out each shortcut, and remembers nothing between items.
func TestShortcutsChangeNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	fastForm, slowForm := strings.NewReplacer("§", "", "¶", ""), strings.NewReplacer("§", "[0 < position()]", "¶", "0 + ")
	found := 0
	for range 15 {
		page := randomPage(r)
		d, root := parse(t, page)
		for range 20 {
			path := randomPath(r, 0)
			fast, slow := compile(t, fastForm.Replace(path)), compile(t, slowForm.Replace(path))
			for item := range tree.Elements(root) {
				f := focus{doc: d, item: d.idOf(item), node: d.idOf(item)}
				whole, streamed := fast.expr.nodes(f), slices.Sorted(fast.expr.each(f))
				f.doc = NewDocument(t.Context(), root, true)
				if want := slow.expr.nodes(f); !slices.Equal(whole, want) || !slices.Equal(streamed, want) {
					t.Fatalf("%s from node %d of %s gives %v and %v, want %v", fastForm.Replace(path), f.node, page, whole, streamed, want)
				}
				found += min(len(whole), 1)
			}
		}
	}
	if found < 400 {
		t.Errorf("only %d queries found anything", found)
	}
}
