// Package e2e tests the trawl binary from outside, as a user runs it, against
// servers on loopback.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/testing/emulator"
)

// binary is the trawl that TestMain builds.
var binary string

// patience bounds every wait. It is for a loaded machine, and no measure of speed.
const patience = 150 * time.Second

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them run at once than there are cores.
	_ = flag.Set("test.parallel", "12")
	dir, err := os.MkdirTemp("", "trawl-e2e-")
	if err == nil {
		err = build(dir)
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func build(dir string) error {
	binary = filepath.Join(dir, "trawl")
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "trawl/cmd/trawl")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build trawl: %w\n%s", err, out)
	}
	return os.Chmod(dir, 0o755) // Some tests run it as another user.
}

// project is a user's folder, with a crawl file in it.
type project struct {
	t   *testing.T
	dir string
	// env is the whole environment of its commands. Append to it.
	env []string
	// flags follow the crawl file in every command on it.
	flags []string
}

const crawlFile = "crawl.yaml"

// newProject writes the crawl file as crawl does.
func newProject(t *testing.T, format string, args ...any) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir()}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	p.crawl(format, args...)
	return p
}

// newTreeProject starts a site of linked pages, and writes a crawl file that has only its first page as a seed.
func newTreeProject(t *testing.T, pages int) (*project, *site) {
	t.Helper()
	s := newSite(t)
	s.tree(pages)
	return newProject(t, "seeds: [%s/p/0]", s.URL), s
}

// crawl replaces the crawl file. Leading tabs are dropped, so that the text can be
// indented with the test. Unless it says otherwise the crawl is named "test" and
// has no rate limit.
func (p *project) crawl(format string, args ...any) {
	p.t.Helper()
	text := "\n"
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		text += strings.TrimLeft(line, "\t")
	}
	text += "\n"
	if !strings.Contains(text, "\nname:") {
		text += "name: test\n"
	}
	if !strings.Contains(text, "\npoliteness:") {
		text += "politeness: {rate: unlimited, concurrency: 4}\n"
	}
	p.write(crawlFile, strings.TrimLeft(text, "\n"))
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	if err := os.WriteFile(p.path(name), []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// onAWS moves the project's state to new tables on dynalite.
func (p *project) onAWS() *project {
	p.t.Helper()
	p.useEndpoint(emulator.Dynalite(p.t))
	p.trawl("tables", "create", crawlFile).exits(0)
	return p
}

// onWire is onAWS through a proxy that counts what AWS would bill from here on.
func (p *project) onWire() *emulator.Wire {
	p.t.Helper()
	wire := emulator.NewWire(p.t, emulator.Dynalite(p.t))
	p.useEndpoint(wire.URL)
	p.trawl("tables", "create", crawlFile).exits(0)
	wire.Reset()
	return wire
}

func (p *project) useEndpoint(endpoint string) {
	p.env = append(p.env, emulator.Env(endpoint, "us-east-1")...)
	p.flags = []string{"--aws"}
}

// command prepares `trawl ARGS` for launch.
func (p *project) command(args ...string) *exec.Cmd {
	command := exec.Command(binary, args...)
	command.Dir, command.Env = p.dir, p.env
	return command
}

// trawl runs `trawl ARGS` to its end.
func (p *project) trawl(args ...string) *result {
	p.t.Helper()
	return p.launch(p.command(args...)).wait()
}

// start begins `trawl VERB crawl.yaml ARGS`.
func (p *project) start(verb string, args ...string) *process {
	p.t.Helper()
	return p.launch(p.command(append(append([]string{verb, crawlFile}, p.flags...), args...)...))
}

// do runs `trawl VERB crawl.yaml ARGS` to its end.
func (p *project) do(verb string, args ...string) *result {
	p.t.Helper()
	return p.start(verb, args...).wait()
}

// run crawls, and wants exit status 0.
func (p *project) run(args ...string) *result {
	p.t.Helper()
	return p.do("run", args...).exits(0)
}

// process is a running command. It is killed when its test ends.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

func (p *project) launch(command *exec.Cmd) *process {
	p.t.Helper()
	r := &process{t: p.t, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = &r.stdout, &r.stderr, 5*time.Second
	if err := command.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = command.Wait() // Its outcome is in ProcessState.
		close(r.ended)
	}()
	p.t.Cleanup(func() { r.signal(os.Kill) })
	return r
}

func (r *process) running() bool {
	select {
	case <-r.ended:
		return false
	default:
		return true
	}
}

// signal sends os.Interrupt or os.Kill, and waits for the end.
func (r *process) signal(signal os.Signal) *result {
	r.t.Helper()
	if err := r.command.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		r.t.Fatal(err)
	}
	return r.wait()
}

func (r *process) wait() *result {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(patience):
		r.t.Fatalf("%v did not end; it said:\n%s", r.command.Args[1:], r.stderr.String())
	}
	state := r.command.ProcessState
	return &result{r.t, r.command.Args[1:], state.ExitCode(), r.stdout.String(), r.stderr.String(), state}
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// result is a command that has ended.
type result struct {
	t              *testing.T
	args           []string
	status         int
	stdout, stderr string
	state          *os.ProcessState
}

func (r *result) String() string {
	return fmt.Sprintf("trawl %s: exit status %d\nstdout: %.3000s\nstderr: %.3000s", strings.Join(r.args, " "), r.status, r.stdout, r.stderr)
}

func (r *result) exits(status int) *result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want exit status %d from %s", status, r)
	}
	return r
}

// says wants each text on standard error.
func (r *result) says(texts ...string) *result {
	r.t.Helper()
	return r.has(r.stderr, texts)
}

// prints wants each text on standard output.
func (r *result) prints(texts ...string) *result {
	r.t.Helper()
	return r.has(r.stdout, texts)
}

func (r *result) has(output string, texts []string) *result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Errorf("want %q from %s", text, r)
		}
	}
	return r
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(min(2*time.Millisecond+time.Since(began)/20, 250*time.Millisecond))
	}
}
