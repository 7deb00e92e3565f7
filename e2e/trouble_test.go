package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
)

// oneLine wants a single message.
func (r *result) oneLine() *result {
	r.t.Helper()
	if strings.Count(r.stderr, "\n") != 1 {
		r.t.Errorf("want one line from %s", r)
	}
	return r
}

func TestWrongCrawlFileIsRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for line, message := range map[string]string{
		"politness: {rate: 1}":     `did you mean "politeness"?`,
		"politeness: {rate: fast}": "rate",
		"scope: {include: ['(']}":  "include",
		"follow: [{css: 'a[['}]":   "a[[",
		"seeds_file: absent.csv":   "absent.csv",
	} {
		p := newProject(t, "seeds: [%s]\n%s", s.URL, line)
		p.do("run").exits(2).oneLine().says("crawl.yaml:2", message)
		p.do("check").exits(2).says(message)
		if _, err := os.Stat(p.path(".trawl")); err == nil {
			t.Errorf("%s left state behind", line)
		}
	}
	newProject(t, "").trawl("run", "absent.yaml").exits(2).oneLine().says("absent.yaml")
	equal(t, "requests", s.served(), 0)
}

func TestUnreachableSiteIsCrawledOnceItIsUp(t *testing.T) {
	t.Parallel()
	address := emulator.FreeAddress(t)
	p := newProject(t, "seeds: [http://%s/p/0]\nretries: {backoff: 3s}", address)
	p.do("run").exits(1).says("nothing is listening at "+address, "run again")
	equal(t, "attempts", p.why("http://"+address+"/p/0").Attempts, 0)
	s := newSiteAt(t, address)
	s.tree(10)
	p.run()
	p.wantTree(s, 10, 1)
}

func TestMissingTablesOrCredentialsAreNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := newProject(t, "seeds: [%s]", s.URL)
	p.useEndpoint(emulator.Dynalite(t))
	for _, verb := range []string{"run", "status", "export", "pause"} {
		p.do(verb).exits(1).oneLine().says("trawl tables create")
	}
	whole := slices.Clone(p.env)
	p.env = append(p.env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	p.do("run").exits(1).oneLine().says("credentials", "AWS_PROFILE")
	p.env = slices.Concat(whole, []string{"AWS_REGION=", "AWS_DEFAULT_REGION="})
	p.do("run").exits(1).oneLine().says("AWS_REGION")
	closed := emulator.FreeAddress(t)
	p.env = slices.Concat(whole, []string{"AWS_ENDPOINT_URL=http://" + closed})
	p.do("run").exits(1).oneLine().says(closed)
	equal(t, "requests", s.served(), 0)
}

func TestFullDiskStopsTheRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 3000)
	for _, blocks := range []string{"0", "400", "2000"} {
		limited := exec.Command("sh", "-c", `ulimit -f "$1" && exec "$0" run crawl.yaml`, binary, blocks)
		limited.Dir, limited.Env = p.dir, p.env
		p.launch(limited).wait().exits(1).oneLine().says(".trawl", "full")
	}
	p.run()
	p.wantTree(s, 3000, 1)
}

func TestReadOnlyStateCanBeReadButNotRun(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 5)
	permit := func(dirs, files fs.FileMode) {
		err := filepath.WalkDir(filepath.Dir(p.dir), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return os.Chmod(path, dirs)
			}
			return os.Chmod(path, files)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	readOnly := func(verb string) *result {
		permit(0o555, 0o444)
		defer permit(0o700, 0o600)
		return p.launch(emulator.Unprivileged(p.command(verb, crawlFile))).wait()
	}
	readOnly("run").exits(1).oneLine().says(".trawl", "--state")
	p.run()
	readOnly("run").exits(1).oneLine().says(".trawl", "--state")
	readOnly("status").exits(0).prints("5 done")
	readOnly("export").exits(0).prints("Page 4")
	p.wantTree(s, 5, 1)
}

func TestDamagedStateIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, "seeds: [%s]", newSite(t).URL)
	junk := strings.Repeat("not a database\n", 500)
	p.write("test.db", junk)
	p.do("run", "--state", ".").exits(1).oneLine().says("test.db")
	kept, _ := os.ReadFile(p.path("test.db"))
	equal(t, "the file", string(kept), junk)
}
