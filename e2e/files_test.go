package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"trawl/internal/testing/emulator"
	"trawl/internal/testing/pdfs"
)

// fromExample makes a project of a file in examples/, whose site is at origin.
func fromExample(t *testing.T, name, origin string, s *site) *project {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(emulator.Root(t), "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return newProject(t, "%s\nretries: {attempts: 1}", strings.NewReplacer(origin, s.URL, "rate: 1", "rate: unlimited").Replace(string(text)))
}

// file serves bytes with an ETag.
func (s *site) file(route, contentType string, data []byte) {
	s.handle(route, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
}

// byPath returns the current records by the path of their URLs.
func (p *project) byPath(s *site, args ...string) map[string]record {
	p.t.Helper()
	found := map[string]record{}
	for _, r := range p.records(args...) {
		found[strings.TrimPrefix(r.URL, s.URL)] = r
	}
	return found
}

// wantFile fails unless the record describes these bytes, and they are where it says.
func wantFile(t *testing.T, r record, data []byte, contentType string) {
	t.Helper()
	equal(t, r.URL, fmt.Sprint(r.Fields["sha256"], " ", r.Fields["size"], " ", r.Fields["content_type"]), fmt.Sprintf("%x %d %s", sha256.Sum256(data), len(data), contentType))
	if kept, err := os.ReadFile(fmt.Sprint(r.Fields["stored"])); err != nil || !bytes.Equal(kept, data) {
		t.Errorf("%s is stored as %d other bytes: %v", r.URL, len(kept), err)
	}
}

// again fetches every page once more. Whether some fail is for the caller to check.
func (p *project) again() *result {
	p.t.Helper()
	p.do("recrawl").exits(0)
	return p.do("run")
}

func (p *project) keptFiles(pattern string) []string {
	found, _ := filepath.Glob(p.path(".trawl/files/*/" + pattern))
	return found
}

// All that needs the PDF reader is in this test, because compiling that takes seconds.
func TestTheRegulatorExampleKeepsEachPDFAndShowsWhatChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	fees, newFees := pdfs.Text("Fees\nThe fee is 120 €.\nIt is due in May."), pdfs.Text("Fees\nThe fee is 150 €.\nIt is due in May.")
	served := map[string][]byte{
		"/fees.pdf": fees, "/COPY.PDF?v=2": fees, "/scan.pdf": pdfs.Scan(), "/locked.pdf": pdfs.Encrypted(), "/cut.pdf": fees[:len(fees)/2],
	}
	list := `<li class=rule><a href="/missing.pdf">Missing</a>`
	for path, data := range served {
		s.file(path, "application/pdf", data)
		list += fmt.Sprintf(`<li class=rule><a href="%s">Rule %[1]s</a>`, path)
	}
	s.file("/COPY.PDF?v=2", "text/html", fees)
	s.handle("/missing.pdf", reply(200, "<html><title>Sorry</title>", "Content-Type", "application/pdf"))
	s.page("/rules/", `<a class=next href="2">Next</a>`)
	s.page("/rules/2", list)
	p := fromExample(t, "regulator.yaml", "https://regulator.example", s)
	p.do("run").says("encrypted PDF", "error page")

	got := p.byPath(s)
	equal(t, "records", len(got), len(served))
	for path, data := range served {
		wantFile(t, got[path], data, "application/pdf")
	}
	equal(t, "copies", len(p.keptFiles("*.pdf")), len(served)-1)
	equal(t, "text", got["/fees.pdf"].Fields["text"], "Fees\nThe fee is 120 €.\nIt is due in May.")
	equal(t, "title", got["/fees.pdf"].Fields["title"], "Rule /fees.pdf")
	for path, why := range map[string]string{"/scan.pdf": "image-only PDF", "/locked.pdf": "encrypted PDF", "/cut.pdf": "damaged PDF"} {
		if fields := got[path].Fields; fields["text"] != nil || !strings.HasPrefix(fmt.Sprint(fields["no_text"]), why) {
			t.Errorf("%s has %v", path, fields)
		}
		p.do("why", s.URL+path).prints(why)
	}
	p.do("try", s.URL+"/fees.pdf").exits(0).prints("The fee is 120")
	p.do("try", s.URL+"/missing.pdf").says("the answer is a web page")

	s.page("/fees.pdf", "<title>Oops</title>")
	p.again()
	equal(t, "outcome while the PDF is away", p.why(s.URL+"/fees.pdf").Detail, "a file was expected, but the answer is a web page")
	equal(t, "versions of the same bytes", len(p.records("--history")), len(served))

	s.file("/fees.pdf", "application/pdf", newFees)
	p.again()
	p.do("diff", s.URL+"/fees.pdf").exits(0).prints("-The fee is 120 €.\n+The fee is 150 €.\n It is due in May.")
	equal(t, "versions", len(p.records("--history")), len(served)+1)

	p.do("delete", "--yes").exits(0)
	equal(t, "files after a delete", p.keptFiles("*"), nil)
}

var zipFile = []byte("PK\x03\x04\x00\x01\x02 and so on")

func TestFilesOfAnyKindAreKeptWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Files", "/a.zip", "/notes.txt", "/download?id=1", "/large.zip", "/endless.zip", "/cut.zip", "/about"))
	s.page("/about", linking("About"))
	notes := []byte("Gr\xf6\xdfe\r\nzwei")
	s.file("/a.zip", "application/octet-stream", zipFile)
	s.file("/notes.txt", "text/plain; charset=iso-8859-1", notes)
	s.file("/download", "application/zip", zipFile)
	large := string(zipFile) + strings.Repeat("\x00", 200<<10)
	s.file("/large.zip", "application/zip", []byte(large))
	s.handle("/endless.zip", reply(200, large, "Content-Type", "application/zip"))
	s.handle("/cut.zip", reply(200, string(zipFile), "Content-Type", "application/zip", "Content-Length", "5000"))
	p := newProject(t, "seeds: [%s]\nlimits: {body: 100KB}\nretries: {attempts: 1}\nrecords: [{preset: file}]", s.URL)
	p.do("run")
	got := p.byPath(s)
	equal(t, "records", len(got), 3)
	wantFile(t, got["/a.zip"], zipFile, "application/zip")
	wantFile(t, got["/notes.txt"], notes, "text/plain")
	equal(t, "text", got["/notes.txt"].Fields["text"], "Größe\nzwei")
	equal(t, "copies", len(p.keptFiles("*")), 2)
	for path, reason := range map[string]string{"/large.zip": "body limit", "/endless.zip": "body limit", "/cut.zip": "truncated body"} {
		equal(t, path, p.why(s.URL+path).Reason, reason)
	}

	s.handle("/download", reply(200, `{"error":"try later"}`, "Content-Type", "application/json"))
	s.handle("/a.zip", reply(200, "", "Content-Type", "application/zip"))
	p.again()
	for _, path := range []string{"/download?id=1", "/a.zip"} {
		equal(t, path, p.why(s.URL+path).Reason, "error page")
	}
	equal(t, "versions", len(p.records("--history")), 3)
}

func (p *project) archived() string {
	p.t.Helper()
	var all strings.Builder
	files, _ := filepath.Glob(p.path(".trawl/archive/test/*/*/*/*.warc.gz"))
	for _, name := range files {
		data, _ := os.ReadFile(name)
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			_, err = io.Copy(&all, unzipped)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
	return all.String()
}

func TestTheArchiveHoldsAFileOrSaysThatItDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Files", "/a.zip"))
	s.file("/a.zip", "application/zip", zipFile)
	p := newProject(t, "seeds: [%s]\narchive: true", s.URL)
	p.run()
	equal(t, "truncated records", strings.Count(p.archived(), "\r\nWARC-Truncated: unspecified\r\n"), 1)

	const withFiles = "seeds: [%s]\narchive: true\nrecords: [{type: file, match: zip$, preset: file, fields: {%s}}]"
	p.crawl(withFiles, s.URL, "")
	p.do("reextract").says("never collected: 1 page")
	equal(t, "files made of no bytes", p.records("--type", "file"), nil)
	p.again().exits(0)
	if !strings.Contains(p.archived(), string(zipFile)) {
		t.Error("the archive lacks the file that a rule wants")
	}

	p.crawl(withFiles, s.URL, "tag: {header: Etag}")
	s.forget()
	p.do("reextract").exits(0)
	r := p.records("--type", "file")[0]
	wantFile(t, r, zipFile, "application/zip")
	if r.Fields["tag"] == nil || s.served() > 0 {
		t.Errorf("reextract gave %v, with %d requests", r.Fields, s.served())
	}
}

func TestDeletingOneShardSparesTheFilesThatAnotherHas(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.file("/both.zip", "application/zip", zipFile)
	s.handle("/own.txt", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "For ", r.Header.Get("Accept-Language")) })
	p := newProject(t, `seeds: [%s/both.zip, %[1]s/own.txt]
		shards: [{geo: de, locale: de-DE}, {geo: fr, locale: fr-FR}]
		records: [{preset: file}]`, s.URL)
	p.run()
	equal(t, "files", len(p.keptFiles("*")), 3)
	p.do("delete", "--geo", "de", "--yes").exits(0).says("1 file")
	equal(t, "files that are left", len(p.keptFiles("*")), 2)
	wantFile(t, p.byPath(s)["/both.zip"], zipFile, "application/zip")
}
