package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFolderIsScoredAndHeldOutMissesAreNotListed(t *testing.T) {
	const mug = `<h1>Mug</h1><p>SKU: M-100</p><p class=price>$5.00</p><button>Buy</button>`
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "html"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"html/right.html": mug, "html/wrong.html": mug, "html/held.html": mug, "html/blog.html": `<h1>News</h1>`,
		"labels.json": `{"right": {"url": "https://a.example/1", "price": ["5"]}, "wrong": {"url": "https://a.example/2", "price": ["6"]},
			"blog": {"url": "https://a.example/3", "kind": "article"}, "held": {"url": "https://d.example/4", "price": ["7"]}}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := scoreFolder(&out, folder, options{listMisses: true}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"tuning: a record for 2 of 2 product pages and 0 of 1 others", "F1 0.500: 1 right of 2, 1 wrong", "F1 0.000: 0 right of 1, 1 wrong", `price is "5.00"`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "d.example") {
		t.Errorf("a held-out page is listed:\n%s", &out)
	}
}
