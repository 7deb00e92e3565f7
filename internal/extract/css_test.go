package extract

import (
	"slices"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

func TestSelectorShortcutChangesNoMatch(t *testing.T) {
	root, err := tree.HTML(`<div class="a b"><p class=ab id=i></p><p class="b c"><x-y class=a></x-y><h1></h1></div><p>`)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"p", "P", ".a", "p.b.c", "div > p.b", ".a *", "x-y", "x-y.a", "#i", "p#i.ab", "p+p", "h1, .a", "p:not(.b)", ".b .a", "[class~=a]", "*.c",
	} {
		s, err := compileSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		var got []*html.Node
		for v := range s.matches(root, false) {
			got = append(got, v.node)
		}
		if want := cascadia.MustCompile(text).MatchAll(root); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s matches %d elements, want %d", text, len(got), len(want))
		}
	}
}
