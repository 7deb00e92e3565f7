package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"trawl/internal/testing/emulator"
)

// bench is to a scenario what testing.T is to a test. It implements emulator.T.
type bench struct {
	ctx      context.Context
	cleanups []func()
}

// failure is the panic by which Fatalf ends a scenario. withBench recovers it.
type failure struct{ error }

// withBench runs an action, and then stops its servers and removes its files.
func withBench(ctx context.Context, action func(*bench)) (err error) {
	b := &bench{ctx: ctx}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	action(b)
	return nil
}

func (b *bench) Helper() {}

func (b *bench) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (b *bench) Cleanup(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp("", "trawl-bench-")
	b.must(err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%w", err)
	}
}

// say reports progress on standard error, which keeps it out of the tables.
func (b *bench) say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// await calls done once a second, and fails when the limit has passed.
func (b *bench) await(what string, limit time.Duration, done func() bool) {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(time.Second) {
		b.must(b.ctx.Err())
		if time.Now().After(deadline) {
			b.Fatalf("gave up after %v waiting for %s", limit, what)
		}
	}
}

// path joins the parts to the repository's root.
func (b *bench) path(parts ...string) string {
	return filepath.Join(emulator.Root(b), filepath.Join(parts...))
}

// build compiles the main package in dir, statically, and returns the binary.
func (b *bench) build(dir string, env []string, flags ...string) string {
	binary := filepath.Join(b.TempDir(), filepath.Base(dir))
	cmd := exec.CommandContext(b.ctx, "go", append([]string{"build", "-buildvcs=false", "-o", binary}, flags...)...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("build %s: %w\n%s", dir, err, output)
	}
	return binary
}
