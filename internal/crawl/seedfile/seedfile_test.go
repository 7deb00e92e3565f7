package seedfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
)

// expand lets a test write @ for the shop's origin.
func expand(text string) string { return strings.ReplaceAll(text, "@", "https://shop.example") }

func urls(seeds []crawl.Seed) string {
	var all []string
	for _, s := range seeds {
		all = append(all, s.URL)
	}
	return strings.Join(all, " ")
}

func TestTablesGiveTheSameSeedsHoweverTheyAreSaved(t *testing.T) {
	want := []crawl.Seed{
		{URL: expand("@/p/1"), Carry: map[string]string{"sku": "007", "name": "Café"}},
		{URL: expand("@/p/2"), Carry: map[string]string{"sku": "B2"}},
	}
	for name, text := range map[string]string{
		"plain":            "url,sku,name\n@/p/1,007,Café\n@/p/2,B2,\n",
		"Excel":            "\ufeffsep=;\r\nURL;sku;name\r\n@/p/1;=\"007\";Café\r\n@/p/2;B2;\r\n;;\r\n",
		"tabs":             "sku\tUrl\tname\n007\t@/p/1\tCafé\nB2\t@/p/2",
		"pipes":            "| url | sku | name |\n| @/p/1 | 007 | Café |\n| @/p/2 | B2 | |\n",
		"windows-1252":     "url,sku,name\r@/p/1,007,Caf\xe9\r@/p/2,B2\r",
		"title rows":       "Products, March\nSource:,x\n\nurl;sku;name\n\n@/p/1;007;Café\n@/p/2;B2\n",
		"padded quotes":    ` "url" , "sku" , "name"` + "\n" + ` "@/p/1" , "007" , "Café" ` + "\n" + `"@/p/2","B2",""`,
		"no scheme":        "url,sku,name\nshop.example/p/1,007,Café\n//shop.example/p/2,B2\n",
		"another name":     "My list\nsku,Product page,name\n007,@/p/1,Café\nB2,@/p/2,\n",
		"first row short":  "link,sku,name\n@/p/1,007,Café\n@/p/2,B2\n",
		"comments":         "# from the shop\nurl,sku,name\n#@/p/9,X,Y\n@/p/1,007,Café\n# later\n@/p/2,B2\n",
		"commented header": "# url,sku,name\n@/p/1,007,Café\n@/p/2,B2\n",
		"joined":           "url,sku,name\n@/p/1,007,Café\nurl,sku,name\n@/p/2,B2\n@/p/1#top,007,Café\n",
		"empty columns":    ",url,sku,name,,\n,@/p/1,007,Café,,,,\n,@/p/2,B2\n",
	} {
		got, warnings, err := readFile("urls.csv", []byte(expand(text)))
		if diff := cmp.Diff(want, got); diff != "" || warnings != nil || err != nil {
			t.Errorf("%s: %v %v\n%s", name, warnings, err, diff)
		}
	}
}

func TestURLsAreFoundWithoutAHeader(t *testing.T) {
	for text, want := range map[string]string{
		"@/a,b;c|d\n@/e\n":                         "@/a,b;c|d @/e",
		"url\n@/a,b\n@/c\n":                        "@/a,b @/c",
		"# url, one a line\n@/a\n@/b,c\n":          "@/a @/b,c",
		"Link\n\"@/a,b\"\n'@/c'\n<@/d>\n":          "@/a,b @/c @/d",
		"  @/a  # why\n- @/b\n2. @/c\u200b\n":      "@/a @/b @/c",
		"@/a @/b,@/c\n":                            "@/a @/b @/c",
		"url\n@/a,1\n@/b,2\n":                      "@/a,1 @/b,2",
		"@/a\tMug\n@/b # why\n":                    "@/a @/b",
		"@/a,@/b,@/c":                              "@/a @/b @/c",
		"@/a?to=x,@/b\n@/c\n":                      "@/a?to=x,@/b @/c",
		"@/a b\n@/c,d e\n@/f\n":                    "@/a%20b @/c,d%20e @/f",
		"A1,@/a\nA2,@/b\n":                         "@/a @/b",
		"A1,@/a,Mug\nA2,@/b,Cup\n":                 "@/a @/b",
		"@/a\tMug\n@/b\n":                          "@/a @/b",
		"@/a;Big mug\n@/b;Cup\n":                   "@/a @/b",
		"@/a,\n@/b,\n":                             "@/a @/b",
		"shop.example,1\nwww.shop.example,2\n":     "@/ https://www.shop.example/",
		"image,link\n@/1.jpg,@/a\n@/2.jpg,@/b":     "@/a @/b",
		"brand,where\nacme.com,@/a\nb.com,@/b":     "@/a @/b",
		"link,note\n@/a\n@/b,fine\n":               "@/a @/b",
		"localhost:8080/a\n10.0.0.1\nGröße.de\n":   "https://localhost:8080/a https://10.0.0.1/ https://xn--gre-6ka8i.de/",
		"@/a?utm_source=x\n@/a\nother.example/a\n": "@/a?utm_source=x https://other.example/a",
	} {
		got, warnings, err := readFile("urls", []byte(expand(text)))
		if urls(got) != expand(want) || warnings != nil || err != nil {
			t.Errorf("%q: got %s, %v, %v; want %s", text, urls(got), warnings, err, want)
		}
	}
}

func TestAFaultIsReportedByLineAndTheRestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"@/a\n\nnot a url\n@/b\n":                 `f:3: skipped: "not a url" is not an http or https URL`,
		"My seeds\n@/a\n@/b\n":                    "f:1: skipped",
		"@/a\nTotal\n@/b\n":                       "f:2: skipped",
		"@/a\n12.50\n@/b\n":                       "f:2: skipped",
		"@/a\nindex.html\n@/b\n":                  "f:2: skipped",
		"@/a\n/p/1\n@/b\n":                        "f:2: skipped",
		"@/a\nftp://shop.example/\n@/b\n":         "f:2: skipped",
		"@/a\nhttps://\n@/b\n":                    "f:2: skipped",
		"@/a\nbad, very bad\n@/b\n":               "f:2: skipped",
		"@/a\n@/\ufffd\n@/b\n":                    "f:2: skipped",
		"sep=;\nurl;n\n@/a;\"1\n2\"\n;3\n@/b;4\n": "f:5: skipped: the URL is empty",
		"url,n\n@/a,\"open\nx,1\n@/b,\"2\"\n":     "f:3: skipped",
		"url,n\n@/a,1\n@/b,2\n@/a,3\n":            "f:4: skipped: an earlier line has this URL",
		"url,n\n@/a,1\n@/b,c,2\n":                 "f:3: the row has 3 cells and the header 2",
		"url,n,n\n@/a,1,2\n@/b\n":                 `f:1: two columns are named "n"`,
		"@/c\nurl,n\n@/a,1\n@/b\n":                "f:1: skipped: it stands above the header",
	} {
		got, warnings, err := readFile("f", []byte(expand(text)))
		if urls(got) != expand("@/a @/b") || len(warnings) != 1 || !strings.HasPrefix(warnings[0], want) {
			t.Errorf("%q: got %s, %q, %v; want the warning %q", text, urls(got), warnings, err, want)
		}
	}
}

func TestCommasOnEveryLineAreKeptAndReported(t *testing.T) {
	got, warnings, err := readFile("f", []byte(expand("@/a,1\n@/b,2\n")))
	if urls(got) != expand("@/a,1 @/b,2") || len(warnings) != 1 || !strings.Contains(warnings[0], "add a first row") {
		t.Errorf("got %s, %q, %v", urls(got), warnings, err)
	}
}

func TestUnusableFilesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "no usable URL",
		"url,sku\n":               "no usable URL",
		"/p/1\n/p/2\n":            `(line 1: "/p/1" is not`,
		"PK\x03\x04":              "is a spreadsheet",
		"<?xml version='1.0'?>":   "belongs under sitemaps",
		"[\n \"@/a\"]":            "this is JSON",
		"a,b\n@/1,@/2\n@/3,@/4\n": "columns 1 and 2 both hold URLs",
	} {
		if _, _, err := readFile("f", []byte(expand(text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCredentialsAreRefusedAndNotRepeated(t *testing.T) {
	for _, text := range []string{
		"https://u:hunter2@shop.example/", "u:hunter2@shop.example/", "u:hunter2@shop.example",
		"https://u:hunter2/x@shop.example/", "https://u:hunter2#@shop.example/", "ftp://u:hunter2@shop.example/",
	} {
		if _, err := ParseURL(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	_, warnings, _ := readFile("f", []byte(expand("@/a\n")+strings.Repeat("bad\n", 250)))
	if len(warnings) != 101 || warnings[100] != "f: 150 more lines have faults" {
		t.Errorf("got %d warnings: %q", len(warnings), warnings)
	}
}

func TestAListLongerThanItsWindowIsReadWhole(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const rows = 30_000
	text := []byte(expand("url,note\r\n@/p/0,\r\n"))
	var want []crawl.Seed
	for i := range rows {
		note := fmt.Sprintf("Café %d\n%s", i, strings.Repeat("x", 60))
		text = fmt.Appendf(text, "%s/p/%d,\"%s\"\r\n", expand("@"), i, note)
		want = append(want, crawl.Seed{URL: fmt.Sprint(expand("@/p/"), i), Carry: map[string]string{"note": note}})
	}
	text = append(text, expand("@/p/7,other\r\n")...)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	legacy, _ := charmap.Windows1252.NewEncoder().Bytes(text)
	for _, data := range [][]byte{text, wide, legacy} {
		got, warnings, err := readFile("f", data)
		if !reflect.DeepEqual(got, want) || err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], fmt.Sprintf("f:%d: skipped", 2*rows+3)) {
			t.Errorf("got %d seeds, %q, %v", len(got), warnings, err)
		}
	}
	if _, _, err := readFile("f", append(text, "caf\xe9\n"...)); err == nil || !strings.Contains(err.Error(), "line 3 is UTF-8 and line 60004 is not") {
		t.Errorf("two encodings, far apart: %v", err)
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, _, err := readFile("f", text); err == nil || !strings.Contains(err.Error(), "folder for temporary files") {
		t.Errorf("with nowhere to put the seeds: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"@/a\n# c\nshop.example/b,c\n", "sep=;\nurl;n\n\"@/a\";\"1\n2\"\n", "Title\nn\tlink\n1\t@/a\n",
		"a,@/1,@/2\n@/3\n", "\xff\xfea\x00.\x00d\x00e\x00", "url,a,a,\n@/,=\"1\",\"\"\"\n",
	} {
		f.Add([]byte(expand(text)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		seeds, _, err := readFile("f", data)
		if (err == nil) == (len(seeds) == 0) {
			t.Fatalf("got %d seeds and error %v", len(seeds), err)
		}
		seen := map[string]bool{}
		for _, s := range seeds {
			u, err := weburl.Parse(s.URL)
			if err != nil || u.String() != s.URL || u.HadCredentials() || seen[s.URL] {
				t.Fatalf("seed %q is repeated, or reads back as %q, %v", s.URL, u, err)
			}
			seen[s.URL] = true
			if _, ok := s.Carry[""]; ok {
				t.Fatalf("seed %q has a column without a name", s.URL)
			}
		}
	})
}

func BenchmarkReadTable(b *testing.B) {
	data := []byte("url,category\n")
	for i := range 100_000 {
		data = fmt.Appendf(data, "https://shop.example/p/%d,c%d\n", i, i%50)
	}
	for b.Loop() {
		if _, _, err := readFile("f", data); err != nil {
			b.Fatal(err)
		}
	}
}

func readFile(name string, data []byte) ([]crawl.Seed, []string, error) {
	var list List
	if err := list.Read(name, bytes.NewReader(data)); err != nil {
		return nil, nil, err
	}
	seeds, err := list.Seeds.Slice(0, list.Seeds.Len())
	return seeds, list.Warnings, err
}
