package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/port/table/tabletest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state.db") }

// put creates count items in one partition.
func put(t testing.TB, s *Store, pk string, count int, expires int64) error {
	writes := make([]table.Write, count)
	for i := range writes {
		writes[i].Item = table.Seal(table.Item{Key: table.Key{PK: pk, SK: fmt.Sprint(i)}, Body: []byte(`{}`), Expires: expires})
	}
	return errors.Join(s.Write(t.Context(), table.Frontier, writes)...)
}

func wantCount(t *testing.T, s *Store, pk string, want int) {
	t.Helper()
	items, err := s.Range(t.Context(), table.Frontier, table.Range{PK: pk})
	if err != nil || len(items) != want {
		t.Fatalf("%s has %d items, want %d: %v", pk, len(items), want, err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %.300v, want it to say %q", err, part)
		}
	}
}

func TestConformance(t *testing.T) {
	tabletest.Run(t, func(t *testing.T) table.Store { return open(t, tempPath(t)) })
}

func TestFilesArePrivateAtAnyPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b?mode=ro#%41&é")
	path := filepath.Join(dir, "state?.db")
	must(t, put(t, open(t, path), "p", 1, 0))
	for name, want := range map[string]fs.FileMode{dir: 0o700, path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600} {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}

func TestReaderFollowsAWriterAndLeavesNothingBehind(t *testing.T) {
	path := tempPath(t)
	if _, err := OpenReadOnly(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v, want fs.ErrNotExist", err)
	}
	must(t, open(t, path).Close())
	reader, err := OpenReadOnly(path)
	must(t, err)
	writer := open(t, path)
	must(t, put(t, writer, "p", 3, 0))
	wantCount(t, reader, "p", 3)
	wantError(t, put(t, reader, "q", 1, 0), "read-only")
	must(t, errors.Join(writer.Close(), reader.Close()))
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}

func TestWritersThatStartTogetherAllSucceed(t *testing.T) {
	path := tempPath(t)
	var writers sync.WaitGroup
	for i := range 6 {
		writers.Go(func() {
			s, err := Open(path)
			if err == nil {
				err = errors.Join(put(t, s, fmt.Sprint(i), 200, 0), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	s := open(t, path)
	for i := range 6 {
		wantCount(t, s, fmt.Sprint(i), 200)
	}
}

func TestFileThatIsNotOursIsRefusedByName(t *testing.T) {
	for pragma, want := range map[string]string{"user_version = 2": "format 2", "application_id = 7": "another program"} {
		path := tempPath(t)
		_, err := open(t, path).conn.exec("PRAGMA " + pragma)
		must(t, err)
		_, err = Open(path)
		wantError(t, err, path, want)
		_, err = OpenReadOnly(path)
		wantError(t, err, path, want)
	}
}

func TestDamagedFileIsReported(t *testing.T) {
	path := tempPath(t)
	must(t, os.WriteFile(path, []byte(strings.Repeat("not a database", 100)), 0o600))
	_, err := Open(path)
	wantError(t, err, path, "damaged", "move it away")
}

func TestFullDiskFailsTheWholeCallAndLosesNothing(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	must(t, put(t, s, "before", 10, 0))
	_, err := s.conn.exec("PRAGMA max_page_count = 30")
	must(t, err)
	wantError(t, put(t, s, "during", 5000, 0), path, "disk is full", "free some space")
	wantCount(t, s, "before", 10)
	wantCount(t, s, "during", 0)
	_, err = s.conn.exec("PRAGMA max_page_count = 100000")
	must(t, err)
	must(t, put(t, s, "during", 5000, 0))
}

func TestExpireDeletesOnlyWhatHasExpired(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, errors.Join(put(t, s, "old", 2500, 99), put(t, s, "new", 2, 101), put(t, s, "lasting", 2, 0)))
	must(t, s.Expire(t.Context(), time.Unix(100, 0)))
	wantCount(t, s, "old", 0)
	wantCount(t, s, "new", 2)
	wantCount(t, s, "lasting", 2)
}

func TestEveryQueryUsesAnIndex(t *testing.T) {
	s := open(t, tempPath(t))
	q := s.tables[table.Frontier]
	for _, sql := range []string{q.get, q.between, q.scan, q.update, q.remove, q.expire, selectDue} {
		must(t, s.conn.query("EXPLAIN QUERY PLAN "+sql, func(r row) bool {
			if step := r.text(3); strings.HasPrefix(step, "SCAN") || strings.Contains(step, "TEMP") {
				t.Errorf("%s: %s", sql, step)
			}
			return true
		}, make([]any, strings.Count(sql, "?"))...))
	}
}
