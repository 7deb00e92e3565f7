package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestABlobIsOnePrivateFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "blobs")
	if _, err := New(dir).Put(t.Context(), "archive/a.warc.gz", []byte("data")); err != nil {
		t.Fatal(err)
	}
	files := 0
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if !info.IsDir() {
			files++
		}
		return nil
	})
	if err != nil || files != 1 {
		t.Errorf("found %d files: %v", files, err)
	}
}

func TestNoKeyLeavesTheFolder(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(outside, "file"), []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"../" + filepath.Base(outside) + "/file", outside + "/file", "link/file", ""} {
		if _, err := New(dir).Get(t.Context(), key, 0, -1); err == nil {
			t.Errorf("read %q", key)
		}
		if _, err := New(dir).Put(t.Context(), key, nil); err == nil {
			t.Errorf("wrote %q", key)
		}
	}
}
