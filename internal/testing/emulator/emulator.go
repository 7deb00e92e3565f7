// Package emulator starts real servers on loopback for tests and benchmarks.
// Each is fresh, and stops when its test ends.
package emulator

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
)

// T is the part of testing.TB that this package needs, so that a benchmark
// program can supply its own. Fatalf must not return.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Root is the folder of trawl's go.mod.
func Root(t T) string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	working, _ := os.Getwd()
	// Both are tried: a test may change the working folder, and -trimpath hides the source's path.
	for _, dir := range []string{filepath.Dir(source), working} {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if mod, _ := os.ReadFile(filepath.Join(dir, "go.mod")); bytes.HasPrefix(mod, []byte("module trawl\n")) {
				return dir
			}
		}
	}
	t.Fatalf("%s is not inside trawl's repository", working)
	return ""
}

// Tool is the path of a program that `make tools` installs.
func Tool(t T, name string) string {
	t.Helper()
	tool := filepath.Join(Root(t), ".tools", "bin", name)
	if _, err := os.Stat(tool); err != nil {
		t.Fatalf("%s is missing: run `make tools`", tool)
	}
	return tool
}

// Binary builds a main package, such as "./cmd/trawl" or "trawl/cmd/trawl", and returns its path.
func Binary(t T, pkg string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), path.Base(pkg))
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, pkg)
	build.Dir = Root(t)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", pkg, err, out)
	}
	return binary
}
