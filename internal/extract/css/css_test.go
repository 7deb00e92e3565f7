package css

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func parse(t *testing.T, page string) *html.Node {
	t.Helper()
	root, err := tree.HTML(t.Context(), page)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func randomPage(r *rand.Rand) (page string) {
	for range 40 {
		page += pick(r, "<div>", "<div class='a b'>", "<span class=ab lang=de>", "<x-y id=i title='a]'>", "<br>", "<br class=a>",
			"</div>", "</div>", "</span>", "</x-y>", "Text", "É", " ", "<!--c-->")
	}
	return page
}

func randomChain(r *rand.Rand, depth int) string {
	compound := pick(r, "div", "DIV", "*:not(q)", "span", "br", "x-y", ".a", "div.a.b", "#i", `.\61 `, "[class~=a]", `[title="a]"]`, "[class#=^[a]b]", "[lang!=de]")
	switch roll := r.IntN(6); {
	case roll == 0 && depth < 2:
		compound += pick(r, ":not(", ":has(", ":haschild( ") + randomChain(r, depth+1) + pick(r, ")", " , br )")
	case roll < 3:
		compound += pick(r, ":first-child", ":last-of-type", ":only-child", ":only-of-type", ":nth-child(2)", ":nth-child(odd)", ":nth-child( 2n + 3 )",
			":nth-last-child(-n+2)", ":nth-of-type(EVEN)", ":nth-last-of-type(n)", ":nth-child(3n-1)", ":empty", ":root", ":lang(de)", ":contains(text)",
			`:contains("\c9 ")`, ":containsOwn('t t')", ":matches(^(Te)+)", ":matchesOwn(^(Te)+xt)")
	}
	if r.IntN(2) == 0 {
		return compound
	}
	return compound + pick(r, " ", ">", " > ", "+", " ~ ", " /* c */ ") + randomChain(r, depth)
}

func TestSelectorsAgreeWithCascadia(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	matched := 0
	for range 300 {
		page := randomPage(r)
		root := parse(t, page)
		d := NewDocument(t.Context(), root)
		for range 20 {
			text := randomChain(r, 0) + pick(r, "", "", ", #i")
			reference, referenceErr := cascadia.Compile(text)
			s, err := Compile(text)
			if (err == nil) != (referenceErr == nil) {
				t.Fatalf("%s: got %v, and cascadia %v", text, err, referenceErr)
			}
			if err != nil {
				continue
			}
			got, want := slices.Collect(d.Select(s, root, false)), reference.MatchAll(root)
			if !slices.Equal(got, want) {
				t.Fatalf("%s matches %d elements, want %d, in %s", text, len(got), len(want), page)
			}
			matched += min(len(got), 1)
		}
	}
	if matched < 1000 {
		t.Errorf("only %d selectors matched anything", matched)
	}
}

func TestSelectorStartsAtItsItem(t *testing.T) {
	root := parse(t, `<dl><dt><b>1</b><dd>a<dt><i><b>2</b></i><dd class=x>b<dd>c<dt><dd><b>d</b></dl>`)
	for text, want := range map[string]string{
		"> b": "1,,", ":scope b": "1,2,", "+ dd": "a,b,d", "+ dd.x": ",b,", "+ dd + dd": ",c,", "~ dd.x": "b,b,", "~ dd b": "d,d,d",
		"~ dd": "a,b,d", "+ .x, > b": "1,b,", ":is(i, dt) > b": "1,2,", ":scope:has(> b)": "1,,",
	} {
		s, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		d := NewDocument(t.Context(), root)
		var got []string
		for _, item := range cascadia.MustCompile("dt").MatchAll(root) {
			found := ""
			for n := range d.Select(s, item, false) {
				found += tree.Text(n)
			}
			got = append(got, found)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s gives %q, want %s", text, got, want)
		}
	}
}

func TestBadSelectorSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"": "expected a selector", "a >": "expected a selector", "a[href": "not closed", "a)": "a comma", "a:not(b": "expected )", "a:nope": "unknown",
		"a::text": "leave out", "a::attr(href)": "attr: NAME", "a:has(+ b)": "use xpath", "a:has(> b c)": "use xpath", "a:nth-child(x)": "unexpected", ".1": "identifier",
	} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
