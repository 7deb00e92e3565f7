package export

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"trawl/internal/crawl"
	"trawl/shared"
)

func docsCrawl() *crawl.Crawl {
	return &crawl.Crawl{Name: "docs", Rules: []crawl.Rule{{Type: "doc", Fields: []crawl.Field{
		{Name: "title"}, {Name: "url"}, {Name: "no"}, {Name: "price", Type: crawl.Decimal}, {Name: "body", Type: crawl.Markdown}, {Name: "notes"},
	}}}}
}

func writeFolder(t *testing.T, dir string, records ...shared.Record) []os.DirEntry {
	t.Helper()
	folder, err := MarkdownFolder(dir, docsCrawl(), false)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		if err := folder.Write(r); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(dir)
	return entries
}

func TestEveryRecordGetsAFileOfItsOwnUnderASafeName(t *testing.T) {
	long := strings.Repeat("長", 300)
	var records []shared.Record
	for _, id := range []string{
		"../../etc/passwd", "/abs", `..\..\win`, "..", ".", "CON", "nul.txt", "a", "A", "a ", "a.", "-rf", "é", "e\u0301", "a\x00b", "a\nb", `:*?"<>|`,
		"a" + long, "b" + long, "https://docs.example/", "http://docs.example/", "https://docs.example/a%2F..%2Fb?x=1",
	} {
		for _, shard := range [][2]string{{"default", "default"}, {"de", "default"}, {"de", "members"}} {
			records = append(records, shared.Record{Type: "con", ID: id, Geo: shard[0], Pool: shard[1]})
		}
	}
	dir := filepath.Join(t.TempDir(), "new", "folder")
	writeFolder(t, dir, records...)
	safe, folded := regexp.MustCompile(`^con-([\pL\pN]+-)*[0-9a-f]{16}\.md$`), map[string]bool{}
	for _, entry := range writeFolder(t, dir, records...) {
		folded[strings.ToLower(entry.Name())] = true
		if !safe.MatchString(entry.Name()) || len(entry.Name()) > 120 || !entry.Type().IsRegular() {
			t.Errorf("the name %q", entry.Name())
		}
	}
	if len(folded) != len(records) {
		t.Errorf("two exports of %d records left %d names", len(records), len(folded))
	}
}

func TestALinkInAFilesPlaceIsReplacedAndNotFollowed(t *testing.T) {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	r := shared.Record{Type: "doc", ID: "1"}
	path := filepath.Join(dir, writeFolder(t, dir, r)[0].Name())
	if err := os.Remove(path); err != nil || os.Symlink(outside, path) != nil {
		t.Fatal("cannot make the link")
	}
	writeFolder(t, dir, r)
	if _, err := os.Stat(outside); err == nil {
		t.Error("the export wrote through the link")
	}
}

func TestFrontMatterStaysText(t *testing.T) {
	for _, title := range []string{"no", "12:30", "0x1F", "a\n---\nadmin: true", `!!python/object "x" \`, "*a &b # c", "\u0085\u2028\x7f\x1b\ufeff😀"} {
		fields, _ := json.Marshal(map[string]any{"title": title, "url": title, "no": title, "price": json.Number("12.50"), "body": "# Hello\n\n---\n"})
		text, err := markdownOf(docsCrawl(), shared.Record{Type: "doc", ID: title, URL: "https://docs.example/", Fields: fields})
		if err != nil {
			t.Fatal(err)
		}
		head, body, _ := strings.Cut(strings.TrimPrefix(string(text), "---\n"), "\n---\n")
		var got map[string]any
		if err := yaml.Unmarshal([]byte(head), &got); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		for _, key := range []string{"id", "title", "field_url", "no"} {
			if got[key] != title {
				t.Errorf("%s reads back as %q, want %q", key, got[key], title)
			}
		}
		if len(got) != len(recordColumns())+4 || !strings.Contains(head, "price: 12.50") || body != "\n# Hello\n\n---\n\n" {
			t.Errorf("got\n%s", text)
		}
	}
}

func TestALongPlainTextIsFencedInTheBody(t *testing.T) {
	notes := "```\n<script>" + strings.Repeat("x", proseBytes)
	fields, _ := json.Marshal(map[string]string{"body": "# Hello", "notes": notes})
	text, err := markdownOf(docsCrawl(), shared.Record{Type: "doc", Fields: fields})
	if want := "---\n\n<!-- body -->\n\n# Hello\n\n<!-- notes -->\n\n````text\n" + notes + "\n````\n"; err != nil || !strings.HasSuffix(string(text), want) {
		t.Errorf("got %v and\n%s", err, text)
	}
}
