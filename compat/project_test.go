// Package compat holds today's programs to what each release promised and stored.
// It drives the built binaries from outside. README.md describes the fixtures.
package compat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var binaries = flag.String("binaries", "", "a `folder` with trawl, claim, fetch and store, to use in place of today's")

// patience bounds every wait. It ends a test that hangs, and is no measure of speed.
const patience = 2 * time.Minute

const (
	shop  = "shop.yaml"
	lamps = "lamps.yaml"
	// account is the secret of the shop's one account.
	account = `{"username": "ann", "password": "not-a-real-password"}`
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *binaries == "" {
		dir, err := os.MkdirTemp("", "trawl-compat-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		if err := build(dir); err != nil {
			panic(err)
		}
		*binaries = dir
	}
	m.Run()
}

func build(dir string) error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "trawl/cmd/trawl", "trawl/functions/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compile trawl and the functions: %w\n%s", err, output)
	}
	return nil
}

// eachRelease runs a test on the fixtures of every release, given their folder.
func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/releases/*")
	if len(releases) == 0 {
		t.Fatal("testdata/releases holds no release")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { test(t, release) })
	}
}

// project is a user's folder with the two crawl files, and the site that they crawl.
type project struct {
	t    *testing.T
	dir  string
	site *site
	// env is the whole environment of its commands.
	env []string
	// aws is set when the crawls are deployed, so that commands take --aws.
	aws bool
}

func newProject(t *testing.T, e edition) *project {
	p := &project{t: t, dir: t.TempDir(), site: newSite(t, e)}
	p.env = []string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "ACCOUNT=" + account}
	fill := strings.NewReplacer("PROXY", p.site.url, "ACCOUNT", "env:ACCOUNT")
	for _, file := range []string{shop, lamps} {
		write(t, p.path(file), fill.Replace(read(t, filepath.Join("testdata", file))))
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

// edit replaces a text that the crawl file must hold.
func (p *project) edit(file, old, replacement string) {
	p.t.Helper()
	text := read(p.t, p.path(file))
	if !strings.Contains(text, old) {
		p.t.Fatalf("%s lacks %q", file, old)
	}
	write(p.t, p.path(file), strings.ReplaceAll(text, old, replacement))
}

func (p *project) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(*binaries, "trawl"), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	if p.aws {
		cmd.Args = append(cmd.Args, "--aws")
	}
	return cmd
}

// exits runs trawl, requires an exit status, and returns the standard output.
func (p *project) exits(status int, args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		must(p.t, err)
	}
	if got := cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("trawl %s exited with %d, want %d\n%s", strings.Join(args, " "), got, status, &stderr)
	}
	return string(output)
}

func (p *project) trawl(args ...string) string {
	p.t.Helper()
	return p.exits(0, args...)
}

// both runs a command on each crawl file.
func (p *project) both(command string, flags ...string) string {
	p.t.Helper()
	return p.trawl(append([]string{command, shop}, flags...)...) + p.trawl(append([]string{command, lamps}, flags...)...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// decode reads a stream of JSON values. Numbers keep their digits.
func decode[T any](t *testing.T, text string) []T {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var values []T
	for decoder.More() {
		var value T
		must(t, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

// encode writes one line of JSON.
func encode(t *testing.T, value any) string {
	t.Helper()
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	must(t, encoder.Encode(value))
	return line.String()
}
