package sqlite

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"trawl/internal/testing/emulator"
)

const readOnlyPathVariable = "TRAWL_TEST_READ_ONLY_PATH"

// Root ignores permissions, so the reading is done by a copy of this test, run as another user.
func TestReadOnlyFolderCanBeReadButNotWritten(t *testing.T) {
	if path := os.Getenv(readOnlyPathVariable); path != "" {
		s, err := OpenReadOnly(path)
		must(t, err)
		wantCount(t, s, "p", 5)
		_, err = Open(path)
		wantError(t, err, path, "read-only", "--state")
		_, err = Open(filepath.Join(filepath.Dir(path), "new", "state.db"))
		wantError(t, err, "read-only", "--state")
		return
	}
	source := tempPath(t)
	s := open(t, source)
	must(t, put(t, s, "p", 5, 0))
	t.Run("after a kill", func(t *testing.T) { readCopy(t, source, "", "-wal", "-shm") })
	t.Run("after a kill, without the shared memory", func(t *testing.T) { readCopy(t, source, "", "-wal") })
	must(t, s.Close())
	t.Run("after a clean stop", func(t *testing.T) { readCopy(t, source, "") })
}

func readCopy(t *testing.T, source string, suffixes ...string) {
	dir, err := os.MkdirTemp("", "trawl-read-only-")
	must(t, err)
	t.Cleanup(func() {
		must(t, os.Chmod(dir, 0o700))
		must(t, os.RemoveAll(dir))
	})
	copyTo := func(name, from string) {
		data, err := os.ReadFile(from)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o555))
	}
	for _, suffix := range suffixes {
		copyTo("state.db"+suffix, source+suffix)
	}
	self, err := os.Executable()
	must(t, err)
	copyTo("reader", self)
	must(t, os.Chmod(dir, 0o555))

	reader := exec.Command(filepath.Join(dir, "reader"), "-test.run=^TestReadOnlyFolderCanBeReadButNotWritten$")
	reader.Dir, reader.Env = dir, []string{readOnlyPathVariable + "=" + filepath.Join(dir, "state.db")}
	if out, err := emulator.Unprivileged(reader).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
