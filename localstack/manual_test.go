package localstack_test

import (
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trawl/internal/testing/emulator/lambdas"
)

const manualDir = "/usr/share/doc/postgresql-doc-15/html"

func TestManualYieldsTheSamePagesAsWget(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(manualDir); err != nil {
		t.Fatalf("%v: install Debian's postgresql-doc-15, or run `make tools`", err)
	}
	site := servePages(t, func(path string) string {
		text, _ := os.ReadFile(filepath.Join(manualDir, filepath.Clean(path)))
		return string(text)
	})
	want := wgetTitles(t, site)
	if len(want) < 1000 {
		t.Fatalf("wget found only %d pages", len(want))
	}

	r := newRig(t, strings.Replace(plainCrawl(site), "/]", "/index.html]", 1), lambdas.Setup{})
	r.start()
	r.finish(len(want))
	got := map[string]string{}
	for _, record := range r.records() {
		got[record.URL] = oneLine(field(t, record, "title"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("titles by URL (-wget +trawl):\n%s", diff)
	}
	t.Logf("%d pages cost %d write units and %.0f read units", len(got), r.wire.Writes(), r.wire.Reads())
}

var titleElement = regexp.MustCompile(`(?s)<title>(.*?)</title>`)

func wgetTitles(t *testing.T, site string) map[string]string {
	t.Helper()
	dir := t.TempDir()
	err := exec.CommandContext(t.Context(), "wget", "--quiet", "--no-proxy", "--recursive", "--level=inf", "--no-host-directories",
		"--directory-prefix", dir, site+"/index.html").Run()
	// Status 8 is for a link that the server refused, and the manual has a broken one.
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || exit.ExitCode() != 8) {
		t.Fatalf("wget, which `make tools` installs: %v", err)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.html"))
	must(t, err)
	titles := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		titles[site+"/"+filepath.Base(file)] = oneLine(html.UnescapeString(string(titleElement.FindSubmatch(text)[1])))
	}
	return titles
}

// oneLine is the text that a reader sees: a few titles hold a zero-width space, which trawl drops.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\u200b", "")), " ")
}
