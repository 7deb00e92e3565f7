package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writes(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestFileAppearsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, target := range []string{path, filepath.Join(dir, "new.csv")} {
		if err := ToFile(target, writes("half", io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v", err)
		}
	}
	equal(t, "old", content(t, path))
	must(t, ToFile(path, writes("new", nil)))
	equal(t, "new", content(t, path))
	info, err := os.Stat(path)
	must(t, err)
	equal(t, fs.FileMode(0o600), info.Mode())
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}

func TestFileIsWrittenThroughALink(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink("target", filepath.Join(dir, "link")))
	for _, text := range []string{"created", "replaced"} {
		must(t, ToFile(filepath.Join(dir, "link"), writes(text, nil)))
		equal(t, text, content(t, filepath.Join(dir, "target")))
	}
}

func TestOpenDescriptorIsWrittenInPlace(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	for _, file := range []*os.File{writer, log} {
		fmt.Fprint(file, "before ")
		must(t, ToFile(fmt.Sprint("/dev/fd/", file.Fd()), writes("data", nil)))
		must(t, file.Close())
	}
	piped, err := io.ReadAll(reader)
	must(t, err)
	equal(t, []string{"before data", "before data"}, []string{string(piped), content(t, log.Name())})
}

func TestUnusablePathIsNamed(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "is a directory", dir + "/absent/out": "its folder does not exist"} {
		if err := ToFile(path, writes("data", nil)); err == nil || !strings.Contains(err.Error(), path+": "+want) {
			t.Errorf("got %v", err)
		}
	}
}
