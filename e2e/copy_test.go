package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/testing/emulator"
	"trawl/internal/testing/pdfs"
)

// at is the same project on another state.
func (p *project) at(flags ...string) *project {
	other := *p
	other.flags = flags
	return &other
}

// withTables makes tables at an endpoint, and leaves the project's state where it is.
func (p *project) withTables(endpoint string) *project {
	p.env = append(p.env, emulator.Env(endpoint, "us-east-1")...)
	p.trawl("tables", "create", crawlFile).exits(0)
	return p
}

// What may differ after a copy: the folder of a file, and the regions that a cursor has a place in.
var filesFolder, cursorValue = regexp.MustCompile(`"[^"]*/files/test/`), regexp.MustCompile(`"cursor":"[^"]*"`)

// contents is all that a user can read of a crawl, each part in sorted lines unless its order is promised.
func (p *project) contents() map[string][]string {
	p.t.Helper()
	all := map[string][]string{}
	for _, command := range []string{"export", "export --history", "export --pages", "changes --json"} {
		words := strings.Fields(command)
		text := p.do(words[0], words[1:]...).exits(0).stdout
		// Whether a record is stale depends on the moment at which it is read.
		text = strings.ReplaceAll(text, `"state":"stale"`, `"state":"live"`)
		for line := range strings.Lines(cursorValue.ReplaceAllString(filesFolder.ReplaceAllString(text, `"`), "")) {
			all[command] = append(all[command], line)
		}
		if words[0] == "export" {
			slices.Sort(all[command])
		}
	}
	return all
}

func TestACrawlGoesOnInEveryStoreThatItIsCopiedTo(t *testing.T) {
	t.Parallel()
	s, hook, pdf := newSite(t), newHook(t, 200), pdfs.Text("The fee is 120.")
	html, _ := manual(120)
	s.file("/manual", "text/html; charset=utf-8", []byte(html))
	s.file("/fees.pdf", "application/pdf", pdf)
	setPrice := func(price int) {
		s.page("/list", fmt.Sprintf(`<li><b>A</b><i>12.50</i><li><b>B &amp; C</b><i>%d</i>`, price))
	}
	setPrice(0)
	s.page("/quiet", `<li><b>D</b><i>7</i>`)
	p := newProject(t, `seeds: [%[1]s/list, %[1]s/quiet, %[1]s/manual, %[1]s/fees.pdf]
		archive: true
		revisit: 200ms
		budget: {rewrite_unchanged: 30d}
		records: [{type: item, match: list|quiet, each: li, id: id, fields: {id: b, price: {css: i, type: decimal}}},
		  {type: doc, match: manual, fields: {text: main}}, {type: filing, match: pdf, preset: file}]
		outputs: [{name: hook, webhook: '%[2]s'}]`, s.URL, hook.URL).withTables(emulator.Dynalite(t))
	redis := emulator.StartRedis(t).URL
	p.env = append(p.env, "PG="+emulator.Postgres(t), "REDIS="+redis, "QUEUE="+redis+"/1")
	p.run()
	p.run()
	events := p.changes()
	for day, next := range []struct{ to, flags string }{
		{"env:PG --to-frontier env:QUEUE --to-files pg", "--state env:PG --frontier env:QUEUE"},
		{"env:REDIS --to-files redis", "--state env:REDIS"},
		{"aws --to-files aws", "--aws --state aws"},
		{"back", "--state back"},
	} {
		p.do("pause").exits(0)
		want, copyArgs := p.contents(), strings.Fields("--to "+next.to)
		copied := p.do("copy", copyArgs...).exits(0).says("5 records", "2 files", "archive file", "is copied")
		if strings.Contains(copied.stderr, emulator.PostgresPassword) || strings.Contains(copied.stderr, "warning") {
			t.Error(copied)
		}
		p.do("copy", copyArgs...).exits(0).says("already, so nothing was written")
		// The target must need none of the source's files.
		if err := os.RemoveAll(p.path([]string{".trawl", "pg", "redis", "aws"}[day])); err != nil {
			t.Fatal(err)
		}
		p = p.at(strings.Fields(next.flags)...)
		equal(t, "contents in "+next.to, p.contents(), want)
		equal(t, "paused", p.status().Paused, true)
		wantFile(t, p.byPath(s)["/fees.pdf"], pdf, "application/pdf")

		p.do("resume").exits(0)
		p.do("reextract").exits(0).says("read 4 pages")
		setPrice(day + 1)
		p.run().says("0 new, 1 changed, 0 gone")
		news := p.changes("--after", events[len(events)-1].Cursor)
		equal(t, "events after the source's last cursor", priceEvents(news), []string{fmt.Sprintf("changed default B & C {%d %d}", day, day+1)})
		events = append(events, news...)
		equal(t, "events delivered", hook.taken.Load(), int64(len(events)))
		if quiet := p.byPath(s)["/quiet"]; quiet.LastSeen <= events[len(events)-2].Record.LastChanged && day > 0 {
			t.Errorf("a quiet record was last seen at %s", quiet.LastSeen)
		}
	}
	equal(t, "versions", len(p.records("--history")), 9)
}

func TestCopyKeepsALoginAndTheChangesThatWait(t *testing.T) {
	t.Parallel()
	shop, hook := newMembers(t, 3), newHook(t, 503)
	p := shop.project(t, membersLoggedOut, everyPeriod+fmt.Sprintf("outputs: [{name: hook, webhook: '%s'}]\n", hook.URL), "ann").withTables(emulator.Dynalite(t))
	p.run()
	p.do("pause").exits(0)
	p.do("copy", "--to", "aws").exits(0).says("the 4 changes that output hook has yet to get")
	p = p.at("--aws")
	equal(t, "writes against today's budget", p.status().Budget.WritesToday, 0)
	hook.status.Store(200)
	p.do("resume").exits(0)
	shop.nextDay()
	p.run()
	attempts, served := shop.counts()
	equal(t, "logins, pages and events", []int{attempts["ann"], served["ann"], int(hook.taken.Load())}, []int{1, 8, 4})
}

func TestCopyRefusesWhatWouldLoseOrMixState(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 3)
	p.do("copy", "--to", "other").exits(1).says("has no state")
	p.run()
	p.do("copy", "--to", "other").exits(1).says("not paused", "trawl pause crawl.yaml")
	p.do("pause").exits(0)
	if err := os.Symlink(p.path(".trawl"), p.path("alias")); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]string{
		"":                                     "--to needs",
		"--to ./.trawl":                        "the same state",
		"--to alias":                           "the same state",
		"--to env:UNSET":                       "--to: the environment variable UNSET",
		"--to mysql://me:hunter2@db.invalid/x": "--to: it is not a folder",
		"--to other --to-files=":               "--to-files needs a value",
		"--to other --to-frontier x":           "--to-frontier: it takes",
		"--to other --to-deployment x":         "goes with --to aws",
		"--to aws --to-files s3://lake":        "its own tables and buckets",
	} {
		p.do("copy", strings.Fields(flags)...).exits(2).says(want)
	}
	p.do("copy", "--to", "other", "--dry-run").exits(0).says("3 records", "nothing was written")
	if _, err := os.Stat(p.path("other")); err == nil {
		t.Error("a refusal or a dry run made the target's folder")
	}

	other := p.at("--state", "other")
	other.run()
	want := other.contents()
	p.do("copy", "--to", "other").exits(1).says("holds another state", "trawl delete crawl.yaml --state other")
	equal(t, "the refused target", other.contents(), want)
	other.do("delete", "--yes").exits(0)
	p.do("copy", "--to", "other").exits(0)
	equal(t, "the emptied target", other.contents(), p.contents())

	p.do("resume").exits(0)
	release := make(chan struct{})
	defer close(release)
	s.handle("/slow", func(http.ResponseWriter, *http.Request) { <-release })
	p.do("add", s.URL+"/slow").exits(0)
	worker := p.start("run")
	eventually(t, "the request", func() bool { return len(s.asked("/slow")) > 0 })
	p.do("pause").exits(0)
	p.do("copy", "--to", "third").exits(1).says("still has work in flight")
	worker.signal(os.Kill)
	p.run()
	p.do("copy", "--to", "third").exits(0)
}

func TestCopyLeavesNoFileBehindUnasked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.file("/fees.pdf", "application/pdf", pdfs.Text("The fee is 120."))
	p := newProject(t, "seeds: [%s/fees.pdf]\nrecords: [{type: filing, preset: file}]", s.URL).withTables(emulator.Dynalite(t))
	p.run()
	p.do("pause").exits(0)
	p.do("copy", "--to", "aws").exits(1).says("has not named a bucket")
	p.do("copy", "--to", "beside", "--to-files", ".trawl").exits(0).says("both states keep their files in")
	files, _ := filepath.Glob(p.path(".trawl/files/test/*.pdf"))
	if len(files) != 1 || os.Remove(files[0]) != nil {
		t.Fatalf("the files are %v", files)
	}
	p.do("copy", "--to", "other").exits(1).says("is missing or damaged", "--allow-missing")
	p.at("--state", "beside").do("copy", "--to", "other").exits(1).says("half copied from")
	other := p.at("--state", "other")
	other.do("delete", "--yes").exits(0)
	equal(t, "records after half a copy was deleted", len(other.records()), 0)
	p.do("copy", "--to", "other", "--allow-missing").exits(0).says("missing in the target too: 1")
	equal(t, "records", len(other.records()), 1)
}

// stallingProxy passes requests on to DynamoDB. Once left is down to zero, it holds each write until left is raised.
func stallingProxy(t *testing.T, endpoint string) (address string, left, held *atomic.Int64) {
	target, _ := url.Parse(endpoint)
	proxy, left, held := httputil.NewSingleHostReverseProxy(target), new(atomic.Int64), new(atomic.Int64)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	left.Store(1 << 30)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), "PutItem") && left.Add(-1) < 0 {
			held.Add(1)
			eventually(t, "the end of the stall", func() bool { return left.Load() > 0 })
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { left.Store(1 << 30) })
	return server.URL, left, held
}

func TestAnInterruptedCopyIsUnusableUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(60)
	s.page("/extra", linking("Extra"))
	endpoint, left, held := stallingProxy(t, emulator.Dynalite(t))
	p := newProject(t, "seeds: [%s/p/0]", s.URL).withTables(endpoint)
	target := p.at("--aws")
	stalledCopy := func(writes int64) *process {
		left.Store(writes)
		held.Store(0)
		copying := p.start("copy", "--to", "aws")
		eventually(t, "the copy to stall", func() bool { return held.Load() > 0 || !copying.running() })
		return copying
	}
	p.run()
	p.do("pause").exits(0)
	stalledCopy(30).signal(os.Kill).says("write units in 1 region")
	left.Store(1 << 30)
	for _, verb := range []string{"run", "export", "changes", "status", "resume", "recrawl"} {
		target.do(verb).exits(1).says("half copied from " + p.path(".trawl"))
	}

	// An item that the second attempt has written, a chunk, is gone from the source before the third.
	p.do("add", s.URL+"/extra").exits(0)
	copying := stalledCopy(5)
	p.do("add", s.URL+"/never").exits(0)
	left.Store(1 << 30)
	copying.wait().exits(1).says("the source changed")
	target.do("export").exits(1).says("half copied")
	p.do("resume").exits(0)
	p.run()
	p.do("pause").exits(0)

	left.Store(1 << 30)
	p.do("copy", "--to", "aws").exits(0).says("only what differs")
	if writes := 1<<30 - left.Load(); writes > 30 {
		t.Errorf("the last attempt wrote %d items", writes)
	}
	equal(t, "contents", target.contents(), p.contents())
	// That needs the very same items, so none is left of an earlier attempt.
	p.do("copy", "--to", "aws").exits(0).says("already")
	s.forget()
	target.do("resume").exits(0)
	target.run()
	equal(t, "requests in the target", s.targets(), nil)
}

func TestCopySaysWhatDynamoDBBills(t *testing.T) {
	t.Parallel()
	s, wire := newSite(t), emulator.NewWire(t, emulator.Dynalite(t))
	s.tree(100)
	p := newProject(t, "seeds: [%s/p/0]", s.URL).withTables(wire.URL)
	p.run()
	p.do("pause").exits(0)
	wire.Reset()
	said := p.do("copy", "--to", "aws", "--dry-run").exits(0).stderr
	equal(t, "write units of a dry run", wire.Writes(), 0)
	var units int64
	if _, err := fmt.Sscan(regexp.MustCompile(`\d+ write units`).FindString(said), &units); err != nil {
		t.Fatal(said, err)
	}
	p.do("copy", "--to", "aws").exits(0)
	// The note, the pause and the counters come on top.
	if billed := wire.Writes(); billed < units || billed > units+8 {
		t.Errorf("it said %d write units, and %d were billed", units, billed)
	}
	p.at("--aws").do("copy", "--to", "back", "--dry-run").exits(0).says("read units")
}

func TestDeletingOneEndOfACopyLeavesTheOtherItsFiles(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *emulator.Server) {
		s, pdf := newSite(t), pdfs.Text("The fee is 120.")
		s.file("/fees.pdf", "application/pdf", pdf)
		laptop := newProject(t, "seeds: [%s/fees.pdf]\narchive: true\nrecords: [{type: filing, preset: file}]", s.URL)
		wantWhole := func(p *project) {
			t.Helper()
			wantFile(t, p.byPath(s)["/fees.pdf"], pdf, "application/pdf")
			p.do("reextract").exits(0).says("read 1 page")
		}
		laptop.run()
		laptop.do("pause").exits(0)
		laptop.do("copy", "--to", server.URL).exits(0)
		laptop.do("delete", "--yes").exits(0)
		respelled := laptop.at("--state", strings.Replace(server.URL, "127.0.0.1", "localhost", 1))
		wantWhole(respelled)

		respelled.do("copy", "--to", ".trawl").exits(0)
		respelled.do("delete", "--yes").exits(0).says("2 files")
		wantWhole(laptop)
	})
}

func TestADryRunExaminesTheTargetsRedis(t *testing.T) {
	t.Parallel()
	p, _ := newTreeProject(t, 1)
	p.run()
	p.do("pause").exits(0)
	p.do("copy", "--dry-run", "--to", emulator.StartRedis(t, "--maxmemory-policy", "allkeys-lru").URL).exits(1).says("may evict")
	p.do("copy", "--dry-run", "--to", emulator.StartRedis(t, "--save", "").URL).exits(0).says("a restart loses everything")
}
