package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"trawl/internal/testing/emulator"
)

// onServer moves the project's state to a server, whose address only the environment has.
func (p *project) onServer(address string) *project {
	p.env = append(p.env, "STATE="+address)
	p.flags = []string{"--state", "env:STATE"}
	return p
}

func (p *project) withFrontier(address string) *project {
	p.env = append(p.env, "QUEUE="+address)
	p.flags = append(p.flags, "--frontier", "env:QUEUE")
	return p
}

// elsewhere is the same project on a machine that can't see this one's locks.
func (p *project) elsewhere() *project {
	other := *p
	other.env = append(slices.Clone(p.env), "HOME="+p.t.TempDir())
	return &other
}

// onEachServer runs a test on a new PostgreSQL, and on a new Redis that keeps what it has confirmed.
func onEachServer(t *testing.T, test func(t *testing.T, server *emulator.Server)) {
	t.Parallel()
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		test(t, emulator.StartPostgres(t, "-F"))
	})
	t.Run("Redis", func(t *testing.T) {
		t.Parallel()
		test(t, emulator.StartRedis(t, "--appendonly", "yes").Server)
	})
}

func TestCommandsWorkOnAServer(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *emulator.Server) {
		s := newSite(t)
		s.tree(12)
		p := newProject(t, "seeds: [%s/p/0]\narchive: true\noutputs: [{name: log, files: out/, format: jsonl}]", s.URL)
		p.flags = []string{"--state", server.URL}
		var said strings.Builder
		do := func(status int, verb string, args ...string) *result {
			t.Helper()
			r := p.do(verb, args...).exits(status)
			said.WriteString(r.stdout + r.stderr)
			return r
		}
		do(0, "status").says("has no state in", server.Address, "trawl run crawl.yaml --state ")
		do(1, "repair").says("has no state in")
		do(0, "run")
		p.wantTree(s, 12, 1)
		s.page("/p/3", linking("Changed"))
		s.page("/extra", linking("Extra"))
		do(0, "recrawl", "--match", "/p/3")
		do(0, "add", s.URL+"/extra")
		do(0, "pause")
		do(0, "run").says("paused: 2 pages", "trawl resume crawl.yaml --state ")
		do(0, "resume")
		do(0, "repair")
		do(0, "run").says("1 new, 1 changed")
		do(0, "run").says("trawl recrawl crawl.yaml --state ")
		equal(t, "events", len(p.changes()), 14)
		do(0, "get", s.URL+"/p/3").prints("Changed")
		do(0, "diff", s.URL+"/p/3").prints("Page 3", "Changed")
		do(0, "why", s.URL+"/extra").prints("done")
		do(0, "cost")
		do(0, "reextract").says("read 13 pages")
		if delivered, _ := filepath.Glob(p.path("out/*")); len(delivered) == 0 {
			t.Error("the output got nothing")
		}
		ui := p.start("ui", "--port", "0")
		eventually(t, "the page", func() bool { return ui.stdout.String() != "" || !ui.running() })
		if page := fetchText(t, strings.TrimSpace(ui.stdout.String())); !strings.Contains(page, server.Address) {
			t.Errorf("the page does not name the state: %.2000s", page)
		} else {
			said.WriteString(page)
		}
		do(2, "run", "--aws").says("does not go with")
		do(2, "run", server.URL).says("unexpected argument")
		do(0, "delete", "--yes").says("deleted 13 records")
		equal(t, "records", len(p.records()), 0)
		server.Crash()
		do(1, "run").says("cannot reach", server.Address)
		address, _ := url.Parse(server.URL)
		if password, _ := address.User.Password(); strings.Contains(said.String(), password) {
			t.Errorf("the password was shown: %s", said.String())
		}
	})
}

func TestBadPlacesAreRefusedWithoutTheirPasswords(t *testing.T) {
	t.Parallel()
	p := newProject(t, "seeds: [%s/]", newSite(t).URL)
	p.env = append(p.env, "BARE=me:hunter2@db.invalid/crawls")
	for flags, want := range map[string]string{
		"--state mysql://me:hunter2@db.invalid/x":       "starts with postgres://",
		"--state postgres:/me:hunter2@db.invalid/x":     "starts with postgres://",
		"--state postgres://me:hunter2/@db.invalid/x":   "percent-encode",
		"--state env:postgres://me:hunter2@db.invalid":  "with no $",
		"--state env:BARE":                              "starts with postgres://",
		"--state me:hunter2@db.invalid/crawls":          "starts with postgres://",
		"--state db.invalid:6380,password=hunter2":      "starts with postgres://",
		"--state 127.0.0.1:6379":                        "starts with postgres://",
		"-state=postgres://me:hunter2@db.invalid/x":     "unknown shorthand flag",
		"--state env:UNSET":                             "UNSET is not set",
		"--frontier postgres://me:hunter2@db.invalid/x": "address of a Redis",
		"--frontier=":         "address of a Redis",
		"--files gs://bucket": "s3://BUCKET",
	} {
		if r := p.do("run", strings.Fields(flags)...).exits(2).says(want); strings.Contains(r.stderr, "hunter2") {
			t.Error(r)
		}
	}
}

// threeHosts is a crawl that three workers can share, and that lasts a few seconds.
type threeHosts struct {
	*project
	sites []*site
}

const sharedPages, sharedRate = 60, 15

func newThreeHosts(t *testing.T) threeHosts {
	var seeds []string
	var sites []*site
	for i := range 3 {
		s := newSiteAt(t, fmt.Sprintf("127.0.0.%d:0", i+1))
		s.tree(sharedPages)
		sites, seeds = append(sites, s), append(seeds, s.URL+"/p/0")
	}
	return threeHosts{newProject(t, "seeds: [%s]\npoliteness: {rate: %d}", strings.Join(seeds, ", "), sharedRate), sites}
}

func (c threeHosts) awaitRequests(n int) {
	c.t.Helper()
	eventually(c.t, "requests", func() bool {
		return !slices.ContainsFunc(c.sites, func(s *site) bool { return s.served() < n })
	})
}

// survive has one worker take every lease, kills it beside two others, and then lets trouble strike the server.
func (c threeHosts) survive(trouble func()) []*result {
	c.t.Helper()
	doomed := c.start("run")
	c.awaitRequests(8)
	others := []*process{c.start("run"), c.start("run")}
	c.awaitRequests(12)
	doomed.signal(os.Kill)
	c.awaitRequests(20)
	trouble()
	results := []*result{others[0].wait().exits(0), others[1].wait().exits(0)}
	var got, want []string
	for _, s := range c.sites {
		wantRate(c.t, s.requests(), sharedRate)
		for i := range sharedPages {
			want = append(want, fmt.Sprintf("%s/p/%d v1", s.URL, i))
		}
	}
	for _, r := range c.records("--history") {
		got = append(got, fmt.Sprintf("%s v%d", r.ID, r.Version))
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(c.t, "records", got, want)
	equal(c.t, "counts", c.status().Pages, pageCounts{Done: len(want)})
	equal(c.t, "events", len(c.changes()), len(want))
	return results
}

func TestThreeWorkersSurviveAKillAndARestart(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *emulator.Server) {
		c := newThreeHosts(t)
		c.onServer(server.URL)
		c.survive(func() {
			server.Crash()
			server.Start()
		})
	})
}

func TestThreeWorkersSurviveARedisThatGoesBackToASnapshot(t *testing.T) {
	t.Parallel()
	c, redis := newThreeHosts(t), emulator.StartRedis(t)
	c.onServer(redis.URL)
	for _, r := range c.survive(func() {
		redis.Do("SAVE")
		c.awaitRequests(sharedPages - 15)
		c.do("resume").exits(0)
		c.awaitRequests(sharedPages - 10)
		redis.Crash()
		redis.Start()
	}) {
		r.says("has no persistence")
	}
}

func TestThreeWorkersSurviveAFlushedFrontier(t *testing.T) {
	t.Parallel()
	c, redis := newThreeHosts(t), emulator.StartRedis(t)
	c.onServer(emulator.Postgres(t)).withFrontier(redis.URL)
	for _, r := range c.survive(func() { redis.Do("FLUSHALL") }) {
		r.says("has lost data")
	}
}

func TestWorkerThatStandsStillOnAnotherMachineKeepsItsLease(t *testing.T) {
	t.Parallel()
	slow, other := newSite(t), newSiteAt(t, "127.0.0.2:0")
	slow.tree(30)
	other.tree(30)
	p := newProject(t, "seeds: [%s/p/0]\nscope: {hosts: [127.0.0.1, 127.0.0.2]}\npoliteness: {rate: 10}", slow.URL)
	p.onServer(emulator.StartRedis(t).URL)
	first := p.startUntil(slow, 10)
	if err := first.command.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err, first.wait())
	}
	p.do("add", other.URL+"/p/0").exits(0)
	second := p.elsewhere().startUntil(other, 30)
	if err := first.command.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	first.wait().exits(0)
	second.wait().exits(0)
	equal(t, "downloads", len(slow.targets()), 30)
}

func TestLostFrontierIsRebuiltWithoutFalseVersions(t *testing.T) {
	t.Parallel()
	s, redis := newSite(t), emulator.StartRedis(t)
	item := func(name string) string { return `<li><a href="/p/` + name + `">x</a><b>shelf ` + name + `</b></li>` }
	s.page("/", item("kept")+item("unlinked"))
	for _, name := range []string{"kept", "unlinked", "added", "late"} {
		s.page("/p/"+name, linking(name))
	}
	p := newProject(t, `
		seeds: [%s/]
		follow: [{each: li, css: a, carry: {shelf: {css: b}}}]
		records: [{type: item, match: '^/p/', fields: {title: title, shelf: {seed: shelf}}}]`, s.URL).withFrontier(redis.URL)
	p.do("add", s.URL+"/p/added").exits(0)
	p.run()
	redis.Do("SAVE")
	p.do("add", s.URL+"/p/late").exits(0)
	p.run()
	want := p.fields()
	equal(t, "records", len(want), 4)

	redis.Crash()
	redis.Start()
	s.forget()
	p.run().says("has lost some or all of the queue", "with 1 page that only the records named")
	equal(t, "downloads after a rollback", s.targets(), []string{"/p/late"})

	s.page("/", item("kept"))
	redis.Do("FLUSHALL")
	s.forget()
	p.do("status").says("the next `trawl run` rebuilds it")
	p.run().says("with 2 pages that only the records named", "the pages of 1 record", "0 new, 0 changed, 0 gone")
	equal(t, "downloads after a flush", s.targets(), []string{"/", "/p/added", "/p/kept", "/p/late"})
	equal(t, "fields", p.fields(), want)
	p.run().says("nothing was due")

	withQueue := p.flags
	p.flags = nil
	p.do("run").exits(1).says("add --frontier")
	equal(t, "versions, read without the queue", len(p.records("--history")), 4)
	p.do("delete", append(withQueue, "--yes")...).exits(0)
	p.run()
	p.do("run", withQueue...).exits(1).says("leave out --frontier")
}

func TestRedisThatEvictsOrIsFullStopsTheCrawl(t *testing.T) {
	t.Parallel()
	s, redis := newSite(t), emulator.StartRedis(t, "--maxmemory-policy", "allkeys-lru")
	s.tree(40)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 20}", s.URL).onServer(redis.URL)
	p.do("run").exits(1).says("may evict", "noeviction")
	equal(t, "requests", s.served(), 0)
	redis.Do("CONFIG", "SET", "maxmemory-policy", "noeviction")
	watch := p.startUntil(s, 10, "--watch")
	redis.Do("CONFIG", "SET", "maxmemory", "1")
	watch.wait().exits(1).says("is full", "maxmemory")
	redis.Do("CONFIG", "SET", "maxmemory", "0")
	p.run()
	p.wantTree(s, 40, 1)
}

func fetchText(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestAnotherFolderForFilesIsRefusedUntilTheyAreMoved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(3)
	p := newProject(t, "seeds: [%s/p/0]\narchive: true", s.URL)
	p.env = append(p.env, "FILES=shared")
	p.run()
	p.do("run", "--files", "env:FILES").exits(1).says("has files in .trawl", "archive/test")
	p.do("reextract").exits(0).says("read 3 pages")
	if err := errors.Join(os.Mkdir(p.path("shared"), 0o700), os.Rename(p.path(".trawl/archive"), p.path("shared/archive"))); err != nil {
		t.Fatal(err)
	}
	p.do("run", "--files", "env:FILES").exits(0)
	p.do("reextract").exits(0).says("read 3 pages")
}
